//! A net's weights on the host, and their files.
//!
//! [`Parameters`] are the layers of a built-in net, which the kernels and the theorems compute with. [`NamedWeights`]
//! are the content of a weights file, for any model. `Parameters::named` and `Parameters::of_named` convert.

mod convolutional;
#[cfg(feature = "archives")]
mod import;
mod named;
#[cfg(feature = "archives")]
mod naming;
mod parameters;
mod stored;
mod tensors;

pub use named::{NamedTensor, NamedWeights};
#[cfg(feature = "archives")]
pub use naming::Orientation;
pub use parameters::{Layer, Parameters};
