//! A net's weights on the host, and the safetensors files in which a run stores them.
//!
//! [`Parameters`] are the layers of a built-in net, which the kernels and the theorems compute with. [`NamedWeights`]
//! are the content of a weights file, for any model. `Parameters::named` and `Parameters::of_named` convert.

mod convolutional;
mod named;
mod parameters;
mod stored;

pub use named::{NamedTensor, NamedWeights};
pub use parameters::{Layer, Parameters};
