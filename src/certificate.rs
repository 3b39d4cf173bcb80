//! Certificates, the evidence that they follow from, and the bare bounds behind them.

pub use nonvac_bounds::*;
