//! How a caller watches and steers a run.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nonvac_bounds::Kind;
use nonvac_data::DataError;
use nonvac_experiment::StoreError;

/// Settings that change how a run goes, and never its result.
pub struct Control<'a> {
    /// Threads for SGD. The other parallel parts use the current rayon pool.
    pub threads: usize,
    /// Ignore stored checkpoints and stages.
    pub force: bool,
    pub checkpoint_every: Duration,
    /// When this is set, the run saves and returns [`RunError::Interrupted`].
    pub stop: &'a AtomicBool,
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

#[derive(Clone, Debug)]
pub enum Progress {
    Warning(String),
    Training { epoch: u32, loss: f64 },
    Replaying { epoch: u32, expected: u32 },
    Certifying(Kind),
}

/// Why a run gave no certificate.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The settings, the data or the weights cannot be used.
    #[error("{0}")]
    BadInput(String),
    /// Training diverged, or the result could not be stored.
    #[error("{0}")]
    Failed(String),
    /// The caller asked it to stop.
    #[error("interrupted")]
    Interrupted,
}

impl From<DataError> for RunError {
    fn from(error: DataError) -> Self {
        Self::BadInput(error.to_string())
    }
}

impl From<StoreError> for RunError {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.to_string())
    }
}
