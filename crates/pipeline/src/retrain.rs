//! One candidate prior made again from nothing, for a verifier to compare with a stored one.

use nonvac_data::{Task, Weights};
use nonvac_experiment::{Config, Provenance};
use nonvac_net::{Rule, Sgd};

use crate::control::RunError;
use crate::engine::Engine;
use crate::prepared::Prepared;

impl Engine {
    /// Whether a record of this provenance came from the same build, backend and device.
    pub fn made(&self, provenance: &Provenance) -> bool {
        self.provenance(&provenance.data_hash) == *provenance
    }

    /// The net after `epochs` epochs on the prefix. After none, it is the seed's initialisation.
    pub fn train_on_prefix(&self, config: &Config, task: &Task, epochs: u32) -> Result<Weights, RunError> {
        let (train, threads) = (&config.train, rayon::current_num_threads());
        let sizes = [config.model.width, task.train().inputs().features(), task.outputs()];
        let (architecture, placement) = self.place(&config.model, sizes)?;
        let mut sgd = Sgd::new(&architecture.initialise(sizes, train.seed, placement.device()));
        if epochs > 0 {
            let prefix = Prepared::new(task, train.batch_size.max(1), &placement).train.prefix(&task.prefix());
            for _ in 0..epochs {
                sgd.epoch(&prefix, Rule { learning_rate: train.learning_rate, momentum: train.momentum, threads });
            }
        }
        Ok(sgd.net().weights())
    }
}
