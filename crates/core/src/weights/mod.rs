//! A net's weights, and their files.

#[cfg(feature = "archives")]
mod import;
#[cfg(feature = "archives")]
mod naming;
mod paper;
mod parameters;
mod stored;
mod tensors;

#[cfg(feature = "archives")]
pub use naming::Orientation;
pub use paper::Weights;
pub use parameters::{Layer, Parameters};
