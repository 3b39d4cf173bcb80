//! From settings to the things that training takes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use nonvac_core::{Convolution, Dataset, Inputs, Shape, Task};
use nonvac_experiment::{
    self as experiment, Config, Experiment, ModelConfig, OptimiserName, Run, Schedule, TrainConfig,
};
use nonvac_net::{Adam, Architecture, Classifier, Init, Law, ModuleNet, Momentum, Placement, Recipe, Sizes};

use crate::control::RunError;
use crate::engine::Engine;

/// Each checkpoint holds the sketch of every epoch so far.
const MOST_SKETCHED_EPOCHS: u32 = 256;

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
        rises_over: train.warmup * f64::from(train.max_epochs),
        is_sketched: train.has_fixed_epochs() && train.max_epochs <= MOST_SKETCHED_EPOCHS,
        reshuffle: train.reshuffle.then_some(train.seed),
        threads,
    }
}

/// Refuses rows that are not the images that a convolution takes.
pub fn check_images(convolution: Option<Convolution>, inputs: &Inputs) -> Result<(), RunError> {
    if let Some(convolution) = convolution {
        convolution.check(inputs.features()).map_err(RunError::Refused)?;
        convolution.image.check_axes(inputs.axes()).map_err(RunError::Refused)?;
    }
    Ok(())
}

/// The same for all of a task's rows.
pub fn check_all_images(convolution: Option<Convolution>, task: &Task) -> Result<(), RunError> {
    check_images(convolution, task.train().inputs())?;
    if let Some(test) = task.test() {
        check_images(convolution, test.inputs())?;
    }
    if let Some(unlabelled) = task.unlabelled() {
        check_images(convolution, &unlabelled)?;
    }
    Ok(())
}

fn batch_rows(config: &Config, inputs: &Inputs) -> usize {
    config.train.batch_size.min(inputs.len())
}

impl Engine {
    /// The seed's initialisation of the built-in model, and where the rows go.
    pub(crate) fn initialise(&self, config: &Config, task: &Task) -> Result<(Init, Placement), RunError> {
        let (model, rows) = (&config.model, task.train());
        let architecture = Architecture { unit: self.activation(model)?, beta: model.beta };
        check_all_images(config.convolution(), task)?;
        let shape = config.shape(rows.inputs().features(), task.outputs());
        let placement = self.place(&shape, Some(architecture.unit.as_ref()), batch_rows(config, rows.inputs()))?;

        let whitening = shape.convolution.and_then(|convolution| task.whitening(convolution, model.bias));
        let law = match model.init {
            experiment::Init::Paper => Law::Paper,
            experiment::Init::Torch => Law::Uniform,
        };
        let init = architecture.initialise_by(law, &shape, whitening, config.train.seed, placement.device());
        Ok((init, placement))
    }

    /// The same for an outside model, which is tried on a few of `inputs`.
    pub(crate) fn initialise_outside(
        &self,
        config: &Config,
        inputs: &Inputs,
        classes: usize,
    ) -> Result<(Init<ModuleNet>, Placement), RunError> {
        let ModelConfig { name, version, width, depth, bias, .. } = &config.model;
        let model = self.extensions.models.iter().find(|model| model.name == name && Some(model.version) == *version);
        let model = model.ok_or_else(|| RunError::unregistered("model", name, version.unwrap_or_default()))?;
        // Of its layers, nonvac knows only that they lead from the features to the classes.
        let placement = self.place(&Shape::dense(inputs.features(), &[], classes), None, batch_rows(config, inputs))?;
        let tried = || {
            let sizes =
                Sizes { features: inputs.features(), width: *width, depth: *depth, outputs: classes, bias: *bias };
            let init = model.initialise(sizes, config.train.seed, placement.device());
            init.net().check(inputs).map(|()| init)
        };
        // Burn panics where shapes do not fit, which is no fault of nonvac's.
        let failure = |_| Err(format!("it panicked on rows of {} features and {classes} classes", inputs.features()));
        let init = catch_unwind(AssertUnwindSafe(tried)).unwrap_or_else(failure);
        Ok((init.map_err(|problem| RunError::of_model(&config.model, &problem))?, placement))
    }
}
