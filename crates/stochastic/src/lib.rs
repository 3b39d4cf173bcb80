//! Measures what each certificate needs: the losses of the stochastic nets on seeded noise, distances and counts.
//!
//! No weight matrix is ever drawn. Given the hidden vector h, the output is V·h + σ_V‖h‖·ε, and each row and pass
//! has fresh noise. A cell of the grid is chosen on one stream and then measured on another.

mod counting;
mod leads;
mod margin;
mod paper;
mod ramp;
mod shape;
mod weights;

use nonvac_bounds::Sampling;

pub use counting::{Predictions, disagreement, holdout};
pub use margin::margin;
pub use paper::{coupled, full, stochastic_error};
pub use ramp::{Ramp, ratio};
pub use shape::Shape;

/// How the Monte Carlo estimates are made.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    pub seed: u64,
    pub passes: usize,
    /// For `full` and `coupled`. The margin certificate always uses [`Sampling::Kl`].
    pub sampling: Sampling,
}
