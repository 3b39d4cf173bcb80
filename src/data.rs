//! Data sets, rows to label, and the weights of a net.

pub use nonvac_data::*;
