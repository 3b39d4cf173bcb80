//! One run from end to end: data → train → replay → certify → record.

mod activations;
mod certifier;
mod control;
mod engine;
mod external;
mod prepared;
mod retrain;
mod run;
mod stage;

pub use activations::activation_names;
pub use control::{Control, Progress, RunError};
pub use engine::{Engine, Kernels};
pub use external::{Certified, Claim, PRIOR_IS_INDEPENDENT};
pub use run::Outcome;
