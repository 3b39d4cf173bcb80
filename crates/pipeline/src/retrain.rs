//! A run's nets made again from nothing, for a verifier to compare with the stored ones.

use nonvac_core::{Parameters, Task};
use nonvac_experiment::{Config, Retrain};
use nonvac_net::{Learner, Loaded, Net, PackedTask, Recipe, Trainable};

use crate::control::RunError;
use crate::engine::Engine;
use crate::setup::recipe;

/// `init` after so many epochs on `rows`.
fn trained<Part>(init: &Net, rows: &Loaded<Part>, recipe: &Recipe, epochs: u32) -> Net {
    let mut learner = Learner::new(init);
    for _ in 0..epochs {
        learner.epoch(rows, recipe);
    }
    learner.net().as_stored()
}

impl Engine {
    /// Trains a net of the run again, and gives it as it is stored.
    pub fn retrain(&self, config: &Config, task: &Task, what: Retrain) -> Result<Parameters, RunError> {
        let (init, placement) = self.initialise(config, task)?;
        let recipe = recipe(&config.train, rayon::current_num_threads());
        let packed = || PackedTask::new(task, config.train.batch_size, &placement);
        let net = match what {
            Retrain::Init => init.net().as_stored(),
            Retrain::Prefix { epochs } => trained(init.net(), &packed().prefix(), &recipe, epochs),
            Retrain::Weighted { weights, epochs } => trained(init.net(), &packed().weighted(weights), &recipe, epochs),
        };
        Ok(net.parameters())
    }
}
