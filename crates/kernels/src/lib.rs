//! Tuned kernels, entered as Burn backend extensions, and the seeded noise that every backend shares.
//!
//! The CPU kernels pick their instruction set at run time. Each output element is summed in one fixed order, so
//! neither the instruction set nor the thread count changes a bit. Their plain tensor twins are in `nonvac-net`.

mod cpu;
#[cfg(feature = "wgpu")]
mod gpu;
mod layer;
pub mod math;
pub mod noise;
pub mod ops;
mod simd;

pub use cpu::tile::Tile;
pub use layer::{Hidden, Layer, Step, VectorUnit};
pub use simd::{LANES, Lanes, vectorised};
