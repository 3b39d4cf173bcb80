//! One run from end to end: data → train → couple → certify → record.

#![deny(missing_docs)]

mod arithmetic;
mod certifier;
mod claim;
mod control;
mod couple;
mod engine;
mod outcome;
mod pilot;
mod predict;
mod prepared;
mod retrain;
mod run;
mod setup;
mod stage;

pub use claim::Claim;
pub use control::{Control, Progress, RunError};
pub use engine::{Engine, Kernels, activations};
pub use outcome::Outcome;
pub use pilot::Pilot;
pub use retrain::Retrain;
