//! One run from end to end: data → train → replay → certify → record.

mod activations;
mod certifier;
mod control;
mod engine;
mod external;
mod outcome;
mod prepared;
mod retrain;
mod run;
mod stage;

pub use activations::activations;
pub use control::{Control, Progress, RunError};
pub use engine::{Engine, Kernels};
pub use external::Claim;
pub use outcome::Outcome;
pub use retrain::Retrain;
