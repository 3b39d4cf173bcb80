//! Small nets and data.

use std::sync::Arc;

use nonvac::data::Dataset;
use nonvac::device::Backend;
use nonvac::error::Error;
use nonvac::monitor::Monitor;
use nonvac::run::{FinishedRun, Runner};
use nonvac::settings::Settings;
pub use nonvac_testing::*;

/// One run on rows in memory.
pub fn run_on(settings: &Settings, data: impl Into<Arc<Dataset>>) -> Result<FinishedRun, Error> {
    Runner::new(Some(Backend::Flex))?.run(&settings.clone().data(data), &Monitor::new())
}
