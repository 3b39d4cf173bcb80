//! A complexity measure of your own, for [`Runner::measure`](crate::run::Runner::measure).

pub use nonvac_experiment::{BUILT_IN_MEASURES, MeasureName};
pub use nonvac_pipeline::{Measure, TrainedNet};
