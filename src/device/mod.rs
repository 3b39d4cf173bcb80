//! Where to compute.

mod adapter;
mod assignment;
mod backend;
mod choice;
mod error;
#[cfg(feature = "bare-wgpu")]
mod graphics;
mod open;

pub use nonvac_pipeline::Kernels;

pub use self::adapter::{Adapter, AdapterKind};
pub use self::backend::Backend;
pub use self::error::DeviceError;
