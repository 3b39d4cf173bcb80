//! Tuned kernels, and the seeded noise that every backend shares.
//!
//! The CPU kernels pick their instruction set at run time. Each output element is summed in one fixed order, so
//! neither the instruction set nor the thread count changes a bit. The GPU kernels need the feature `wgpu`. The plain
//! tensor twins of both are in `nonvac-net` and `nonvac-stochastic`.
//!
//! A **tile** ([`Tile`]) is some rows that are packed for the CPU's products, and a **panel** is some hidden units that one
//! thread owns. A **lane** is one place in a vector. The main entries are [`Epoch`] for training, [`Forward`] and
//! [`Convolved`] for scores, [`Passes`] for the stochastic nets, [`offload::GpuKernels`] for all that on a GPU, and
//! [`noise::Noise`].
//!
//! CI does not test NEON. That takes Rust's standard library for aarch64, and Debian's `qemu-user` and
//! `gcc-aarch64-linux-gnu`:
//!
//! ```sh
//! export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
//! export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu'
//! cargo test --target aarch64-unknown-linux-gnu -p nonvac-kernels --lib \
//!     --config profile.dev.package.nonvac-kernels.opt-level=3
//! ```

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
