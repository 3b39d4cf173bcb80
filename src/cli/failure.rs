//! Why a command did not succeed, and the exit status that says so.

use crate::error::Error;

pub(super) const FAILED: u8 = 1;
pub(super) const BAD_INPUT: u8 = 2;
pub(super) const INTERRUPTED: u8 = 130;

pub(super) type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub(super) enum Failure {
    /// A run or a check failed.
    Failed(String),
    BadInput(String),
    Interrupted,
}

impl Failure {
    pub fn bad_input(cause: impl ToString) -> Self {
        Self::BadInput(cause.to_string())
    }

    pub fn status_and_message(self) -> (u8, String) {
        match self {
            Self::Failed(cause) => (FAILED, format!("error: {cause}")),
            Self::BadInput(cause) => (BAD_INPUT, format!("error: {cause}")),
            Self::Interrupted => (INTERRUPTED, "Interrupted. The same command goes on from here.".to_owned()),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted => Self::Interrupted,
            _ if error.is_bad_input() => Self::bad_input(error),
            _ => Self::Failed(error.to_string()),
        }
    }
}
