//! The entry point of the first release.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use burn::tensor::Device;
use nonvac_bounds::Subject;
use nonvac_data::{DataError, Dataset, Parameters, Weights};
use nonvac_experiment::{Experiment, Provenance, SOURCE_KEYS, StoreError};
use nonvac_pipeline::{Control, Engine, Extensions, Kernels};
use serde::Serialize;

use super::record::{Certificate, Config, Kind, Record, convert};
use super::unit::{Adapted, HiddenUnit};

/// Settings for one run of the paper's net on data in memory. It writes no file.
///
/// The defaults are those for a user's own data: rows are shuffled by the seed, and training stops on the loss over
/// the whole training set.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Job {
    settings: Vec<(String, String)>,
    unit: Option<Arc<dyn HiddenUnit>>,
    device: Option<Device>,
}

/// A finished [`Job`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Its settings, errors and certificates.
    pub record: Record,
    /// The trained net.
    pub net: Weights,
    /// Absent when `full` is the only certificate, since it needs no replay.
    pub prior: Option<Weights>,
    /// The initialisation.
    pub init: Weights,
}

/// Weights that were trained elsewhere, and what their owner states about them.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    /// The net to certify.
    pub net: &'a Weights,
    /// A net made from the first `coupling.prefix` of the rows alone, as one of `coupling.max_epochs` + 1 candidates.
    pub prior: Option<&'a Weights>,
    /// A net made without any of the rows.
    pub init: Option<&'a Weights>,
}

/// The certificates of a [`Claim`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Certified {
    /// [`Record::FORMAT`].
    pub format: u32,
    /// `[train]` plays no part, except that its seed is the noise's.
    pub config: Config,
    /// The first rows, which the prior may have seen.
    pub prefix_rows: usize,
    /// The net's error on all the rows.
    pub train_error: f64,
    /// The net's error on the test set, if there is one.
    pub test_error: Option<f64>,
    /// The prior's.
    pub prior_test_error: Option<f64>,
    /// The certificates.
    pub certificates: BTreeMap<Kind, Certificate>,
    /// Time taken, by certificate.
    pub seconds: BTreeMap<String, f64>,
    /// Reasons to doubt the certificates.
    pub warnings: Vec<String>,
    /// What made them.
    pub provenance: Provenance,
}

/// Why a [`Job`] gave no certificate.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The settings, the data or the weights cannot be used.
    #[error("{0}")]
    BadInput(String),
    /// Training diverged, or the result could not be stored.
    #[error("{0}")]
    Failed(String),
    /// The caller asked it to stop.
    #[error("interrupted")]
    Interrupted,
}

impl From<nonvac_pipeline::RunError> for RunError {
    fn from(error: nonvac_pipeline::RunError) -> Self {
        match error {
            nonvac_pipeline::RunError::Interrupted => Self::Interrupted,
            error if error.is_bad_input() => Self::BadInput(error.to_string()),
            error => Self::Failed(error.to_string()),
        }
    }
}

impl From<DataError> for RunError {
    fn from(error: DataError) -> Self {
        Self::BadInput(error.to_string())
    }
}

impl From<StoreError> for RunError {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.to_string())
    }
}

fn paper_weights(weights: nonvac_core::NamedWeights) -> Option<Weights> {
    Parameters::try_from(weights).ok()?.into_weights()
}

fn beyond_a_job() -> RunError {
    RunError::BadInput(
        "a Job gives only the paper's nets and the kinds in nonvac::Kind; see the crate's documentation for the others"
            .to_owned(),
    )
}

impl Job {
    /// A job with every setting at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a dotted key of the experiment file to a TOML value, as `--set` does. It is checked when the job runs.
    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        self.settings.retain(|(other, _)| other != key);
        self.settings.push((key.to_owned(), value.to_string()));
        self
    }

    /// Uses an activation of your own.
    pub fn activation(mut self, unit: impl HiddenUnit + 'static) -> Self {
        let name = unit.name();
        self.unit = Some(Arc::new(unit));
        self.set("model.activation", format!("{name:?}"))
    }

    /// Runs on this device instead of the CPU.
    pub fn device(self, device: Device) -> Self {
        Self { device: Some(device), ..self }
    }

    /// Trains a net, replays the prefix, and computes every certificate that applies.
    pub fn run(&self, data: impl Into<Arc<Dataset>>) -> Result<Outcome, RunError> {
        let data = data.into();
        let mut outcome = self.engine().run_in_memory(&self.experiment(&data)?, &data, &Control::default())?;
        let mut weights_of = |net| outcome.nets.remove(&net).and_then(paper_weights);
        Ok(Outcome {
            net: weights_of(Subject::Net).ok_or_else(beyond_a_job)?,
            prior: weights_of(Subject::Prior),
            init: outcome.init.and_then(paper_weights).ok_or_else(beyond_a_job)?,
            record: Record::of(&outcome.record).map_err(|_| beyond_a_job())?,
        })
    }

    /// Certifies weights that were trained elsewhere, on rows in their given order.
    ///
    /// With a prior, `coupling.prefix` and `coupling.max_epochs` must be set: see [`Claim::prior`].
    pub fn certify(&self, claim: Claim, data: impl Into<Arc<Dataset>>) -> Result<Certified, RunError> {
        let data = data.into();
        let layered = |weights: &Weights| Parameters::from(weights.clone());
        let (net, prior, init) = (layered(claim.net), claim.prior.map(layered), claim.init.map(layered));
        let claim = nonvac_pipeline::Claim { net: &net, prior: prior.as_ref(), init: init.as_ref() };
        let outcome = self.engine().certify(claim, &self.experiment(&data)?, &data, &Control::default())?;
        let record = Record::of(&outcome.record).map_err(|_| beyond_a_job())?;
        Ok(Certified {
            format: Record::FORMAT,
            prefix_rows: record.config.coupling.prefix_rows.unwrap_or(0),
            config: record.config,
            train_error: record.train_error,
            test_error: record.test_error,
            prior_test_error: record.prior_test_error,
            certificates: record.certificates,
            seconds: record.seconds,
            warnings: record.warnings,
            provenance: record.provenance,
        })
    }

    fn engine(&self) -> Engine {
        #[cfg(feature = "bare-flex")]
        let device = self.device.clone().unwrap_or_else(Device::flex);
        #[cfg(not(feature = "bare-flex"))]
        let device = self.device.clone().unwrap_or_default();
        let backend = nonvac_kernels::ops::backend_name(&device);
        Engine::new(device, backend, Kernels::Tuned).with(self.extensions())
    }

    fn extensions(&self) -> Extensions {
        let mut extensions = Extensions::default();
        self.unit.iter().for_each(|unit| extensions.add_activation(Arc::new(Adapted(unit.clone()))));
        extensions
    }

    fn experiment(&self, data: &Dataset) -> Result<Experiment, RunError> {
        if let Some((key, _)) = self.settings.iter().find(|(key, _)| SOURCE_KEYS.contains(&key.as_str())) {
            return Err(RunError::BadInput(format!("{key} is for files: a job takes its data as an argument")));
        }
        let settings = self.settings.iter().map(|(key, value)| format!("{key}={value}"));
        let settings: Vec<String> = settings.chain(["data.source=arrays".to_owned()]).collect();
        let experiment = Experiment::read(None, &settings, &self.extensions().activations());
        let experiment = experiment.map_err(nonvac_pipeline::RunError::from)?;
        // What cannot be returned is refused before it is trained.
        let plan = experiment.plan(|_| Ok(data.facts())).map_err(nonvac_pipeline::RunError::from)?;
        let fits =
            |config: &nonvac_experiment::Config| config.model.has_paper_shape() && convert::<Config>(config).is_ok();
        if plan.runs().iter().all(|run| fits(&run.config)) { Ok(experiment) } else { Err(beyond_a_job()) }
    }
}
