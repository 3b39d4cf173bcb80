//! A device, the models and bounds that it knows, and the data that its runs share.

use std::sync::{Arc, OnceLock};

use burn::tensor::Device;
use nonvac_bounds::Capabilities;
use nonvac_core::Shape;
use nonvac_experiment::{ModelConfig, Provenance};
use nonvac_kernels::ops;
use nonvac_net::{Activation, Placement, Relu, facts_of};

use crate::arithmetic::is_full_precision;
use crate::control::RunError;
use crate::extensions::Extensions;
use crate::prepared::Cache;

/// Where the fused kernels would cut a sum short, Burn's own product is known to be right up to this many terms.
const LONGEST_PLAIN_SUM: usize = 1 << 16;

/// Which code does the arithmetic.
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
    pub(crate) backend: String,
    kernels: Kernels,
    pub(crate) extensions: Extensions,
    is_full_precision: OnceLock<bool>,
    pub(crate) cache: Cache,
    pub(crate) trains_on_dependent_rows: bool,
}

impl Engine {
    /// `backend` is the device's name in records.
    pub fn new(device: Device, backend: &str, kernels: Kernels) -> Self {
        Self {
            device,
            backend: backend.to_owned(),
            kernels,
            extensions: Extensions::default(),
            is_full_precision: OnceLock::new(),
            cache: Cache::default(),
            trains_on_dependent_rows: false,
        }
    }

    /// Lets its runs name all that `extensions` has.
    #[must_use]
    pub fn with(self, extensions: Extensions) -> Self {
        Self { extensions, ..self }
    }

    /// If `trains`, rows that look dependent are not refused: their run is done, and its certificates are withheld.
    #[must_use]
    pub fn training_on_dependent_rows(self, trains: bool) -> Self {
        Self { trains_on_dependent_rows: trains, ..self }
    }

    /// Whether a record of this provenance came from the same build, backend and device.
    pub fn made(&self, provenance: &Provenance) -> bool {
        self.provenance(&provenance.data_hash) == *provenance
    }

    pub(crate) fn activation(&self, model: &ModelConfig) -> Result<Arc<dyn Activation>, RunError> {
        // A probe never applies its activation, so any that the kernels and `tangent` know will do.
        if model.is_probe() {
            return Ok(Arc::new(Relu));
        }
        let name = &model.activation;
        let unit = self.extensions.activations.iter().find(|unit| unit.name() == name);
        unit.cloned().ok_or_else(|| RunError::Refused(format!("there is no activation {name:?}")))
    }

    pub(crate) fn capabilities(&self, model: &ModelConfig) -> Result<Capabilities, RunError> {
        Ok(facts_of(self.activation(model)?.as_ref()).capabilities)
    }

    /// Where the rows go, for a net of this shape that takes `batch_rows` rows in a step. It refuses a device that could
    /// not compute that net rightly. A user's own model has no `unit`.
    pub(crate) fn place(
        &self,
        shape: &Shape,
        unit: Option<&dyn Activation>,
        batch_rows: usize,
    ) -> Result<Placement, RunError> {
        // A layer sums over its inputs, and its gradient sums over its outputs and over a batch.
        let longest_sum = shape.widest().max(batch_rows);
        let suits_fused_kernels = longest_sum <= ops::longest_sum(&self.device);
        if !suits_fused_kernels && longest_sum > LONGEST_PLAIN_SUM {
            return Err(RunError::Refused(format!(
                "a layer's inputs or outputs, or a batch's rows, number {longest_sum}, and a software renderer may cut \
                 sums of over {LONGEST_PLAIN_SUM} terms short; use --backend flex"
            )));
        }
        self.check_precision()?;

        let placement = match unit {
            Some(unit) if self.kernels == Kernels::Tuned && suits_fused_kernels => {
                Placement::tuned_for(shape.family(), &self.device, unit)
            }
            _ => Placement::plain(&self.device),
        };
        let limit = placement.largest_tensor();
        let entries = shape.layers.iter().map(|layer| layer.inputs.saturating_mul(layer.outputs)).max().unwrap_or(0);
        if entries > limit {
            return Err(RunError::Refused(format!(
                "a weight matrix has {entries} entries, and this adapter holds at most {limit} in a buffer; lower \
                 model.width or use a CPU backend"
            )));
        }
        Ok(placement)
    }

    fn check_precision(&self) -> Result<(), RunError> {
        if ops::has_cpu_kernels(&self.device) || *self.is_full_precision.get_or_init(|| is_full_precision(&self.device))
        {
            return Ok(());
        }
        Err(RunError::Refused(format!(
            "{} multiplies matrices with fewer bits than f32 has, as in TF32, which could make a certificate too small; \
             use the flex or wgpu backend",
            ops::describe(&self.device)
        )))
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
