//! Saving a loop over epochs, and going on with it.

use nonvac_core::Parameters;
use nonvac_net::{Learner, Training, TrainingLog};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The state of a loop over epochs.
pub trait Resumable: Sized {
    /// The part of it that is not weights.
    type Log: Serialize + DeserializeOwned;

    /// That part.
    fn log(&self) -> &Self::Log;

    /// The result first, and then what only an unfinished loop needs.
    fn saved(&self) -> Vec<Parameters>;

    /// This loop at a later point, from what it saved there. `None` if that does not fit it.
    fn resumed(&self, log: Self::Log, saved: Vec<Parameters>) -> Option<Self>;
}

impl Resumable for Training {
    type Log = TrainingLog;

    fn log(&self) -> &TrainingLog {
        &self.log
    }

    fn saved(&self) -> Vec<Parameters> {
        self.learner.versions()
    }

    fn resumed(&self, log: TrainingLog, saved: Vec<Parameters>) -> Option<Self> {
        Some(Self { learner: Learner::resume(self.learner.net(), saved, log.epochs)?, log })
    }
}
