//! The files that hold arrays, whether those are rows or weights.

pub mod array;
pub mod bundle;
pub mod npy;
pub mod npz;
