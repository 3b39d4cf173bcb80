//! The library's entry point.

use std::fmt::Display;
use std::sync::Arc;

use burn::tensor::Device;
use nonvac_data::Dataset;
use nonvac_experiment::Experiment;
use nonvac_net::HiddenUnit;
use nonvac_pipeline::{Certified, Claim, Engine, Kernels, Outcome, RunError, activation_names};

/// Settings for one run on data in memory. It writes no file.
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

impl Job {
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
        self.engine().run_in_memory(&self.experiment()?, &data.into())
    }

    /// Certifies weights that were trained elsewhere, on rows in their given order.
    ///
    /// With a prior, `coupling.prefix` and `coupling.max_epochs` must be set: see [`Claim::prior`].
    pub fn certify(&self, claim: Claim, data: impl Into<Arc<Dataset>>) -> Result<Certified, RunError> {
        self.engine().certify(claim, &self.experiment()?, &data.into())
    }

    fn engine(&self) -> Engine {
        #[cfg(feature = "flex")]
        let device = self.device.clone().unwrap_or_else(Device::flex);
        #[cfg(not(feature = "flex"))]
        let device = self.device.clone().unwrap_or_default();
        let backend = nonvac_kernels::ops::backend_name(&device);
        self.unit.iter().cloned().fold(Engine::new(device, backend, Kernels::Tuned), Engine::with_activation)
    }

    fn experiment(&self) -> Result<Experiment, RunError> {
        let reads_a_file = ["data.source", "data.label", "data.header", "data.test", "data.unlabelled"];
        if let Some((key, _)) = self.settings.iter().find(|(key, _)| reads_a_file.contains(&key.as_str())) {
            return Err(RunError::BadInput(format!("{key} is for files: a job takes its data as an argument")));
        }
        let settings = self.settings.iter().map(|(key, value)| format!("{key}={value}"));
        let settings: Vec<String> = settings.chain(["data.source=arrays".to_owned()]).collect();
        let mut names = activation_names();
        names.extend(self.unit.iter().map(|unit| unit.name()));
        let experiment =
            Experiment::read(None, &settings, &names).map_err(|error| RunError::BadInput(error.to_string()))?;
        Ok(match &self.unit {
            Some(unit) if unit.sharpened().is_none() => experiment.without_margin(unit.name()),
            _ => experiment,
        })
    }
}
