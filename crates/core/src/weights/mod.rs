//! A net's weights, and their files.

mod convolutional;
#[cfg(feature = "archives")]
mod import;
mod named;
#[cfg(feature = "archives")]
mod naming;
mod paper;
mod parameters;
mod stored;
mod tensors;

pub use named::{NamedTensor, NamedWeights};
#[cfg(feature = "archives")]
pub use naming::Orientation;
pub use paper::Weights;
pub use parameters::{Layer, Parameters};
