//! Why a command did not succeed, and the exit status that says so.

use std::process::ExitCode;

use nonvac_data::DataError;
use nonvac_experiment::{ExperimentError, StoreError};

use crate::terminal;

pub(crate) const INTERRUPTED: u8 = 130;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub(crate) enum Failure {
    /// A run or a check failed.
    Failed(String),
    BadInput(String),
    Interrupted,
}

impl Failure {
    pub fn bad_input(cause: impl ToString) -> Self {
        Self::BadInput(cause.to_string())
    }

    pub fn report(self) -> ExitCode {
        let (status, message) = match self {
            Self::Failed(cause) => (1, format!("error: {cause}")),
            Self::BadInput(cause) => (2, format!("error: {cause}")),
            Self::Interrupted => (INTERRUPTED, "Interrupted. The same command goes on from here.".to_owned()),
        };
        terminal::note(&message);
        ExitCode::from(status)
    }
}

impl From<ExperimentError> for Failure {
    fn from(error: ExperimentError) -> Self {
        Self::bad_input(error)
    }
}

impl From<DataError> for Failure {
    fn from(error: DataError) -> Self {
        Self::bad_input(error)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.to_string())
    }
}
