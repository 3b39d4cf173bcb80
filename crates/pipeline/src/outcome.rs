//! What a run gives, and how it is stored.

use std::collections::BTreeMap;
use std::time::Instant;

use nonvac_bounds::Subject;
use nonvac_core::{Dataset, NamedWeights, Rows, Warning};
use nonvac_experiment::{Curves, Record, Run, SplitFile, Standalone, Store, StoreError};
use nonvac_net::{AnyNet, Loaded};
use serde_json::json;

use crate::certifier::Certifier;
use crate::control::RunError;
use crate::engine::Engine;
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
        let nets = self.nets.iter().map(|(net, parameters)| (net.name(), parameters));
        let weights = nets.chain(self.init.iter().map(|init| ("init", init)));
        let weights = weights.map(|(name, parameters)| (format!("{name}.safetensors"), parameters.to_safetensors()));
        let split = self.split.iter().map(|split| (SplitFile::FILE.to_owned(), split.to_safetensors()));
        let standalone = self.standalone.iter().map(|it| (Standalone::FILE.to_owned(), json!(it).to_string().into()));
        weights.chain(split).chain(standalone).collect()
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

impl Certifier<'_> {
    /// Measures the certificates and the errors, and gathers everything that is stored.
    pub(crate) fn conclude(
        &self,
        engine: &Engine,
        run: &Run,
        data: &Dataset,
        history: History,
    ) -> Result<Outcome, RunError> {
        let History { epochs, converged, prior_epoch, replay_epochs, curves, mut seconds, warnings } = history;
        let (certificates, drawn) = self.certify(&engine.extensions, &mut seconds)?;

        let began = Instant::now();
        let packed = &self.prepared.train;
        let task = packed.task();
        let test = packed.test();
        let mut nets = self.nets();
        nets.extend(drawn.as_ref().map(|net| (Subject::Drawn, net)));
        let wrong = |net: &AnyNet, rows: &Loaded<Rows>| {
            let predictions = net.classifier().predictions(rows.batches());
            predictions.classes().zip(rows.labels()).map(|(class, &label)| class != Some(label)).collect::<Vec<_>>()
        };
        let on_test = |(&subject, net): (&Subject, &&AnyNet)| Some((subject, wrong(net, test.as_ref()?)));
        let wrong_on_test: BTreeMap<Subject, Vec<bool>> = nets.iter().filter_map(on_test).collect();
        let train_error = task.train().share(&wrong(&self.net, &packed.whole()));
        let (class_errors, confusion) = (self.class_errors(), self.confusion(&nets));
        seconds.insert("evaluate".to_owned(), began.elapsed().as_secs_f64());

        let against = test.as_ref().map(|test| contradicted(&certificates, test.rows(), &wrong_on_test));
        let (void, warnings): (Vec<_>, Vec<_>) = warnings.into_iter().partition(Warning::voids_bounds);

        let test_error = |subject| Some(test.as_ref()?.rows().share(wrong_on_test.get(&subject)?));
        let mut record = Record {
            format: run.format(),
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
            twin_distance: self.twin_distance(),
            commonest_class_error: Some(task.commonest_class_error()),
            class_errors,
            confusion,
            certificates,
            withheld: BTreeMap::new(),
            seconds,
            curves,
            classes: task.class_names().to_vec(),
            preprocessing: task.preprocessing().clone(),
            layout: data.layout().clone(),
            axes: run.facts.axes.clone(),
            ranges: data.ranges(),
            warnings: warnings.iter().map(Warning::to_string).collect(),
            concerns: warnings.iter().map(Warning::concern).collect(),
            provenance: engine.provenance(&run.facts.hash),
        };
        if let Some(evidence) = void.first() {
            record.withhold_all(&evidence.refusal());
        }
        record.withhold(against.unwrap_or_default());
        let sure = self.twin.as_ref().map(|twin| twin.rows().sure().to_vec());
        Ok(Outcome {
            record,
            nets: nets.into_iter().map(|(subject, net)| (subject, net.weights())).collect(),
            init: self.init.as_ref().map(AnyNet::weights),
            split: self.scout.as_ref().map(|scout| SplitFile { held_out: scout.rows().split().mask().to_vec(), sure }),
            standalone: run
                .config
                .has_outside_parts()
                .then(|| Standalone { facts: run.facts.clone(), chosen: Vec::new() }),
        })
    }

    fn twin_distance(&self) -> Option<f64> {
        let weights = self.net.weights();
        let from = |other: &AnyNet| {
            let squares = weights
                .values()
                .zip(other.weights().values())
                .map(|(a, b)| (f64::from(a) - f64::from(b)).powi(2))
                .sum::<f64>();
            squares.sqrt()
        };
        let twin = self.twin.as_ref().filter(|_| !self.config.twin.delivered)?;
        Some(from(twin.net()) / from(self.init.as_ref()?)).filter(|share| share.is_finite())
    }
}
