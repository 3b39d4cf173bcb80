//! One run from end to end: data → train → couple → certify → record.

#![deny(missing_docs)]

mod agreement;
mod arithmetic;
mod beside;
mod bound;
mod certifier;
mod claim;
mod classes;
mod control;
mod couple;
mod elsewhere;
mod engine;
mod extensions;
mod inspect;
mod outcome;
mod pilot;
mod predict;
mod prepared;
mod retrain;
mod run;
mod setup;
mod stage;
mod withhold;

pub use agreement::{Agreement, compare_devices, compare_devices_quickly};
pub use bound::{AnyBound, Bound, Given, normals_of};
pub use claim::Claim;
pub use control::{Control, Progress, RunError};
pub use elsewhere::AwaitingTwin;
pub use engine::{Engine, Kernels};
pub use extensions::{Extensions, built_in_activations};
pub use outcome::Outcome;
pub use pilot::Pilot;
