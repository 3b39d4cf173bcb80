//! The main run: SGD until the loss is under its target.

use burn::tensor::Tensor;
use nonvac_data::Rows;
use serde::{Deserialize, Serialize};

use crate::batches::Loaded;
use crate::curve::Curve;
use crate::module::{Net, to_host};
use crate::sgd::{Rule, Sgd};

/// A net this far from its start, in squared distance, has diverged.
const DIVERGED_DISTANCE: f32 = 1e8;

/// So has a net this far away that does no better than guessing, as when one huge step kills every GELU unit.
const LOST_DISTANCE: f32 = 1e4;

#[derive(Clone, Copy, Debug)]
pub struct Stopping {
    pub loss: f64,
    /// Judge by the loss over all rows after an epoch, not by the last batch's before its update.
    pub on_train_set: bool,
    pub max_epochs: u32,
}

/// The loss or the weights blew up in this epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Diverged {
    pub epoch: u32,
}

/// The part of a [`Training`] that is not tensors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrainingLog {
    pub epochs: u32,
    pub converged: bool,
    pub losses: Curve,
}

/// The whole state of the main run between two epochs.
#[derive(Clone, Debug)]
pub struct Training {
    pub sgd: Sgd,
    pub log: TrainingLog,
}

impl Training {
    pub fn new(init: &Net) -> Self {
        Self { sgd: Sgd::new(init), log: TrainingLog::default() }
    }

    pub fn is_finished(&self, stopping: Stopping) -> bool {
        self.log.converged || self.log.epochs >= stopping.max_epochs
    }

    /// Runs one epoch, with one read-back, and returns the loss that the stopping rule looks at.
    pub fn advance(
        &mut self,
        data: &Loaded<Rows>,
        init: &Net,
        rule: Rule,
        stopping: Stopping,
    ) -> Result<f32, Diverged> {
        let last_batch = self.sgd.epoch(data, rule);
        let net = self.sgd.net();
        let loss = if stopping.on_train_set { net.mean_loss(data) } else { last_batch };
        let summary = to_host(Tensor::cat(vec![loss, net.distance(init, data.batches().placement().is_tuned())], 0));
        let (loss, moved) = (summary[0], summary[1]);
        let guessing = 0.999 * (net.outputs().max(2) as f32).ln();
        let lost = moved > LOST_DISTANCE && loss > guessing && to_host(net.mean_loss(data))[0] > guessing;
        self.log.epochs += 1;
        if loss.is_finite() && moved < DIVERGED_DISTANCE && !lost {
            self.log.converged = f64::from(loss) < stopping.loss;
            self.log.losses.push(self.log.epochs, loss);
            Ok(loss)
        } else {
            Err(Diverged { epoch: self.log.epochs })
        }
    }
}
