//! What the caller gives, and what it gets back.

use std::path::Path;
use std::sync::Arc;

use nonvac_core::{Dataset, Parameters, Task};
use nonvac_experiment::{Record, Retrain};

use crate::checks::Check;

/// The product's own training, which gives the weights as it would store them.
pub type Trainer<'a> = &'a dyn Fn(&Task, Retrain) -> Result<Parameters, String>;

/// What to verify.
pub struct Request<'a> {
    /// The folder that holds the weights.
    pub run_dir: &'a Path,
    /// The record, which need not have been checked in any way.
    pub record: &'a Record,
    /// The run's data, as it was read now.
    pub data: Arc<Dataset>,
    /// Also retrain the prior, the scout and the twin.
    pub replay: bool,
    /// The seed of the fresh noise. Whoever made the record must not have known it: see [`fresh_seed`].
    pub seed: u64,
    /// With the tuned kernels and with the plain ones, since a record does not say which trained it.
    pub trainers: [Trainer<'a>; 2],
    /// So many normals of the noise that the run's seed gives to `draw`.
    pub draw_normals: &'a dyn Fn(usize) -> Vec<f32>,
    /// Whether `trainers` are the build and device that made the record, so that one must repeat every bit.
    pub same_arithmetic: bool,
    /// Hears of each check as soon as it is made.
    pub progress: &'a dyn Fn(&Check),
    /// Asked now and then. Once it says so, the work ends in [`VerifyError::Stopped`].
    pub stop: &'a (dyn Fn() -> bool + Sync),
}

impl Request<'_> {
    pub(crate) fn go_on(&self) -> Result<(), VerifyError> {
        if (self.stop)() { Err(VerifyError::Stopped) } else { Ok(()) }
    }
}

/// What a verification found. The run is sound if every check passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Findings {
    /// In the order in which they were made.
    pub checks: Vec<Check>,
    /// The data's warnings, found afresh.
    pub warnings: Vec<nonvac_core::Warning>,
}

/// Why a run could not be checked at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VerifyError {
    /// The record names an activation that a user registered.
    #[error("cannot verify the activation {0:?}: the verifier has its own code for gelu, shel, relu and tanh only")]
    UnknownActivation(String),
    /// A file is missing, or the record's settings cannot be used.
    #[error("{0}")]
    BadInput(String),
    /// The caller asked to stop.
    #[error("stopped")]
    Stopped,
}

/// A seed from the operating system's randomness.
pub fn fresh_seed() -> u64 {
    rand::random()
}
