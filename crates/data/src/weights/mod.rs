//! A net's weights, and their files.

mod import;
mod naming;
mod paper;
mod parameters;
mod stored;
mod tensors;

pub use naming::Orientation;
pub use paper::Weights;
pub use parameters::{Layer, Parameters};
