//! The files that hold weights and arrays. They are here because `Parameters` has methods that read them.

pub mod array;
#[cfg(feature = "archives")]
pub mod npy;
#[cfg(feature = "archives")]
pub mod npz;
#[cfg(feature = "archives")]
pub mod unpack;
