//! The GPU kernels, in CubeCL.
//!
//! All the numbers that a launch works on lie in one buffer, the arena, and a table says where. So one launch can
//! serve many nets of different shapes. No sum uses atomics, and each has one order that the shapes fix.

#![allow(
    clippy::needless_range_loop,
    clippy::manual_div_ceil,
    clippy::too_many_arguments,
    clippy::collapsible_if,
    reason = "kernel code has only part of Rust"
)]

mod buffers;
mod copy;
mod distance;
mod epoch;
mod layer;
mod math;
mod noise;
mod operand;
mod passes;
mod patch;
mod plan;
mod product;
mod receipts;
mod table;
mod update;

use burn::tensor::wgpu::wgpu;
use burn::tensor::{Device, Tensor};
use burn_cubecl::CubeBackend;
use cubecl::client::Client;
use cubecl::config::{CubeClRuntimeConfig, RuntimeConfig};

use crate::offload::{GpuEvaluation, GpuKernels, Pages, Trained, Trainee};

pub struct Cube;

impl GpuKernels for Cube {
    fn floats_for(&self, trainee: &Trainee, batch_size: usize) -> usize {
        plan::floats_for(trainee, batch_size)
    }

    fn train(&self, rows: &Pages, trainees: &[Trainee]) -> Vec<Trained> {
        epoch::train(rows, trainees)
    }

    fn squared_distance(&self, ours: &[Tensor<2>], theirs: &[Tensor<2>]) -> f64 {
        distance::squared_distance(ours, theirs)
    }

    fn evaluate(&self, evaluation: &GpuEvaluation) -> Vec<f32> {
        passes::evaluate(evaluation)
    }
}

/// CubeCL would give each new thread a stream with its own pool of memory, which it never frees. A program that has
/// chosen a number of streams, or has used CubeCL already, keeps what it has.
pub fn use_one_stream() {
    let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
    if config.streaming.max_streams == CubeClRuntimeConfig::default().streaming.max_streams {
        config.streaming.max_streams = 1;
    }
    CubeClRuntimeConfig::try_set(config);
}

fn client_of(device: &Device) -> Option<Client> {
    Some(Tensor::<1>::empty([1], device).try_into_primitive::<CubeBackend>().ok()?.client)
}

fn is_software(client: &Client) -> bool {
    client.properties().identity.physical.is_none()
}

/// The bytes of the adapter's largest heap of its own. Only Vulkan tells, and wgpu does not pass it on.
#[cfg(any(windows, target_os = "linux"))]
pub fn memory_of(adapter: &wgpu::Adapter) -> Option<u64> {
    const DEVICE_LOCAL: u32 = 1;
    #[expect(unsafe_code, reason = "the driver's handles have no safe form")]
    // SAFETY: `adapter` keeps both handles alive, and they are only read.
    let memory = unsafe {
        let vulkan = adapter.as_hal::<wgpu::hal::api::Vulkan>()?;
        vulkan.shared_instance().raw_instance().get_physical_device_memory_properties(vulkan.raw_physical_device())
    };
    let own = memory.memory_heaps_as_slice().iter().filter(|heap| heap.flags.as_raw() & DEVICE_LOCAL != 0);
    own.map(|heap| heap.size).max()
}

/// Only Vulkan tells.
#[cfg(not(any(windows, target_os = "linux")))]
pub fn memory_of(_: &wgpu::Adapter) -> Option<u64> {
    None
}

/// The adapter's limit on one buffer, in bytes.
pub fn largest_buffer(device: &Device) -> usize {
    client_of(device).map_or(usize::MAX, |client| client.properties().memory.max_page_size as usize)
}

/// Mesa's software renderer silently ends a thread's loops after 65,535 rounds in all. A sum takes at most a round for
/// each term, and the rest is room for a kernel's other loops.
pub fn longest_sum(device: &Device) -> usize {
    if client_of(device).is_some_and(|client| is_software(&client)) { 60_000 } else { usize::MAX }
}
