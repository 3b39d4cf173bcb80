//! The scout and the twin of a model that Python trains. This side draws the rows, and makes every certificate.

use std::collections::BTreeMap;
use std::sync::Arc;

use nonvac::certificate::{Evidence, Kind, MIN_ROWS};
use nonvac::data::{Parameters, Preparation, Task, Warning, held_out_rows};
use nonvac::settings::Settings;
use nonvac::summary;
use nonvac_coupling::{ScoutRows, Threshold, TwinRows};
use pyo3::prelude::*;
use serde_json::json;

use crate::call::{detached, stoppable};
use crate::rows::Rows;
use crate::run::{Run, runner};
use crate::values::{self, Assignments, Layers, assigned, bad_input, count, exception, parameters, require};

/// Shuffled rows, of which a random part is held out. The draw is that of `nonvac run` with the same seed.
#[pyclass(frozen, skip_from_py_object, module = "nonvac._native")]
#[derive(Clone)]
pub struct Coupling {
    scout_rows: ScoutRows,
    classes: usize,
    commonest_class_error: f64,
    warnings: Vec<Warning>,
    confidence: Option<f64>,
    /// Those of a run that holds out the same rows.
    settings: Settings,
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
        let seed = count("seed", seed, 0)?;
        let choices = count("choices", choices, 1)?;
        let share = share.map(|share| values::share("held_out", share)).transpose()?;
        let confidence = confidence.map(|confidence| values::share("confidence", confidence)).transpose()?;
        let least = 2 * MIN_ROWS as usize;
        require(labels.len() >= least, "the number of rows", &format!("at least {least}"), labels.len())?;
        let held_out = held_out_rows(labels.len(), share);
        let is_between = (1..labels.len()).contains(&held_out);
        require(is_between, "the number of held-out rows", "above 0 and below that of all rows", held_out)?;
        detached(py, || {
            let data = Arc::new(rows.labelled(&labels)?);
            let settings = Settings::new()
                .data(data.clone())
                .set("data.unit_length", false)
                .set("model.beta", 1.0)
                .set("train.seed", seed)
                .set("coupling.prefix", 0.5)
                .set("coupling.max_epochs", choices - 1)
                .set("certify.kinds", [Kind::Tangent, Kind::Twin, Kind::Scout]);
            let stated = [("twin.held_out", share), ("certify.confidence", confidence)].into_iter();
            let settings = stated
                .filter_map(|(key, value)| Some((key, value?)))
                .fold(settings, |all, (key, value)| all.set(key, value));
            let mut warnings = data.typed_warnings();
            // Nothing here uses the prefix, but a task must have one.
            let preparation =
                Preparation { shuffle: true, unit_length: false, prefix: 0.5, seed, ..Default::default() };
            let task = Task::new(data, &preparation).map_err(exception)?;
            let split = task.held_out(held_out).map_err(exception)?;
            warnings.extend(split.typed_warnings());
            Ok(Self {
                scout_rows: ScoutRows::claimed(split, choices),
                classes: task.class_names().len(),
                commonest_class_error: task.commonest_class_error(),
                warnings,
                confidence,
                settings,
            })
        })
    }

    /// The caller's position of each row, in training order.
    fn order(&self) -> Vec<usize> {
        let all = self.scout_rows.split().all();
        (0..all.len()).map(|row| all.inputs().file_row(row)).collect()
    }

    /// In training order.
    fn held_out(&self) -> Vec<bool> {
        self.scout_rows.split().mask().to_vec()
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.iter().map(Warning::to_string).collect()
    }

    fn scout_weights(&self) -> Vec<f32> {
        self.scout_rows.weights()
    }

    /// For a model that gives only labels, so that γ = 0. `scout_errs` has a flag for each row, in training order.
    fn twin_weights(&self, scout_errs: Vec<bool>) -> PyResult<Vec<f32>> {
        Ok(self.twin_rows(scout_errs)?.weights())
    }

    /// At γ = 0 the unsure rows are the scout's errors.
    fn certify_counts(&self, scout_errs: Vec<bool>, twin_errors: u64) -> PyResult<Certified> {
        let twin_rows = self.twin_rows(scout_errs)?;
        let scout = Evidence::Scout(self.scout_rows.evidence(twin_rows.strata().unsure));
        Ok(self.certified([(Kind::Scout, scout), (Kind::Twin, Evidence::Twin(twin_rows.evidence(twin_errors)))].into()))
    }

    /// Picks γ, unless it is given, and finds the rows that the scout is sure of. `model` are the nets' settings.
    fn plan_twin(
        &self,
        py: Python,
        model: Assignments,
        net: Layers,
        scout: Layers,
        threshold: Option<f64>,
    ) -> PyResult<TwinPlan> {
        let (net, scout) = (self.checked(py, "net", net)?, self.checked(py, "scout", scout)?);
        let mut settings = assigned(self.settings.clone(), model);
        if let Some(stated) = threshold {
            require(stated >= 0.0 && stated.is_finite(), "threshold", "a finite number, 0 or more", stated)?;
            settings = settings.set("twin.threshold", stated);
        }
        detached(py, || {
            let nets = runner()?.plan_twin([&net, &scout], self.scout_rows.split().mask(), &settings);
            Ok(TwinPlan { coupling: self.clone(), nets: nets.map_err(exception)? })
        })
    }
}

impl Coupling {
    fn twin_rows(&self, scout_errs: Vec<bool>) -> PyResult<TwinRows> {
        let rows = self.scout_rows.split().mask().len();
        require(scout_errs.len() == rows, "the number of flags", "that of the rows", scout_errs.len())?;
        Ok(self.scout_rows.for_twin(scout_errs.into_iter().map(|errs| !errs).collect(), Threshold::stated(0.0)))
    }

    fn certified(&self, evidence: BTreeMap<Kind, Evidence>) -> Certified {
        let certificates = evidence.into_iter().map(|(kind, it)| (kind, it.certify_at(self.confidence))).collect();
        let (void, others): (Vec<_>, Vec<_>) = self.warnings.iter().partition(|warning| warning.voids_bounds());
        let worded = |warnings: Vec<&Warning>| warnings.into_iter().map(summary::typed_warning).collect();
        let bounds = summary::of_certificates(&certificates, Some(self.commonest_class_error));
        (json!(certificates).to_string(), [worded(void), bounds, worded(others)].concat().join("\n"))
    }

    /// A net that scores these rows' classes. Its filters, if it has any, are checked with its settings.
    fn checked(&self, py: Python, role: &str, layers: Layers) -> PyResult<Parameters> {
        let has_filters = layers.first().is_some_and(|(weights, _)| weights.dimensions() > 2);
        let net = parameters(py, role, layers)?;
        let features = self.scout_rows.split().all().inputs().features();
        if (has_filters || net.features() == features) && net.outputs().max(2) == self.classes {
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
    nets: nonvac::run::TwinPlan,
}

#[pymethods]
impl TwinPlan {
    fn weights(&self) -> Vec<f32> {
        self.nets.weights()
    }

    /// A reader of the stored run has to take the protocol on trust. The caller has just seen it through, and so gets
    /// the certificates without that mark.
    fn certify(&self, py: Python, twin: Layers) -> PyResult<(Certified, Run)> {
        let twin = self.coupling.checked(py, "twin", twin)?;
        stoppable(py, None, |monitor, _| {
            let run = runner()?.certify_with_twin(&self.nets, &twin, monitor).map_err(exception)?;
            let evidence = run.record().certificates.iter().map(|(kind, it)| (*kind, it.evidence.clone()));
            let (certificates, summary) = self.coupling.certified(evidence.collect());
            let summary = [vec![summary], summary::advice(run.record())].concat().join("\n");
            Ok(((certificates, summary), Run(run)))
        })
    }
}
