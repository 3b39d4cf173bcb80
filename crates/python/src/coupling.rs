//! The scout and the twin of a model that Python trains. This side draws the rows, and makes every certificate.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use nonvac::certificate::{self, Evidence, Kind, MIN_ROWS, Minorant, Strata, THRESHOLDS};
use nonvac::data::{self, Parameters, Preparation, Split, Task, held_out_rows};
use nonvac::error::Error;
use nonvac::settings::{Init, ModelConfig};
use nonvac::summary;
use nonvac_coupling::row_weights;
use nonvac_net::Predictions;
use nonvac_tangent::{Model, choose_threshold, measure};
use pyo3::prelude::*;
use serde_json::json;

use crate::call::{detached, stoppable};
use crate::rows::Rows;
use crate::run::runner;
use crate::values::{self, Layers, bad_input, count, exception, parameters, require};

/// Shuffled rows, of which a random part is held out. The draw is that of `nonvac run` with the same seed.
#[pyclass(frozen, skip_from_py_object, module = "nonvac._native")]
#[derive(Clone)]
pub struct Coupling {
    split: Split,
    classes: usize,
    commonest_class_error: f64,
    warnings: Vec<String>,
    choices: u64,
    confidence: Option<f64>,
}

/// The certificates as JSON, and their summary.
type Certified = (String, String);

#[pymethods]
impl Coupling {
    #[new]
    fn new(
        py: Python,
        rows: &Rows,
        labels: Vec<String>,
        seed: i128,
        share: Option<f64>,
        choices: i128,
        confidence: Option<f64>,
    ) -> PyResult<Self> {
        let (seed, choices) = (count("seed", seed, 0)?, count("choices", choices, 1)?);
        let share = share.map(|share| values::share("held_out", share)).transpose()?;
        let confidence = confidence.map(|confidence| values::share("confidence", confidence)).transpose()?;
        let least = 2 * MIN_ROWS as usize;
        require(labels.len() >= least, "the number of rows", &format!("at least {least}"), labels.len())?;
        let held_out = held_out_rows(labels.len(), share);
        let is_between = (1..labels.len()).contains(&held_out);
        require(is_between, "the number of held-out rows", "above 0 and below that of all rows", held_out)?;
        detached(py, || {
            let data = rows.labelled(&labels)?;
            let mut warnings = data.warnings();
            // Nothing here uses the prefix, but a task must have one.
            let preparation =
                Preparation { shuffle: true, unit_length: false, prefix: 0.5, seed, ..Default::default() };
            let task = Task::new(data.into(), &preparation).map_err(exception)?;
            let split = task.held_out(held_out).map_err(exception)?;
            warnings.extend(split.warnings());
            let (classes, commonest_class_error) = (task.class_names().len(), task.commonest_class_error());
            Ok(Self { split, classes, commonest_class_error, warnings, choices, confidence })
        })
    }

    /// The caller's position of each row, in training order.
    fn order(&self) -> Vec<usize> {
        let all = self.split.all();
        (0..all.len()).map(|row| all.inputs().file_row(row)).collect()
    }

    /// In training order.
    fn held_out(&self) -> Vec<bool> {
        self.split.mask().to_vec()
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    fn scout_weights(&self) -> Vec<f32> {
        row_weights(self.split.mask(), &vec![true; self.split.mask().len()])
    }

    /// For γ = 0, at which the unsure rows are the scout's errors.
    fn certify_counts(&self, scout_errors: u64, twin_errors: u64) -> Certified {
        let strata = self.strata(scout_errors, 0.0, 1);
        self.certified(self.counted(scout_errors, strata, twin_errors).into())
    }

    /// Picks γ, unless it is given, and finds the rows that the scout is sure of.
    fn plan_twin(
        &self,
        py: Python,
        activation: String,
        net: Layers,
        scout: Layers,
        threshold: Option<f64>,
    ) -> PyResult<TwinPlan> {
        let minorant = minorant_of(&activation)?;
        let (net, scout) = (self.checked(py, "net", net)?, self.checked(py, "scout", scout)?);
        if let Some(stated) = threshold {
            require(stated >= 0.0 && stated.is_finite(), "threshold", "a finite number, 0 or more", stated)?;
        }
        detached(py, || {
            let (all, seen, held_out) = (self.split.all(), self.split.seen(), self.split.held_out());
            let model = |parameters| Model { parameters, beta: 1.0, minorant };
            let (threshold, thresholds) = match threshold {
                Some(stated) => (stated, 1),
                None => (choose_threshold(model(&net), model(&scout), &seen, &held_out), THRESHOLDS.len() as u64),
            };
            let sure = predictions(&activation, &scout, &all)?.leads_by(threshold, all.labels());
            let positions = (0..).zip(sure.iter().zip(self.split.mask()));
            let positions: Vec<u32> = positions.filter(|(_, (sure, held))| **sure && **held).map(|it| it.0).collect();
            Ok(TwinPlan {
                coupling: self.clone(),
                scout_errors: errors(&activation, &scout, &held_out)?,
                strata: self.strata((held_out.len() - positions.len()) as u64, threshold, thresholds),
                weights: row_weights(self.split.mask(), &sure),
                sure_held_out: all.select(&positions),
                activation,
                net,
            })
        })
    }
}

impl Coupling {
    fn strata(&self, unsure: u64, threshold: f64, thresholds: u64) -> Strata {
        let (held_out, choices) = (self.split.held_out().len() as u64, self.choices.saturating_mul(thresholds));
        Strata { held_out, unsure, threshold, choices }
    }

    fn counted(&self, scout_errors: u64, strata: Strata, twin_errors: u64) -> [(Kind, Evidence); 2] {
        let scout = certificate::Scout { rows: strata.held_out, choices: self.choices, errors: scout_errors };
        let twin = certificate::Twin { strata, rows: strata.rows(), errors: twin_errors };
        [(Kind::Scout, Evidence::Scout(scout)), (Kind::Twin, Evidence::Twin(twin))]
    }

    fn certified(&self, evidence: BTreeMap<Kind, Evidence>) -> Certified {
        let certificates = evidence.into_iter().map(|(kind, it)| (kind, it.certify_at(self.confidence))).collect();
        let (void, others): (Vec<_>, Vec<_>) = self.warnings.iter().partition(|warning| data::voids_bounds(warning));
        let worded = |warnings: Vec<&String>| warnings.into_iter().map(|text| summary::warning(text)).collect();
        let bounds = summary::of_certificates(&certificates, Some(self.commonest_class_error));
        (json!(certificates).to_string(), [worded(void), bounds, worded(others)].concat().join("\n"))
    }

    /// A net that takes these rows, and scores their classes.
    fn checked(&self, py: Python, role: &str, layers: Layers) -> PyResult<Parameters> {
        let (net, features) = (parameters(py, role, layers)?, self.split.all().inputs().features());
        if (net.features(), net.outputs().max(2)) == (features, self.classes) {
            return Ok(net);
        }
        Err(bad_input(format!(
            "the {role} has {} inputs and {} outputs, but the data has {features} features and {} classes",
            net.features(),
            net.outputs(),
            self.classes
        )))
    }
}

/// All that the certificates need but the twin, with the row weights that it may train on.
#[pyclass(frozen, module = "nonvac._native")]
pub struct TwinPlan {
    coupling: Coupling,
    activation: String,
    net: Parameters,
    scout_errors: u64,
    strata: Strata,
    weights: Vec<f32>,
    sure_held_out: data::Rows,
}

#[pymethods]
impl TwinPlan {
    fn weights(&self) -> Vec<f32> {
        self.weights.clone()
    }

    fn certify(&self, py: Python, twin: Layers) -> PyResult<Certified> {
        let Self { coupling, activation, net, strata, sure_held_out, .. } = self;
        let (twin, minorant) = (coupling.checked(py, "twin", twin)?, minorant_of(activation)?);
        stoppable(py, None, |_, stop| {
            let model = |parameters| Model { parameters, beta: 1.0, minorant };
            let (seen, is_stopped) = (coupling.split.seen(), || stop.load(Ordering::SeqCst));
            let tangent = measure(model(net), model(&twin), seen.inputs(), sure_held_out, *strata, &is_stopped);
            let tangent = Evidence::Tangent(tangent.ok_or_else(|| exception(Error::Interrupted))?);
            let counted = coupling.counted(self.scout_errors, *strata, errors(activation, &twin, sure_held_out)?);
            Ok(coupling.certified(counted.into_iter().chain([(Kind::Tangent, tangent)]).collect()))
        })
    }
}

fn minorant_of(activation: &str) -> PyResult<Minorant> {
    match activation {
        "gelu" => Ok(Minorant::Gelu),
        "shel" => Ok(Minorant::Erf),
        "tanh" => Ok(Minorant::Tanh),
        "relu" => Ok(Minorant::Relu),
        other => Err(bad_input(format!("tangent has no minorant for the activation {other:?}"))),
    }
}

fn predictions(activation: &str, net: &Parameters, rows: &data::Rows) -> PyResult<Predictions> {
    let model = ModelConfig {
        activation: activation.to_owned(),
        width: net.layers[0].outputs,
        beta: 1.0,
        depth: net.layers.len() - 1,
        bias: net.layers.iter().any(|layer| layer.bias.is_some()),
        init: Init::Torch,
    };
    runner()?.engine().map_err(exception)?.predictions(&model, net, rows.inputs()).map_err(exception)
}

fn errors(activation: &str, net: &Parameters, rows: &data::Rows) -> PyResult<u64> {
    if rows.is_empty() { Ok(0) } else { Ok(predictions(activation, net, rows)?.possible_errors(rows.labels())) }
}
