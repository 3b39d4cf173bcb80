//! The CPU kernels, on plain slices.

mod barrier;
pub mod epoch;
pub mod loss;
pub mod moment;
pub mod outputs;
mod panel;
mod product;
#[cfg(test)]
mod tests;
pub mod tile;
mod units;

/// The sizes of a net: U is `width` × `features`, and V is `outputs` × `width`.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub width: usize,
    pub features: usize,
    pub outputs: usize,
}
