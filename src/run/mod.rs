//! One run: training, fitting or certifying a net, storing it, and predicting with it.

mod elsewhere;
mod finished;
mod imported;
mod inspect;
mod predict;
mod runner;
mod single;

pub use nonvac_experiment::{ClassErrors, Confusion, Curves, Files, Provenance, Record, Run, SplitFile};
pub use nonvac_pipeline::Claim;

#[doc(hidden)]
pub use self::elsewhere::TwinPlan;
pub use self::finished::FinishedRun;
pub use self::imported::ClaimFiles;
pub use self::inspect::{GridCell, TrainingRows};
pub use self::runner::Runner;
pub(crate) use self::runner::without_panic;
