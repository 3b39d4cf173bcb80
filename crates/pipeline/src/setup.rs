//! From settings to the things that training takes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use nonvac_core::{Dataset, Inputs, Task};
use nonvac_experiment::{
    self as experiment, Config, Experiment, ModelConfig, OptimiserName, Run, Schedule, TrainConfig,
};
use nonvac_net::{Adam, Architecture, Classifier, Init, ModuleNet, Momentum, Placement, Recipe, Sizes};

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

fn sizes(model: &ModelConfig, features: usize, outputs: usize) -> Sizes {
    Sizes { features, width: model.width, depth: model.depth, outputs, bias: model.bias }
}

impl Engine {
    /// The seed's initialisation of the built-in model, and where the rows go.
    pub(crate) fn initialise(&self, config: &Config, task: &Task) -> Result<(Init, Placement), RunError> {
        let model = &config.model;
        let sizes = sizes(model, task.train().inputs().features(), task.outputs());
        let architecture = Architecture { unit: self.activation(&model.activation)?, beta: model.beta };
        let widest = sizes.features.max(sizes.outputs).max(if model.depth > 1 { model.width } else { 0 });
        let placement = self.place(Some(architecture.unit.as_ref()), &[[model.width, widest]])?;
        let init = match model.init {
            experiment::Init::Paper => architecture.initialise(sizes, config.train.seed, placement.device()),
            experiment::Init::Torch => architecture.initialise_uniformly(sizes, config.train.seed, placement.device()),
        };
        Ok((init, placement))
    }

    /// The same for an outside model, which is tried on a few of `inputs`.
    pub(crate) fn initialise_outside(
        &self,
        config: &Config,
        inputs: &Inputs,
        classes: usize,
    ) -> Result<(Init<ModuleNet>, Placement), RunError> {
        let ModelConfig { name, version, .. } = &config.model;
        let model = self.extensions.models.iter().find(|model| model.name == name && Some(model.version) == *version);
        let model = model.ok_or_else(|| RunError::unregistered("model", name, version.unwrap_or_default()))?;
        let placement = self.place(None, &[[classes, inputs.features()]])?;
        let tried = || {
            let sizes = sizes(&config.model, inputs.features(), classes);
            let init = model.initialise(sizes, config.train.seed, placement.device());
            init.check(inputs).map(|()| init)
        };
        // Burn panics where shapes do not fit, which is no fault of nonvac's.
        let failure = |_| Err(format!("it panicked on rows of {} features and {classes} classes", inputs.features()));
        let init = catch_unwind(AssertUnwindSafe(tried)).unwrap_or_else(failure);
        Ok((init.map_err(|problem| RunError::of_model(&config.model, &problem))?, placement))
    }
}
