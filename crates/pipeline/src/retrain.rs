//! One candidate prior made again from nothing, for a verifier to compare with a stored one.

use nonvac_data::{Parameters, Task};
use nonvac_experiment::{Config, Provenance};
use nonvac_net::{Rule, Sgd};

use crate::control::RunError;
use crate::engine::Engine;
use crate::prepared::Prepared;

/// Which net to train again.
#[derive(Clone, Copy, Debug)]
pub enum Retrain<'a> {
    /// The seed's initialisation.
    Init,
    /// A candidate prior.
    Prefix {
        /// Its epochs on the prefix.
        epochs: u32,
    },
    /// A scout or a twin.
    Weighted {
        /// One for each training row.
        weights: &'a [f32],
        /// T.
        epochs: u32,
    },
}

impl Engine {
    /// Whether a record of this provenance came from the same build, backend and device.
    pub fn made(&self, provenance: &Provenance) -> bool {
        self.provenance(&provenance.data_hash) == *provenance
    }

    /// Trains a net of the run again, from nothing.
    pub fn retrain(&self, config: &Config, task: &Task, what: Retrain) -> Result<Parameters, RunError> {
        let epochs = match what {
            Retrain::Init => 0,
            Retrain::Prefix { epochs } => epochs,
            Retrain::Weighted { .. } => return Err(RunError::Refused("this run has no scout".into())),
        };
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
        Ok(sgd.net().weights().into())
    }
}
