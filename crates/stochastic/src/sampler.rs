//! The settings of a Monte Carlo estimate.

use std::sync::atomic::AtomicBool;

use nonvac_bounds::Sampling;

/// How the Monte Carlo estimates are made.
#[derive(Clone, Copy, Debug)]
pub struct Sampler<'a> {
    /// The run's seed.
    pub seed: u64,
    /// Passes over the rows.
    pub passes: usize,
    /// For `full` and `coupled`. The margin certificate always uses [`Sampling::Kl`].
    pub sampling: Sampling,
    /// For `full` and `coupled`, the grid of σ_U and of σ_V where it is not the paper's.
    pub sigmas: Option<&'a [f64]>,
    /// When this is set, the measurement is abandoned.
    pub stop: &'a AtomicBool,
}
