//! The kernels as Burn backend extensions, and tensor-level functions that call them.

#![cfg_attr(not(any(feature = "flex", feature = "ndarray")), allow(unused, reason = "there is no CPU backend to call"))]
#![cfg_attr(feature = "ndarray", expect(deprecated, reason = "ndarray is supported for as long as Burn ships it"))]

#[cfg(feature = "flex")]
use burn::backend::Flex;
#[cfg(feature = "ndarray")]
use burn::backend::NdArray;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, Dispatch, DispatchDevice, TensorMetadata, backend_extension};
use burn::tensor::{Device, Tensor, TensorData};
use nonvac_core::Parameters;

pub use crate::cpu::evaluation::Evaluation;
use crate::cpu::tile::Tile;
#[cfg(feature = "wgpu")]
pub use crate::gpu::{memory_of, use_one_stream};
use crate::noise::Noise;
use crate::offload::GpuKernels;

fn read<B: Backend>(tensor: FloatTensor<B>) -> Vec<f32> {
    let data = burn::tensor::read_sync(B::float_into_data(tensor)).expect("a CPU tensor can be read");
    data.try_into_vec().expect("tensors hold f32")
}

fn write<B: Backend>(values: Vec<f32>, shape: [usize; 2], device: &B::Device) -> FloatTensor<B> {
    B::float_from_data(TensorData::new(values, shape), device)
}

/// Backends whose tensors are in host memory share one implementation.
#[backend_extension(Flex: cfg(feature = "flex"), NdArray: cfg(feature = "ndarray"))]
trait CpuOps: Backend {
    fn evaluate(u: FloatTensor<Self>, v: FloatTensor<Self>, evaluation: &Evaluation<'_>) -> FloatTensor<Self> {
        let (device, width, outputs) = (u.device(), u.shape()[0], v.shape()[0]);
        let weights = Parameters::paper(read::<Self>(u), read::<Self>(v), width);
        let values = evaluation.run(&weights);
        let lines = evaluation.passes.count * evaluation.passes.channels(outputs);
        let rows = values.len() / lines;
        write::<Self>(values, [lines, rows], &device)
    }

    fn second_moment(anchor: FloatTensor<Self>, tiles: &[&Tile], features: usize) -> FloatTensor<Self> {
        write::<Self>(crate::cpu::moment::second_moment(tiles, features), [features; 2], &anchor.device())
    }

    fn squared_distance(a: FloatTensor<Self>, b: FloatTensor<Self>) -> FloatTensor<Self> {
        let device = a.device();
        let distance = crate::math::squared_distance(&read::<Self>(a), &read::<Self>(b));
        write::<Self>(vec![distance as f32], [1, 1], &device)
    }
}

#[backend_extension(Flex: cfg(feature = "flex"), NdArray: cfg(feature = "ndarray"), Cube: cfg(feature = "wgpu"))]
pub(crate) trait NoiseOps: Backend {
    fn normal_like(like: FloatTensor<Self>, noise: Noise, first_row: usize) -> FloatTensor<Self> {
        let [rows, columns] = like.shape().dims();
        write::<Self>(noise.table(first_row, rows, columns), [rows, columns], &like.device())
    }
}

#[cfg(feature = "flex")]
impl CpuOps for Flex {}
#[cfg(feature = "flex")]
impl NoiseOps for Flex {}
#[cfg(feature = "ndarray")]
impl CpuOps for NdArray {}
#[cfg(feature = "ndarray")]
impl NoiseOps for NdArray {}

/// Whether the CPU kernels suit this device.
pub fn has_cpu_kernels(device: &Device) -> bool {
    matches!(backend_name(device), "flex" | "ndarray")
}

/// The GPU kernels, if they suit this device.
pub fn gpu_kernels(device: &Device) -> Option<&'static dyn GpuKernels> {
    match device.as_dispatch() {
        #[cfg(feature = "wgpu")]
        DispatchDevice::Cube(_) => Some(&crate::gpu::Cube),
        _ => None,
    }
}

/// The most floats that one tensor on this device should hold.
pub fn largest_tensor(device: &Device) -> usize {
    match device.as_dispatch() {
        #[cfg(feature = "wgpu")]
        DispatchDevice::Cube(_) => crate::gpu::largest_buffer(device) / size_of::<f32>(),
        _ => usize::MAX,
    }
}

/// The most terms that the fused kernels add up correctly on this device.
pub fn longest_sum(device: &Device) -> usize {
    match device.as_dispatch() {
        #[cfg(feature = "wgpu")]
        DispatchDevice::Cube(_) => crate::gpu::longest_sum(device),
        _ => usize::MAX,
    }
}

/// The name of the feature that provides this device.
pub fn backend_name(device: &Device) -> &'static str {
    match device.as_dispatch() {
        #[cfg(feature = "flex")]
        DispatchDevice::Flex(_) => "flex",
        #[cfg(feature = "ndarray")]
        DispatchDevice::NdArray(_) => "ndarray",
        #[cfg(feature = "wgpu")]
        DispatchDevice::Cube(_) => "wgpu",
        _ => "other",
    }
}

/// The adapter's name, or the processor's instruction set.
pub fn describe(device: &Device) -> String {
    #[cfg(feature = "wgpu")]
    if let Some(identity) = device.identity() {
        return identity.name;
    }
    if has_cpu_kernels(device) { format!("CPU, {}", crate::simd::instruction_set()) } else { format!("{device:?}") }
}

/// The result of some passes, as (passes × channels) × rows.
pub fn evaluate(u: Tensor<2>, v: Tensor<2>, evaluation: &Evaluation) -> Tensor<2> {
    Tensor::from_dispatch(Dispatch::evaluate(u.into_dispatch(), v.into_dispatch(), evaluation))
}

/// The sum of x̂x̂ᵀ over the rows of tiles that were packed for training.
pub fn second_moment(tiles: &[&Tile], features: usize, device: &Device) -> Tensor<2> {
    let anchor = Tensor::<2>::zeros([1, 1], device);
    Tensor::from_dispatch(Dispatch::second_moment(anchor.into_dispatch(), tiles, features))
}

/// ‖a − b‖², as a 1 × 1 tensor.
pub fn squared_distance(a: Tensor<2>, b: Tensor<2>) -> Tensor<2> {
    Tensor::from_dispatch(Dispatch::squared_distance(a.into_dispatch(), b.into_dispatch()))
}

/// The draws of `noise` from `first_row`, in the shape and on the device of `like`. Any backend can run it.
pub fn normal_like(like: &Tensor<2>, noise: Noise, first_row: usize) -> Tensor<2> {
    let device = like.device();
    if backend_name(&device) != "other" {
        return Tensor::from_dispatch(Dispatch::normal_like(like.clone().into_dispatch(), noise, first_row));
    }
    let [rows, columns] = like.dims();
    Tensor::from_data(TensorData::new(noise.table(first_row, rows, columns), [rows, columns]), &device)
}
