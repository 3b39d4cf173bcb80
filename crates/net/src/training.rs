//! The main run: training until the loss is under its target.

use nonvac_core::Rows;
use serde::{Deserialize, Serialize};

use crate::curve::Curve;
use crate::init::Init;
use crate::learner::Learner;
use crate::model::Trainable;
use crate::module::Net;
use crate::recipe::Recipe;
use crate::rows::loaded::Loaded;
use crate::sketch::Sketches;

/// A net this far from its start, in squared distance, has diverged.
const DIVERGED_DISTANCE: f32 = 1e8;

/// So has a net this far away that does no better than guessing, as when one huge step kills every GELU unit.
const LOST_DISTANCE: f32 = 1e4;

/// When training ends.
#[derive(Clone, Copy, Debug)]
pub struct Stopping {
    /// It ends under this loss.
    pub loss: f64,
    /// Judge by the loss over all rows after an epoch, not by the last batch's before its update.
    pub on_train_set: bool,
    /// It ends here in any case.
    pub max_epochs: u32,
}

/// The loss or the weights blew up in this epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("training diverged in epoch {epoch}")]
pub struct Diverged {
    /// Counted from 1.
    pub epoch: u32,
}

/// The part of a [`Training`] that is not tensors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrainingLog {
    /// Epochs done.
    pub epochs: u32,
    /// Whether the loss is under its target.
    pub converged: bool,
    /// The loss by epoch.
    pub losses: Curve,
    /// The weights by epoch, if the recipe asks.
    #[serde(default, skip_serializing_if = "Sketches::is_empty")]
    pub sketches: Sketches,
}

/// The whole state of the main run between two epochs.
#[derive(Clone, Debug)]
pub struct Training<N = Net> {
    /// The net and the optimiser's state.
    pub learner: Learner<N>,
    /// Its course so far.
    pub log: TrainingLog,
    /// Where it started.
    pub init: Init<N>,
}

impl<N: Trainable> Training<N> {
    /// Before the first epoch.
    pub fn new(init: &Init<N>) -> Self {
        Self { learner: Learner::new(init.net()), log: TrainingLog::default(), init: init.clone() }
    }

    /// The net as it is now.
    pub fn net(&self) -> &N {
        self.learner.net()
    }

    /// Whether no epoch is left.
    pub fn is_finished(&self, stopping: Stopping) -> bool {
        self.log.converged || self.log.epochs >= stopping.max_epochs
    }

    /// Runs one epoch, and returns the loss that the stopping rule looks at.
    pub fn advance(&mut self, data: &Loaded<Rows>, recipe: &Recipe, stopping: Stopping) -> Result<f32, Diverged> {
        let (last_batch_loss, moved) = self.learner.epoch_and_distance(data, recipe, self.init.net());
        let loss = if stopping.on_train_set { self.net().mean_loss(data) } else { last_batch_loss };
        self.log.epochs += 1;
        if !self.is_sound(loss, moved, data) {
            return Err(Diverged { epoch: self.log.epochs });
        }

        // A target of 0 is never met, even by rounding, so that the epochs are then fixed in advance.
        self.log.converged = f64::from(loss.max(0.0)) < stopping.loss;
        self.log.losses.push(self.log.epochs, loss);
        if recipe.is_sketched {
            self.log.sketches.push(self.learner.net());
        }
        Ok(loss)
    }

    /// Whether a net with this loss, at the squared distance `moved` from its start, has not diverged.
    fn is_sound(&self, loss: f32, moved: f32, data: &Loaded<Rows>) -> bool {
        let loss_of_guessing = 0.999 * (self.net().classes() as f32).ln();
        let is_lost = moved > LOST_DISTANCE && loss > loss_of_guessing && self.net().mean_loss(data) > loss_of_guessing;
        loss.is_finite() && moved < DIVERGED_DISTANCE && !is_lost
    }
}
