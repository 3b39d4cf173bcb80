//! One run from end to end: data → train → couple → certify → record.

#![deny(missing_docs)]

mod agreement;
mod arithmetic;
mod beside;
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

pub use agreement::{Agreement, compare_devices};
pub use claim::Claim;
pub use control::{Control, Progress, RunError};
pub use engine::{Engine, Kernels, activations};
pub use outcome::Outcome;
pub use pilot::Pilot;
