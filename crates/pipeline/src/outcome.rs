//! What a run gives, and how it is stored.

use std::collections::BTreeMap;
use std::time::Instant;

use nonvac_bounds::{Certificate, Kind, Subject, clopper_pearson_upper, round_up};
use nonvac_core::{Concern, Dataset, Parameters, Rows, Warning};
use nonvac_experiment::{ClassErrors, Curves, Provenance, Record, Run, SplitFile, Store, StoreError};
use nonvac_net::{Batches, Net, Predictions};

use crate::certifier::Certifier;
use crate::control::{Progress, RunError};

/// A test set contradicts a bound if it could come from a net within that bound no more often than this.
const CHANCE: f64 = 1e-3;

/// A finished run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Its settings, errors and certificates.
    pub record: Record,
    /// The trained net, and the others that its certificates needed, as they are stored.
    pub nets: BTreeMap<Subject, Parameters>,
    /// The initialisation, unless the net came from elsewhere without one.
    pub init: Option<Parameters>,
    /// The held-out rows, if there was a scout.
    pub split: Option<SplitFile>,
}

impl Outcome {
    /// The name and content of each file beside the record.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let nets = self.nets.iter().map(|(net, parameters)| (net.name(), parameters));
        let weights = nets.chain(self.init.iter().map(|init| ("init", init)));
        let weights = weights.map(|(name, parameters)| (format!("{name}.safetensors"), parameters.to_safetensors()));
        weights.chain(self.split.iter().map(|split| (SplitFile::FILE.to_owned(), split.to_safetensors()))).collect()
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

/// A warning, if the error on `rows` test rows is above the bound beyond chance.
fn contradiction(kind: Kind, certificate: &Certificate, test_error: f64, rows: usize) -> Option<Warning> {
    let right = ((1.0 - test_error) * rows as f64).round() as u64;
    (1.0 - clopper_pearson_upper(right, rows as u64, CHANCE) > certificate.bound).then(|| {
        let finding = format!(
            "the test set CONTRADICTS the {kind} bound of {}: the {} errs on {test_error:.3} of its {rows} rows",
            round_up(certificate.bound, 3),
            certificate.certifies.title()
        );
        Warning::new(Concern::Contradiction, finding)
    })
}

impl Certifier<'_> {
    /// Measures the certificates and the errors, and gathers everything that is stored.
    pub(crate) fn conclude(
        &self,
        run: &Run,
        data: &Dataset,
        provenance: Provenance,
        history: History,
    ) -> Result<Outcome, RunError> {
        let History { epochs, converged, prior_epoch, replay_epochs, curves, mut seconds, mut warnings } = history;
        let certificates = self.certify(&mut seconds)?;

        let (began, packed, nets) = (Instant::now(), &self.prepared.train, self.nets());
        let (task, test) = (packed.task(), packed.test());
        let test_errors: BTreeMap<Subject, f64> = (test.iter())
            .flat_map(|test| {
                nets.iter().map(|(subject, net)| (*subject, Predictions::new(net, test.batches()).error(test.labels())))
            })
            .collect();
        let train_error = Predictions::new(&self.net, packed.batches()).error(task.train().labels());
        let class_errors = if self.config.twin.delivered { self.class_errors() } else { Vec::new() };
        seconds.insert("evaluate".to_owned(), began.elapsed().as_secs_f64());

        for (&kind, certificate) in &certificates {
            let measured = test_errors.get(&certificate.certifies).zip(test.as_ref());
            if let Some(warning) =
                measured.and_then(|(error, test)| contradiction(kind, certificate, *error, test.labels().len()))
            {
                (self.control.progress)(Progress::Warning(warning.to_string()));
                warnings.push(warning);
            }
        }

        let test_error = |subject| test_errors.get(&subject).copied();
        let record = Record {
            format: if run.fits_format_1() { 1 } else { Record::FORMAT },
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
            commonest_class_error: Some(task.commonest_class_error()),
            class_errors,
            certificates,
            seconds,
            curves,
            classes: task.class_names().to_vec(),
            preprocessing: task.preprocessing().clone(),
            layout: data.layout().clone(),
            warnings: warnings.iter().map(Warning::to_string).collect(),
            concerns: warnings.iter().map(Warning::concern).collect(),
            provenance,
        };
        let sure = self.twin.as_ref().map(|twin| twin.sure().to_vec());
        Ok(Outcome {
            record,
            nets: nets.into_iter().map(|(subject, net)| (subject, net.parameters())).collect(),
            init: self.init.as_ref().map(Net::parameters),
            split: self.scout.as_ref().map(|scout| SplitFile { held_out: scout.split().mask().to_vec(), sure }),
        })
    }

    fn class_errors(&self) -> Vec<ClassErrors> {
        let task = self.prepared.train.task();
        let by_class = |measured: Option<(&Net, Rows)>| {
            let mut counts = vec![(0, 0); task.class_names().len()];
            if let Some((net, rows)) = measured {
                let predictions =
                    Predictions::new(net, &Batches::for_evaluation(rows.inputs(), self.prepared.placement()));
                for (class, &label) in predictions.classes().zip(rows.labels()) {
                    let (rows, errors) = &mut counts[label as usize];
                    (*rows, *errors) = (*rows + 1, *errors + u64::from(class != Some(label)));
                }
            }
            counts
        };
        let held_out = by_class(self.scout.as_ref().map(|scout| (scout.net(), scout.split().held_out())));
        let test = by_class(task.test().map(|rows| (&self.net, rows)));
        let joined = |((held_out, scout_errors), (test_rows, test_errors))| ClassErrors {
            held_out,
            scout_errors,
            test_rows,
            test_errors,
        };
        held_out.into_iter().zip(test).map(joined).collect()
    }
}
