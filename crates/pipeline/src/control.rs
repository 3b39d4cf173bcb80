//! How a caller watches and steers a run.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nonvac_bounds::{Kind, Subject};
use nonvac_core::DataError;
use nonvac_experiment::{ExperimentError, ModelConfig, StoreError};

/// Settings that change how a run goes, and never its result.
pub struct Control<'a> {
    /// Threads for training. The other parallel parts use the current rayon pool.
    pub threads: usize,
    /// Ignore stored checkpoints and stages.
    pub force: bool,
    /// The time between checkpoints.
    pub checkpoint_every: Duration,
    /// When this is set, the run saves and returns [`RunError::Interrupted`].
    pub stop: &'a AtomicBool,
    /// Hears what the run is doing.
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Default for Control<'_> {
    fn default() -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        let threads = rayon::current_num_threads();
        Self { threads, force: false, checkpoint_every: Duration::from_secs(30), stop: &NEVER, progress: &|_| {} }
    }
}

impl Control<'_> {
    pub(crate) fn check_stop(&self) -> Result<(), RunError> {
        if self.stop.load(Ordering::Relaxed) { Err(RunError::Interrupted) } else { Ok(()) }
    }
}

/// What a run is doing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// A doubt about the data, or a checkpoint that cannot be used.
    Warning(String),
    /// An epoch of training has ended.
    Training {
        /// Counted from 1.
        epoch: u32,
        /// The loss that the stopping rule looks at.
        loss: f64,
    },
    /// An epoch of the prefix replay has ended.
    Replaying {
        /// Counted from 1.
        epoch: u32,
        /// A guess at the last one.
        expected: u32,
    },
    /// An epoch of the scout or the twin has ended.
    Coupling {
        /// Which of the two.
        net: Subject,
        /// Counted from 1.
        epoch: u32,
        /// The last one.
        epochs: u32,
    },
    /// The pilot of `fit` is trying settings.
    Tuning {
        /// Counted from 1.
        round: u32,
        /// The last one.
        rounds: u32,
    },
    /// A certificate is being measured.
    Certifying(Kind),
}

/// Why a run gave no certificate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The data cannot be used.
    #[error(transparent)]
    Data(#[from] DataError),
    /// The settings cannot be used.
    #[error(transparent)]
    Settings(#[from] ExperimentError),
    /// The settings, the data, the weights and the device do not go together.
    #[error("{0}")]
    Refused(String),
    /// The loss or the weights blew up.
    #[error(
        "{} diverged in epoch {epoch}; try a train.learning_rate below {learning_rate}, or less train.momentum",
        if *net == Subject::Net { "training".to_owned() } else { format!("the {}", net.title()) }
    )]
    Diverged {
        /// The net that was being trained.
        net: Subject,
        /// Counted from 1.
        epoch: u32,
        /// The rate that was too high.
        learning_rate: f64,
    },
    /// A checkpoint or the result could not be read or stored.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The run would not fit in memory.
    #[error(transparent)]
    Memory(#[from] nonvac_resources::TooLarge),
    /// The machine could not carry the run out.
    #[error("{0}")]
    Failed(String),
    /// The caller asked it to stop.
    #[error("interrupted")]
    Interrupted,
}

impl From<nonvac_stochastic::Stopped> for RunError {
    fn from(_: nonvac_stochastic::Stopped) -> Self {
        Self::Interrupted
    }
}

impl RunError {
    pub(crate) fn inapplicable(kind: Kind) -> Self {
        Self::Refused(format!("the {kind} certificate does not apply to this net and data"))
    }

    pub(crate) fn of_model(model: &ModelConfig, problem: &str) -> Self {
        Self::Refused(format!("the model {} cannot be certified: {problem}", model.name))
    }

    pub(crate) fn unregistered(what: &str, name: &str, version: u32) -> Self {
        Self::Refused(format!(
            "this program lacks version {version} of the {what} {name:?}; use the one that registers it"
        ))
    }

    /// Whether the cause is in what the caller gave.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Data(_) | Self::Settings(_) | Self::Refused(_))
    }
}
