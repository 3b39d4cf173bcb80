//! The weights of nets that were trained elsewhere.

mod convolutional;
mod import;
mod naming;
mod tensors;

pub use self::convolutional::import_convolutional;
pub use self::import::import_weights;
pub use self::naming::Orientation;
