//! The device that holds the rows, and the kernels that they are packed for.

use burn::tensor::Device;
use nonvac_core::Family;
use nonvac_kernels::offload::GpuKernels;
use nonvac_kernels::ops;

use crate::activation::Activation;

/// The most floats in an intermediate tensor, where the device allows it.
const WORKING_SIZE: usize = 1 << 23;

/// The code that rows are prepared for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// The CPU's kernels for dense nets.
    Cpu,
    /// Its kernel for a convolution, which reads the rows where they lie.
    Convolution,
    /// The GPU's kernels.
    Gpu,
    /// Tensor operations.
    Plain,
}

/// Where rows are kept, and for which kernels.
#[derive(Clone, Debug)]
pub struct Placement {
    device: Device,
    code: Code,
    largest_tensor: usize,
}

impl Placement {
    /// For a net with dense hidden layers. It uses the tuned kernels if both the device and the unit have them.
    pub fn tuned(device: &Device, unit: &dyn Activation) -> Self {
        Self::tuned_for(Family::Dense, device, unit)
    }

    /// The same for a net of any family. A convolution and a probe have a kernel on the CPU alone.
    pub fn tuned_for(family: Family, device: &Device, unit: &dyn Activation) -> Self {
        let Some(vector_code) = unit.vector() else {
            return Self::plain(device);
        };
        let on_cpu = ops::has_cpu_kernels(device);
        let on_gpu = vector_code.formula().is_some() && ops::gpu_kernels(device).is_some();
        let code = match family {
            Family::Convolutional if on_cpu => Code::Convolution,
            _ if on_cpu => Code::Cpu,
            Family::Paper | Family::Dense if on_gpu => Code::Gpu,
            _ => Code::Plain,
        };
        Self { code, ..Self::plain(device) }
    }

    /// Uses tensor operations and autodiff alone.
    pub fn plain(device: &Device) -> Self {
        Self { device: device.clone(), code: Code::Plain, largest_tensor: ops::largest_tensor(device) }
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
    pub fn uses_cpu_kernels(&self) -> bool {
        self.code == Code::Cpu
    }

    /// What rows are prepared for.
    pub fn code(&self) -> Code {
        self.code
    }

    pub(crate) fn leaves_rows_unpacked(&self) -> bool {
        self.code == Code::Convolution
    }

    /// Whether neither the CPU's kernels nor the GPU's are used.
    pub fn is_plain(&self) -> bool {
        self.code == Code::Plain
    }

    /// Whether nets that train on the same rows at the same time share their launches.
    pub fn trains_together(&self) -> bool {
        self.code == Code::Gpu
    }

    pub(crate) fn gpu_kernels(&self) -> Option<&'static dyn GpuKernels> {
        ops::gpu_kernels(&self.device).filter(|_| self.code == Code::Gpu)
    }

    /// The most floats in one tensor.
    pub fn largest_tensor(&self) -> usize {
        self.largest_tensor
    }

    /// How many rows of `columns` floats to work on at a time.
    pub fn chunk_rows(&self, columns: usize) -> usize {
        (self.largest_tensor.min(WORKING_SIZE) / columns).max(1)
    }
}
