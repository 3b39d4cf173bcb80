//! The device that holds the rows, and the kernels that they are packed for.

use burn::tensor::Device;
use nonvac_kernels::ops;

use crate::activation::Activation;

/// The most floats in an intermediate tensor, where the device allows it.
const WORKING_SIZE: usize = 1 << 23;

/// Where rows are kept, and for which kernels.
#[derive(Clone, Debug)]
pub struct Placement {
    device: Device,
    tuned: bool,
    largest_tensor: usize,
}

impl Placement {
    /// Uses the tuned kernels if both the device and the unit have them.
    pub fn tuned(device: &Device, unit: &dyn Activation) -> Self {
        Self { tuned: ops::has_cpu_kernels(device) && unit.vector().is_some(), ..Self::plain(device) }
    }

    /// Uses tensor operations and autodiff alone.
    pub fn plain(device: &Device) -> Self {
        Self { device: device.clone(), tuned: false, largest_tensor: ops::largest_tensor(device) }
    }

    /// Acts as if the device held at most `floats` in a tensor.
    pub fn limited_to(self, floats: usize) -> Self {
        Self { largest_tensor: floats, ..self }
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Whether rows are packed for the CPU kernels.
    pub fn is_tuned(&self) -> bool {
        self.tuned
    }

    /// The most floats in one tensor.
    pub fn largest_tensor(&self) -> usize {
        self.largest_tensor
    }

    /// How many rows of `columns` floats to work on at a time.
    pub(crate) fn chunk_rows(&self, columns: usize) -> usize {
        (self.largest_tensor.min(WORKING_SIZE) / columns).max(1)
    }
}
