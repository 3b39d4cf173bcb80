//! The scout and the twin of a model that Python trains. This side draws the rows, and makes every certificate.

use std::collections::BTreeMap;
use std::sync::Arc;

use nonvac::certificate::{Certificate, Evidence, Kind, MIN_ROWS, PRIOR_IS_INDEPENDENT, ROWS_ARE_INDEPENDENT, Subject};
use nonvac::data::{Concern, Facts, Parameters, Preparation, Task, Warning, held_out_rows};
use nonvac::run::{Confusion, Record};
use nonvac::settings::Settings;
use nonvac::summary::{self, page};
use nonvac_core::{prefix_share, refuse_dependence};
use nonvac_coupling::{Marked, ScoutRows, Threshold, TwinRows};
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
    classes: Vec<String>,
    hash: String,
    commonest_class_error: f64,
    warnings: Vec<Warning>,
    confidence: Option<f64>,
    /// What the certificates assume on the caller's word.
    words: Vec<&'static str>,
    /// Those of a run that holds out the same rows.
    settings: Settings,
}

/// The certificates as JSON, their summary, and their page as a fragment and as a document.
type Certified = (String, String, (String, String));

/// The model in words, and the caller's doubts.
type About = (String, Vec<String>);

/// Each row's label, its group if the rows have any, and whether the caller says that they are independent.
type Described = (Vec<String>, Option<Vec<String>>, bool);

#[pymethods]
impl Coupling {
    #[new]
    fn new(
        py: Python,
        rows: &Rows,
        described: Described,
        seed: i128,
        share: Option<f64>,
        choices: i128,
        confidence: Option<f64>,
    ) -> PyResult<Self> {
        let (labels, groups, independent) = described;
        let seed = count("seed", seed, 0)?;
        let choices = count("choices", choices, 1)?;
        let share = share.map(|share| values::share("held_out", share)).transpose()?;
        let confidence = confidence.map(|confidence| values::share("confidence", confidence)).transpose()?;
        let least = 2 * MIN_ROWS as usize;
        require(labels.len() >= least, "the number of rows", &format!("at least {least}"), labels.len())?;
        detached(py, || {
            let data = Arc::new(rows.labelled(&labels, groups.as_deref())?);
            let Facts { hash, groups, .. } = data.facts();
            let (draws, name) = groups.map_or((labels.len(), "rows"), |groups| (groups, "groups"));
            let held_out = held_out_rows(draws, share);
            let wanted = format!("above 0 and below that of all {name}");
            require((1..draws).contains(&held_out), &format!("the number of held-out {name}"), &wanted, held_out)?;
            let settings = Settings::new()
                .data(data.clone())
                .set("data.unit_length", false)
                .set("data.independent", independent)
                .set("model.beta", 1.0)
                .set("train.seed", seed)
                .set("coupling.prefix", 0.5)
                .set("coupling.max_epochs", choices - 1);
            let stated = [("twin.held_out", share), ("certify.confidence", confidence)].into_iter();
            let settings = stated
                .filter_map(|(key, value)| Some((key, value?)))
                .fold(settings, |all, (key, value)| all.set(key, value));
            let mut warnings = data.warnings();
            // Groups are held out after the prefix. Without them nothing uses it, but a task must have one.
            let prefix = groups.map_or(0.5, |groups| prefix_share(groups - held_out, groups));
            let preparation =
                Preparation { shuffle: true, unit_length: false, prefix, seed, independent, ..Default::default() };
            let task = Task::new(data, &preparation).map_err(exception)?;
            let mut kinds = vec![Kind::Tangent, Kind::Twin, Kind::Scout];
            // `test` pays for no choice among several calls.
            if task.test().is_some() && choices == 1 {
                task.check_fresh_test().map_err(exception)?;
                kinds.push(Kind::Test);
            }
            let settings = settings.set("certify.kinds", kinds);
            warnings.extend(task.warnings().into_iter().filter(Warning::voids_bounds));
            let split =
                if groups.is_some() { task.split_at_prefix() } else { task.held_out(held_out).map_err(exception)? };
            warnings.extend(split.warnings());
            refuse_dependence(&warnings).map_err(exception)?;
            Ok(Self {
                scout_rows: ScoutRows::claimed(split, choices),
                classes: task.class_names().to_vec(),
                hash,
                commonest_class_error: task.commonest_class_error(),
                warnings,
                confidence,
                words: Vec::from_iter(independent.then_some(ROWS_ARE_INDEPENDENT)),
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

    /// The certificates of models that give only labels. `predictions` are the scout's for the held-out rows, as class
    /// numbers, and `twin_errs` are for those of them that it got right. With groups there is no twin.
    fn certify_counts(
        &self,
        predictions: Vec<Option<u32>>,
        twin_errs: Option<Vec<bool>>,
        about: About,
    ) -> PyResult<Certified> {
        let (split, classes) = (self.scout_rows.split(), self.classes.len());
        let held_out = split.held_out();
        require(
            predictions.len() == held_out.len(),
            "the number of predictions",
            "that of the rows",
            predictions.len(),
        )?;
        let errs: Vec<bool> =
            predictions.iter().zip(held_out.labels()).map(|(class, &label)| *class != Some(label)).collect();
        let certify = |overall: Evidence, by_class: Vec<Evidence>| {
            overall
                .certify_at(self.confidence)
                .resting_on(&self.words)
                .with_classes(self.classes.iter().cloned().zip(by_class).collect())
        };
        let scout = Marked::new(held_out.clone(), errs.clone());
        let evidence = |marked: &Marked| marked.evidence(Subject::Scout, self.scout_rows.choices());
        let scout = certify(evidence(&scout), scout.by_class(classes).iter().map(evidence).collect());
        let mut certificates = BTreeMap::from([(Kind::Scout, scout)]);
        if let Some(twin_errs) = twin_errs {
            // At γ = 0 the unsure rows are the scout's errors.
            let mut errs = errs.into_iter();
            let rows = self.twin_rows(
                split.mask().iter().map(|&is_held_out| is_held_out && errs.next() == Some(true)).collect(),
            )?;
            let sure = rows.sure_held_out();
            require(twin_errs.len() == sure.len(), "the number of flags", "that of the sure rows", twin_errs.len())?;
            let sure = Marked::new(sure, twin_errs);
            let twin = certify(Evidence::Twin(rows.evidence(sure.errors())), rows.class_evidence(&sure, classes));
            certificates.insert(Kind::Twin, twin);
        }
        let confusion = Confusion::new(Subject::Scout, false, held_out.labels(), predictions.into_iter());
        Ok(self.certified(&certificates, Some(&confusion), None, about))
    }

    /// Each row's class number, in training order.
    fn labels(&self) -> Vec<u32> {
        self.scout_rows.split().all().labels().to_vec()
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

    fn certified(
        &self,
        certificates: &BTreeMap<Kind, Certificate>,
        confusion: Option<&Confusion>,
        record: Option<&Record>,
        about: About,
    ) -> Certified {
        let (model, doubts) = about;
        let added = doubts.into_iter().map(|doubt| Warning::new(Concern::Mistake, doubt));
        let warnings: Vec<Warning> = self.warnings.iter().cloned().chain(added).collect();
        let commonest_class_error = Some(self.commonest_class_error);
        let bounds = summary::of_certificates(certificates, commonest_class_error, record);
        let words = [bounds, warnings.iter().map(summary::warning).collect()].concat().join("\n");
        let recount = "count result.scout's errors on the rows in result.held_out, or repeat the call with its seed";
        let facts = page::Facts {
            classes: &self.classes,
            commonest_class_error,
            confusion,
            warnings,
            alarms: Vec::new(),
            model: vec![format!("The model is {model}.")],
            assumptions: vec![
                "Nothing in the model or the features was chosen by looking at the held-out rows.".to_owned(),
            ],
            checks: vec![
                ("SHA-256 of the rows' fingerprints and labels", self.hash.clone()),
                ("To verify it", recount.to_owned()),
            ],
        };
        let page = page::of_certificates(certificates, facts, record);
        (json!(certificates).to_string(), words, (page.fragment(), page.document()))
    }

    /// A net that scores these rows' classes. Its filters, if it has any, are checked with its settings.
    fn checked(&self, py: Python, role: &str, layers: Layers) -> PyResult<Parameters> {
        let has_filters = layers.first().is_some_and(|(weights, _)| weights.dimensions() > 2);
        let net = parameters(py, role, layers)?;
        let features = self.scout_rows.split().all().inputs().features();
        if (has_filters || net.features() == features) && net.outputs().max(2) == self.classes.len() {
            return Ok(net);
        }
        Err(bad_input(format!(
            "the {role} has {} inputs and {} outputs, but the data has {features} features and {} classes",
            net.features(),
            net.outputs(),
            self.classes.len()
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
    fn certify(&self, py: Python, twin: Layers, about: About) -> PyResult<(Certified, Run)> {
        let twin = self.coupling.checked(py, "twin", twin)?;
        stoppable(py, None, |monitor, _| {
            let run = runner()?.certify_with_twin(&self.nets, &twin, monitor).map_err(exception)?;
            let mut certificates = BTreeMap::new();
            for (&kind, stored) in &run.record().certificates {
                let mut words: Vec<&str> = stored.assumes.iter().map(String::as_str).collect();
                words.retain(|&word| word != PRIOR_IS_INDEPENDENT);
                let unmarked = stored.evidence.clone().certify_at(self.coupling.confidence);
                certificates.insert(kind, unmarked.resting_on(&words));
            }
            let certified =
                self.coupling.certified(&certificates, run.record().confusion.as_ref(), Some(run.record()), about);
            Ok((certified, Run(run)))
        })
    }
}
