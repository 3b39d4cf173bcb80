//! Saving a loop over epochs, and going on with it.

use nonvac_core::NamedWeights;
use nonvac_net::{Learner, Trainable, Training, TrainingLog};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The state of a loop over epochs.
pub trait Resumable: Sized {
    /// The part of it that is not weights.
    type Log: Serialize + DeserializeOwned;

    /// That part.
    fn log(&self) -> &Self::Log;

    /// The result first, and then what only an unfinished loop needs.
    fn saved(&self) -> Vec<NamedWeights>;

    /// This loop at a later point, from what it saved there. `None` if that does not fit it.
    fn resumed(&self, log: Self::Log, saved: Vec<NamedWeights>) -> Option<Self>;
}

impl<N: Trainable> Resumable for Training<N> {
    type Log = TrainingLog;

    fn log(&self) -> &TrainingLog {
        &self.log
    }

    fn saved(&self) -> Vec<NamedWeights> {
        self.learner.weights_and_state()
    }

    fn resumed(&self, log: TrainingLog, saved: Vec<NamedWeights>) -> Option<Self> {
        let learner = Learner::resume(self.net(), saved, log.epochs)?;
        Some(Self { learner, log, init: self.init.clone() })
    }
}
