//! One run from end to end: data → train → couple → certify → record.
//!
//! A **run** is one combination of an experiment's settings. It trains a net, and whichever **reference** nets its
//! certificates need: the prior from the prefix replay, the scout and the twin. Each of those trainings is a **stage**,
//! which is saved as it goes and shared with any run that needs the same one. Each **kind** of certificate is then
//! measured by a [`Bound`], whose **evidence** goes through that kind's theorem in `nonvac-bounds`.
//!
//! An [`Engine`] does runs on one device, under a caller's [`Control`], and gives an [`Outcome`]. Read in this order:
//!
//! | file | what it has |
//! | --- | --- |
//! | `run.rs` | the whole run |
//! | `stages.rs` | the four trainings |
//! | `exposure.rs` | which rows each reference net has not seen, and what a bound pays for its choice |
//! | `certify.rs`, `bound/` | the loop over the kinds, and how each is measured |
//! | `measure.rs` | the interface of a complexity measure |
//! | `outcome.rs` | the errors and the record |
//!
//! The other files are the engine's other jobs: settings for `fit` (`pilot/`), nets that were trained elsewhere
//! (`claim.rs`, `elsewhere.rs`), stored nets (`predict.rs`, `inspect.rs`, `retrain.rs`), and checks of a device
//! (`agreement.rs`, `arithmetic.rs`).

#![deny(missing_docs)]

mod agreement;
mod arithmetic;
mod beside;
mod bound;
mod certify;
mod checkpoint;
mod claim;
mod classes;
mod control;
mod elsewhere;
mod engine;
mod exposure;
mod extensions;
mod inspect;
mod measure;
mod nets;
mod outcome;
mod pilot;
mod predict;
mod prepared;
mod retrain;
mod run;
mod setup;
mod stages;
mod withhold;

pub use agreement::{Agreement, compare_devices, compare_devices_quickly};
pub use bound::given::{Batch, Given, normals_of};
pub use bound::interface::{AnyBound, Bound};
pub use bound::stochastic::StochasticNet;
pub use claim::Claim;
pub use control::{Control, Progress, RunError};
pub use elsewhere::AwaitingTwin;
pub use engine::{Engine, Kernels};
pub use exposure::{Division, Exposure};
pub use extensions::{Extensions, built_in_activations};
pub use measure::{Measure, TrainedNet};
pub use nonvac_stochastic::Sigmas;
pub use outcome::Outcome;
pub use pilot::Pilot;
