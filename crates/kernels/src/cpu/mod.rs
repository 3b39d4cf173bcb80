//! The CPU kernels, on plain slices.

mod barrier;
pub mod convolution;
mod entries;
pub mod epoch;
pub mod evaluation;
pub mod forward;
mod group;
mod hidden;
mod link;
pub mod loss;
pub mod moment;
mod panel;
mod probe;
mod product;
mod reduce;
mod sparse;
mod tail;
#[cfg(test)]
mod tests;
pub mod tile;
mod trained;
mod units;
pub mod wrong;
