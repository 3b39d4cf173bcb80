//! From settings to the things that training takes.

use std::sync::Arc;

use nonvac_core::{Dataset, Task};
use nonvac_experiment::{self as experiment, Config, Experiment, OptimiserName, Run, Schedule, TrainConfig};
use nonvac_net::{Adam, Architecture, Init, Momentum, Placement, Recipe, Sizes};

use crate::control::RunError;
use crate::engine::Engine;

/// The one run that `experiment` plans on `data`.
pub fn only_run(experiment: &Experiment, data: &Dataset) -> Result<Run, RunError> {
    let plan = experiment.plan(|_| Ok(data.facts()))?;
    match plan.runs() {
        [run] => Ok(run.clone()),
        _ => Err(RunError::Refused(format!("{} must have one value here, not a list", plan.axes().join(", ")))),
    }
}

pub fn recipe(train: &TrainConfig, threads: usize) -> Recipe {
    Recipe {
        optimiser: match train.optimiser {
            OptimiserName::Sgd => Arc::new(Momentum(train.momentum)),
            OptimiserName::Adam => Arc::new(Adam),
        },
        learning_rate: train.learning_rate,
        weight_decay: train.weight_decay,
        falls_over: (train.schedule == Schedule::Linear).then_some(train.max_epochs),
        reshuffle: train.reshuffle.then_some(train.seed),
        threads,
    }
}

impl Engine {
    /// The seed's initialisation, and where the rows go.
    pub(crate) fn initialise(&self, config: &Config, task: &Task) -> Result<(Init, Placement), RunError> {
        let (model, seed) = (&config.model, config.train.seed);
        let (features, outputs) = (task.train().inputs().features(), task.outputs());
        let sizes = Sizes { features, width: model.width, depth: model.depth, outputs, bias: model.bias };
        let architecture = Architecture { unit: self.activation(&model.activation)?, beta: model.beta };
        let widest = features.max(outputs).max(if model.depth > 1 { model.width } else { 0 });
        let placement = self.place(architecture.unit.as_ref(), &[[model.width, widest]])?;
        let init = match model.init {
            experiment::Init::Paper => architecture.initialise(sizes, seed, placement.device()),
            experiment::Init::Torch => architecture.initialise_uniformly(sizes, seed, placement.device()),
        };
        Ok((init, placement))
    }
}
