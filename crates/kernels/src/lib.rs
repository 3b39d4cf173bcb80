//! Tuned kernels, and the seeded noise that every backend shares.
//!
//! The CPU kernels pick their instruction set at run time. Each output element is summed in one fixed order, so
//! neither the instruction set nor the thread count changes a bit. The GPU kernels need the feature `wgpu`. The plain
//! tensor twins of both are in `nonvac-net`.

#![deny(missing_docs)]

mod cpu;
mod fault;
#[cfg(feature = "wgpu")]
mod gpu;
pub mod math;
pub mod noise;
pub mod offload;
pub mod ops;
mod request;
mod simd;

pub use cpu::convolution::Convolved;
pub use cpu::epoch::Epoch;
pub use cpu::evaluation::Block;
pub use cpu::forward::{Forward, Scored};
pub use cpu::loss::cross_entropy;
pub use cpu::tile::{Packing, Tile};
pub use cpu::wrong::NoisyLeads;
pub use fault::DeviceFault;
pub use request::{Formula, Hidden, LEAST_SUM, Move, Passes, SliceUpdate, Step, Update, VectorNoise, VectorUnit};
pub use simd::{LANES, Lanes, vectorised};
