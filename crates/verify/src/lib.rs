//! Recomputes a stored run's certificates from its weights and its data, in plain `f64` and on fresh noise.
//!
//! It follows the theorems' statements, and shares no kernel, activation or random number generator with the code that
//! made the record. It does share the data readers and the closed formulae of `nonvac-bounds`. The checks and their
//! tolerances are in `docs/verify.md`.

mod activation;
mod certificate;
mod checks;
mod counts;
mod margin;
mod net;
mod paper;
mod replay;
mod run;
mod sampling;

use std::path::Path;
use std::sync::Arc;

use nonvac_data::{Dataset, Task, Weights};
use nonvac_experiment::Record;

pub use checks::{Check, Verdict};
pub use run::verify;

/// The product's own net after so many epochs on the prefix. After none, it is the seed's initialisation.
pub type Trainer<'a> = &'a dyn Fn(&Task, u32) -> Result<Weights, String>;

/// What to verify.
pub struct Request<'a> {
    /// The folder that holds the weights.
    pub run_dir: &'a Path,
    pub record: &'a Record,
    pub data: Arc<Dataset>,
    /// Also retrain the prior from the prefix.
    pub replay: bool,
    /// The seed of the fresh noise. Whoever made the record must not have known it: see [`fresh_seed`].
    pub seed: u64,
    /// With the tuned kernels and with the plain ones, since a record does not say which trained it.
    pub trainers: [Trainer<'a>; 2],
    /// Whether `trainers` are the build and device that made the record, so that one must repeat every bit.
    pub same_arithmetic: bool,
    /// Hears of each check as soon as it is made.
    pub progress: &'a dyn Fn(&Check),
}

/// Why a run could not be checked at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VerifyError {
    #[error("cannot verify the activation {0:?}: the verifier has its own code for gelu and shel only")]
    UnknownActivation(String),
    /// A file is missing, or the record's settings cannot be used.
    #[error("{0}")]
    BadInput(String),
}

/// A seed from the operating system's randomness.
pub fn fresh_seed() -> u64 {
    rand::random()
}
