//! A net's weights, and their files.

mod paper;
mod parameters;
mod stored;
mod tensors;

pub use paper::Weights;
pub use parameters::{Layer, Parameters};
