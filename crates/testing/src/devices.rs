//! The backends of this build, and the ways to compute on them.

use burn::tensor::{Device, Tensor};
use nonvac_net::tensors::{to_device, to_host};
use nonvac_net::{Architecture, Placement};

/// Each backend of this build, a CPU first.
pub fn devices() -> Vec<Device> {
    vec![
        Device::flex(),
        #[cfg(feature = "ndarray")]
        #[expect(deprecated, reason = "supported for as long as Burn ships it")]
        Device::ndarray(),
        #[cfg(feature = "wgpu")]
        nonvac::device::Backend::Wgpu.device().expect("the wgpu tests need an adapter"),
    ]
}

pub fn cpu() -> Device {
    Device::flex()
}

/// Plain operations on the CPU, then every other way to compute the same.
pub fn placements(architecture: &Architecture) -> (Placement, Vec<Placement>) {
    let mut others: Vec<_> =
        devices().iter().map(|device| Placement::tuned(device, architecture.unit.as_ref())).collect();
    assert!(others[0].uses_cpu_kernels());
    // Small buffers cut the rows into pages, and send the larger steps back to tensor operations.
    let on_gpu = others.iter().find(|placement| placement.trains_together()).cloned();
    others.extend(on_gpu.map(|placement| placement.limited_to(12_000)));
    others.push(Placement::plain(&cpu()).limited_to(5000));
    (Placement::plain(&cpu()), others)
}

pub fn tensor(values: Vec<f32>, shape: [usize; 2], device: &Device) -> Tensor<2> {
    to_device(values, shape, device)
}

pub fn values(tensor: Tensor<2>) -> Vec<f32> {
    to_host(tensor)
}
