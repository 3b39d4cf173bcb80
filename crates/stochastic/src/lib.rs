//! Measures the certificates that sample: the losses of stochastic nets on seeded noise, and their divergences.
//!
//! No weight matrix is ever drawn. Given the hidden vector h, the output is V·h + σ_V‖h‖·ε, and each row and pass
//! has fresh noise. A cell of the grid is chosen on one stream and then measured on another.

#![deny(missing_docs)]

mod errors;
mod gaps;
mod leads;
mod margin;
mod paper;
mod ramp;
mod ramp_block;
mod sampler;
mod shape;
mod weights;

pub use errors::stochastic_error;
pub use gaps::ratio;
pub use margin::margin;
pub use paper::{coupled, every_cell, full};
pub use ramp::Ramp;
pub use sampler::Sampler;
pub use shape::Shape;
