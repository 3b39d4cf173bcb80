//! A device, the models and bounds that it knows, and the data that its runs share.

use std::sync::{Arc, OnceLock};

use burn::tensor::Device;
use nonvac_bounds::Capabilities;
use nonvac_core::Convolution;
use nonvac_experiment::Provenance;
use nonvac_kernels::ops;
use nonvac_net::{Activation, Placement, facts_of};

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

    pub(crate) fn activation(&self, name: &str) -> Result<Arc<dyn Activation>, RunError> {
        let unit = self.extensions.activations.iter().find(|unit| unit.name() == name);
        unit.cloned().ok_or_else(|| RunError::Refused(format!("there is no activation {name:?}")))
    }

    pub(crate) fn capabilities(&self, name: &str) -> Result<Capabilities, RunError> {
        Ok(facts_of(self.activation(name)?.as_ref()).capabilities)
    }

    /// Where the rows go, for a net whose matrices have these `shapes`. An outside model has no `unit`.
    pub(crate) fn place(
        &self,
        unit: Option<&dyn Activation>,
        convolution: Option<Convolution>,
        shapes: &[[usize; 2]],
    ) -> Result<Placement, RunError> {
        let entries = shapes.iter().map(|[rows, columns]| rows.saturating_mul(*columns)).max().unwrap_or(0);
        let longest = shapes.iter().flatten().copied().max().unwrap_or(0);
        let is_too_long = longest > ops::longest_sum(&self.device);
        if is_too_long && longest > LONGEST_PLAIN_SUM {
            return Err(RunError::Refused(format!(
                "a layer's inputs or outputs, or a batch's rows, number {longest}, and a software renderer may cut \
                 sums of over {LONGEST_PLAIN_SUM} terms short; use --backend flex"
            )));
        }
        let is_checked = || *self.is_full_precision.get_or_init(|| is_full_precision(&self.device));
        if !ops::has_cpu_kernels(&self.device) && !is_checked() {
            return Err(RunError::Refused(format!(
                "{} multiplies matrices with fewer bits than f32 has, as in TF32, which could make a certificate too \
                 small; use the flex or wgpu backend",
                ops::describe(&self.device)
            )));
        }
        let placement = match unit.filter(|_| self.kernels == Kernels::Tuned && !is_too_long) {
            Some(unit) if convolution.is_some() => Placement::tuned_for_convolution(&self.device, unit),
            Some(unit) => Placement::tuned(&self.device, unit),
            None => Placement::plain(&self.device),
        };
        match placement.largest_tensor() {
            limit if entries > limit => Err(RunError::Refused(format!(
                "a weight matrix has {entries} entries, and this adapter holds at most {limit} in a buffer; lower \
                 model.width or use a CPU backend"
            ))),
            _ => Ok(placement),
        }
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
