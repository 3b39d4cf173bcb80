//! A device, the activations that it knows, and the data that its runs share.

use std::sync::Arc;

use burn::tensor::Device;
use nonvac_bounds::ActivationFacts;
use nonvac_experiment::{ModelConfig, Provenance};
use nonvac_kernels::ops;
use nonvac_net::{Architecture, HiddenUnit, Placement};

use crate::activations::{built_in, facts_of};
use crate::control::RunError;
use crate::prepared::Cache;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernels {
    /// The fused kernels, where the backend and the activation have them.
    Tuned,
    /// Burn's tensor operations and autodiff alone.
    Plain,
}

/// Runs experiments on one device. Threads may share it.
pub struct Engine {
    device: Device,
    backend: String,
    kernels: Kernels,
    activations: Vec<Arc<dyn HiddenUnit>>,
    pub(crate) cache: Cache,
}

impl Engine {
    /// `backend` is the device's name in records.
    pub fn new(device: Device, backend: &str, kernels: Kernels) -> Self {
        Self { device, backend: backend.to_owned(), kernels, activations: built_in(), cache: Cache::default() }
    }

    /// Lets `model.activation` name this unit, in place of any other of its name.
    #[must_use]
    pub fn with_activation(mut self, unit: Arc<dyn HiddenUnit>) -> Self {
        self.activations.insert(0, unit);
        self
    }

    /// The activations that its runs may name.
    pub fn activations(&self) -> Vec<ActivationFacts> {
        self.activations.iter().map(|unit| facts_of(unit.as_ref())).collect()
    }

    /// The architecture of a net of these sizes, and where its rows go.
    pub(crate) fn place(
        &self,
        model: &ModelConfig,
        [width, features, outputs]: [usize; 3],
    ) -> Result<(Architecture, Placement), RunError> {
        let unit = self.activations.iter().find(|unit| unit.name() == model.activation);
        let unit = unit.ok_or_else(|| RunError::Refused(format!("there is no activation {:?}", model.activation)))?;
        let placement = match self.kernels {
            Kernels::Tuned => Placement::tuned(&self.device, unit.as_ref()),
            Kernels::Plain => Placement::plain(&self.device),
        };
        let (needed, limit) = (width.saturating_mul(features.max(outputs)), placement.largest_tensor());
        if needed > limit {
            return Err(RunError::Refused(format!(
                "a weight matrix has {needed} entries, and this adapter holds at most {limit} in a buffer; lower \
                 model.width or use a CPU backend"
            )));
        }
        Ok((Architecture { unit: unit.clone(), beta: model.beta }, placement))
    }

    pub(crate) fn provenance(&self, data_hash: &str) -> Provenance {
        Provenance {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            commit: env!("NONVAC_COMMIT").to_owned(),
            backend: self.backend.clone(),
            device: ops::describe(&self.device),
            data_hash: data_hash.to_owned(),
        }
    }
}
