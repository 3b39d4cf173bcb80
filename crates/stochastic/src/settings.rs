//! The settings of a Monte Carlo estimate, and the ways in which it can end without a result.

use std::sync::atomic::AtomicBool;

use nonvac_bounds::Sampling;

/// How the Monte Carlo estimates are made.
#[derive(Clone, Copy, Debug)]
pub struct MonteCarlo<'a> {
    /// The run's seed.
    pub seed: u64,
    /// Passes over the rows.
    pub passes: usize,
    /// How `full` and `coupled` pay for the estimate. `margin` always uses [`Sampling::Kl`].
    pub sampling: Sampling,
    /// For `full` and `coupled`, the grid of σ_U and of σ_V where it is not the paper's.
    pub sigmas: Option<&'a [f64]>,
    /// When this is set, the measurement is abandoned.
    pub stop: &'a AtomicBool,
}

impl MonteCarlo<'_> {
    /// The paper's grid and its Hoeffding bound, with nothing to stop it.
    pub fn new(seed: u64, passes: usize) -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self { seed, passes, sampling: Sampling::Hoeffding, sigmas: None, stop: &NEVER }
    }
}

/// The caller asked for the work to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

/// Why a certificate was not measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoEvidence {
    /// Its theorem does not take this activation, shape or number of classes, or these rows.
    #[error("the theorem does not apply to this net and data")]
    Inapplicable,
    /// The caller asked for the work to end.
    #[error("interrupted")]
    Stopped,
}

impl From<Stopped> for NoEvidence {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}
