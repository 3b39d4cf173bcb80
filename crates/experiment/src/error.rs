//! What can go wrong with an experiment file or a run folder.

use std::io;
use std::path::{Path, PathBuf};

use nonvac_core::DataError;

/// Bad input: an experiment that cannot be read or planned.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExperimentError {
    /// A setting is wrong.
    #[error("{place}: {problem}")]
    Invalid {
        /// A file and line, or the `--set` argument.
        place: String,
        /// The cause, with the bad value.
        problem: String,
    },
    /// The data could not be read.
    #[error(transparent)]
    Data(#[from] DataError),
}

impl ExperimentError {
    pub(crate) fn at(place: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Invalid { place: place.into(), problem: problem.into() }
    }
}

/// A file of a run folder, or a results file, that cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The operating system refused.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The content is damaged, or of a newer format.
    #[error("{place}: {problem}")]
    Unusable {
        /// The file, with the line where it has many records.
        place: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The experiment's `results` names something else than a results file.
    #[error("{} is not a results file, since it holds no record; give `results` another name", path.display())]
    NotResults {
        /// The file, which is left alone.
        path: PathBuf,
    },
}

impl StoreError {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}
