//! What a run gives, and how it is stored.

use std::collections::BTreeMap;
use std::time::Instant;

use nonvac_bounds::Subject;
use nonvac_core::{Dataset, NamedWeights, Warning};
use nonvac_experiment::{Curves, Record, Run, SplitFile, Standalone, Store, StoreError};
use nonvac_net::AnyNet;
use serde_json::json;

use crate::certify::{Certified, certify};
use crate::control::RunError;
use crate::engine::Engine;
use crate::measure::measure_all;
use crate::nets::RunNets;
use crate::withhold::contradicted;

/// A finished run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Its settings, errors and certificates.
    pub record: Record,
    /// The trained net, and the others that its certificates needed, as they are stored.
    pub nets: BTreeMap<Subject, NamedWeights>,
    /// The initialisation, unless the net came from elsewhere without one.
    pub init: Option<NamedWeights>,
    /// The held-out rows, if there was a scout.
    pub split: Option<SplitFile>,
    /// For a run that a reader cannot plan from an experiment file.
    pub standalone: Option<Standalone>,
}

impl Outcome {
    /// The name and content of each file beside the record.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let mut files = Vec::new();
        for (net, weights) in &self.nets {
            files.push((format!("{}.safetensors", net.name()), weights.to_safetensors()));
        }
        if let Some(init) = &self.init {
            files.push(("init.safetensors".to_owned(), init.to_safetensors()));
        }
        if let Some(split) = &self.split {
            files.push((SplitFile::FILE.to_owned(), split.to_safetensors()));
        }
        if let Some(standalone) = &self.standalone {
            files.push((Standalone::FILE.to_owned(), json!(standalone).to_string().into()));
        }
        files
    }

    /// Writes the run's folder, and returns its record.
    pub fn save(&self, store: &Store) -> Result<Record, StoreError> {
        let (names, contents): (Vec<_>, Vec<_>) = self.files().into_iter().unzip();
        store.finish(&self.record, &names.iter().map(String::as_str).zip(contents).collect::<Vec<_>>())?;
        Ok(self.record.clone())
    }
}

/// How a run's nets came about.
#[derive(Default)]
pub(crate) struct History {
    pub epochs: u32,
    pub converged: bool,
    pub prior_epoch: Option<u32>,
    pub replay_epochs: u32,
    pub curves: Curves,
    pub seconds: BTreeMap<String, f64>,
    pub warnings: Vec<Warning>,
}

impl Engine {
    /// Measures the certificates and the errors of finished nets, and gathers everything that is stored.
    pub(crate) fn conclude(
        &self,
        finished: &RunNets,
        run: &Run,
        data: &Dataset,
        history: History,
    ) -> Result<Outcome, RunError> {
        let History { epochs, converged, prior_epoch, replay_epochs, curves, mut seconds, warnings } = history;
        let Certified { certificates, drawn, seconds: seconds_by_kind } = certify(finished, &self.extensions)?;
        for (kind, time) in seconds_by_kind {
            *seconds.entry(kind).or_default() += time;
        }
        let began = Instant::now();
        let measures = measure_all(finished, &self.extensions)?;
        if !measures.is_empty() {
            seconds.insert("measures".to_owned(), began.elapsed().as_secs_f64());
        }
        let mut nets = finished.by_subject();
        if let Some(drawn) = &drawn {
            nets.insert(Subject::Drawn, drawn);
        }

        let began = Instant::now();
        let packed = &finished.prepared.train;
        let (task, train) = (packed.task(), packed.whole());
        let wrong_on_train = finished.net.classifier().predictions(train.batches()).wrong(train.labels());
        let train_error = train.rows().share(&wrong_on_train);
        let mut test_errors = BTreeMap::new();
        let mut contradictions = BTreeMap::new();
        if let Some(test) = packed.test() {
            let mut wrong_on_test = BTreeMap::new();
            for (&subject, net) in &nets {
                let wrong = net.classifier().predictions(test.batches()).wrong(test.labels());
                test_errors.insert(subject, test.rows().share(&wrong));
                wrong_on_test.insert(subject, wrong);
            }
            contradictions = contradicted(&certificates, test.rows(), &wrong_on_test);
        }
        let (class_errors, confusion) = (finished.class_errors(), finished.confusion(&nets));
        seconds.insert("evaluate".to_owned(), began.elapsed().as_secs_f64());

        let (voiding, warnings): (Vec<_>, Vec<_>) = warnings.into_iter().partition(Warning::voids_bounds);
        let test_error = |subject| test_errors.get(&subject).copied();
        let mut record = Record {
            format: Record::FORMAT,
            id: run.id.clone(),
            config: run.config.clone(),
            epochs,
            converged,
            prior_epoch,
            replay_epochs,
            train_error,
            test_error: test_error(Subject::Net),
            prior_test_error: test_error(Subject::Prior),
            scout_test_error: test_error(Subject::Scout),
            twin_test_error: test_error(Subject::Twin),
            drawn_test_error: test_error(Subject::Drawn),
            twin_distance: twin_distance(finished),
            commonest_class_error: Some(task.commonest_class_error()),
            class_errors,
            confusion,
            certificates,
            withheld: BTreeMap::new(),
            measures,
            seconds,
            curves,
            classes: task.class_names().to_vec(),
            preprocessing: task.preprocessing().clone(),
            layout: data.layout().clone(),
            axes: run.facts.axes.clone(),
            ranges: data.ranges(),
            warnings: warnings.iter().map(Warning::to_string).collect(),
            concerns: warnings.iter().map(Warning::concern).collect(),
            provenance: self.provenance(&run.facts.hash),
        };
        if let Some(dependence) = voiding.first() {
            record.withhold_all(&dependence.refusal());
        }
        record.withhold(contradictions);

        let exposure = finished.exposure();
        let has_outside_parts = run.config.has_outside_parts();
        Ok(Outcome {
            record,
            nets: nets.into_iter().map(|(subject, net)| (subject, net.weights())).collect(),
            init: finished.init.as_ref().map(AnyNet::weights),
            split: exposure.held_out.map(|held_out| SplitFile { held_out, sure: exposure.sure }),
            standalone: has_outside_parts.then(|| Standalone { facts: run.facts.clone(), chosen: Vec::new() }),
        })
    }
}

/// The net's distance from its twin, as a share of its distance from its initialisation.
fn twin_distance(finished: &RunNets) -> Option<f64> {
    if finished.config.twin.delivered {
        return None;
    }
    let (twin, init) = (finished.twin.as_ref()?, finished.init.as_ref()?);
    let net = finished.net.weights();
    let share = distance(&net, &twin.net().weights()) / distance(&net, &init.weights());
    share.is_finite().then_some(share)
}

fn distance(a: &NamedWeights, b: &NamedWeights) -> f64 {
    let squares = a.values().zip(b.values()).map(|(a, b)| (f64::from(a) - f64::from(b)).powi(2));
    squares.sum::<f64>().sqrt()
}
