//! Measures the evidence of the `tangent` certificate, in `f64` and with no sampling.
//!
//! A net's lead on a row is at least a function that is linear in a lifted copy of its distance from its twin. Gaussian
//! noise on that copy gives the loss a closed form. `docs/proofs.md` has the theorem, whose symbols are used here.
//!
//! Every sum has a fixed order, so no result depends on the number of threads.

#![deny(missing_docs)]

mod activation;
mod algebra;
pub mod convolution;
mod distance;
mod evidence;
mod geometry;
mod lifted;
mod line;
mod linear;
mod net;
mod rounding;
mod search;
mod shape;
mod survey;
#[cfg(test)]
mod tests;

pub use evidence::{choose_threshold, kl_by_layer, measure};
pub use net::Model;
