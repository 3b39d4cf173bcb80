//! Why a call gave no result.

use std::path::PathBuf;

use nonvac_bounds::Subject;
use nonvac_data::DataError;
pub use nonvac_experiment::{ExperimentError, StoreError};
pub use nonvac_kernels::DeviceFault;
pub use nonvac_pipeline::RunError;
pub use nonvac_resources::TooLarge;
pub use nonvac_slurm::SlurmError;
pub use nonvac_verify::VerifyError;

use crate::device::DeviceError;

/// What this crate's calls return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call gave no result. Its message is the one that the command line prints.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings cannot be used.
    #[error(transparent)]
    Settings(#[from] ExperimentError),
    /// The data or the weights cannot be used.
    #[error(transparent)]
    Data(#[from] DataError),
    /// The backend cannot be used.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The GPU failed in the middle of a computation.
    #[error(transparent)]
    DeviceFault(DeviceFault),
    /// A stored run is missing or damaged, or a folder of runs or a results file cannot be used.
    #[error(transparent)]
    Unusable(StoreError),
    /// A result could not be written.
    #[error(transparent)]
    Write(StoreError),
    /// A run was refused, or it failed.
    #[error(transparent)]
    Run(RunError),
    /// A run would not fit in memory.
    #[error(transparent)]
    Memory(#[from] TooLarge),
    /// A run could not be checked at all.
    #[error(transparent)]
    Verify(#[from] VerifyError),
    /// A sweep could not be submitted.
    #[error(transparent)]
    Slurm(#[from] SlurmError),
    /// A call that does one run was given lists of values for these keys.
    #[error("{} must have one value here, not a list", .0.join(", "))]
    SeveralRuns(Vec<String>),
    /// This key reads a file, and the data is in memory.
    #[error("{0} is for files, and here the data is given in memory")]
    KeyForFiles(&'static str),
    /// The folder of runs is something else.
    #[error("--out {} is not a folder", .0.display())]
    NotAFolder(PathBuf),
    /// There is nowhere to export to.
    #[error("the experiment names no results file; start it with a line `results = \"results.jsonl\"`")]
    NoResultsFile,
    /// The run did not train this net.
    #[error(
        "this run has no {}; it has {}",
        wanted.name(),
        present.iter().map(|net| net.name()).collect::<Vec<_>>().join(", ")
    )]
    NoSuchNet {
        /// The net that was asked for.
        wanted: Subject,
        /// Those that the run has.
        present: Vec<Subject>,
    },
    /// A stored run's data is not where its record says.
    #[error(
        "{0}. If the data has moved, give --data, --test or --unlabelled. For rows that were in memory, give their \
         file as --data, with --label and any --drop"
    )]
    DataMoved(DataError),
    /// The system refused, for this reason.
    #[error("cannot start threads ({0}); lower --jobs or --threads")]
    Threads(String),
    /// A panic, with its message.
    #[error("internal error, which is a bug in nonvac: {0}")]
    Bug(String),
    /// The caller asked it to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// Whether the cause is in what the caller gave.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Run(error) => error.is_bad_input(),
            Self::Slurm(error) => matches!(error, SlurmError::Path(_) | SlurmError::Option(_) | SlurmError::Plan(_)),
            Self::Write(_) | Self::Memory(_) | Self::Threads(_) | Self::Bug(_) | Self::Interrupted => false,
            Self::DeviceFault(_) => false,
            _ => true,
        }
    }
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Interrupted => Self::Interrupted,
            RunError::Data(error) => Self::Data(error),
            RunError::Settings(error) => Self::Settings(error),
            RunError::Store(error) => Self::Write(error),
            RunError::Memory(error) => Self::Memory(error),
            other => Self::Run(other),
        }
    }
}
