//! What the tests of several crates share: devices, small random data and nets, and plain `f64` arithmetic to compare
//! them with. No part of the product depends on it.

mod devices;
mod exact;
mod paper_model;
mod quadrature;
mod samples;

pub use devices::*;
pub use exact::*;
pub use paper_model::*;
pub use quadrature::*;
pub use samples::*;
