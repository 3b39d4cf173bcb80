//! The interface of a bound, and the built-in bounds behind it.

pub mod built_in;
mod counting;
pub mod given;
pub mod interface;
pub mod paper;
pub mod stochastic;
pub mod tangent;
