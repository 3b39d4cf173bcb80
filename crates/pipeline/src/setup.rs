//! From settings to the things that training takes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use nonvac_core::{Convolution, Dataset, Inputs, Task};
use nonvac_experiment::{
    self as experiment, Config, Experiment, ModelConfig, OptimiserName, Run, Schedule, TrainConfig,
};
use nonvac_net::{Adam, Architecture, Classifier, Filtering, Init, Law, ModuleNet, Momentum, Placement, Recipe, Sizes};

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

fn sizes(model: &ModelConfig, features: usize, outputs: usize) -> Sizes {
    Sizes { features, width: model.width, depth: model.depth, outputs, bias: model.bias }
}

/// Refuses rows that are not the images that a convolution takes.
pub fn check_images(convolution: Option<Convolution>, inputs: &Inputs) -> Result<(), RunError> {
    let check = |it: Convolution| it.check(inputs.features()).and_then(|()| it.image.check_axes(inputs.axes()));
    convolution.map_or(Ok(()), check).map_err(RunError::Refused)
}

/// The same for all of a task's rows.
pub fn check_all_images(convolution: Option<Convolution>, task: &Task) -> Result<(), RunError> {
    let labelled = [Some(task.train()), task.test()].into_iter().flatten().map(|rows| rows.inputs().clone());
    labelled.chain(task.unlabelled()).try_for_each(|inputs| check_images(convolution, &inputs))
}

/// A gradient sums over a batch, as a layer does over its inputs.
fn batch_shape(config: &Config, inputs: &Inputs) -> [usize; 2] {
    [config.train.batch_size.min(inputs.len()), 0]
}

impl Engine {
    /// The seed's initialisation of the built-in model, and where the rows go.
    pub(crate) fn initialise(&self, config: &Config, task: &Task) -> Result<(Init, Placement), RunError> {
        let model = &config.model;
        let sizes = sizes(model, task.train().inputs().features(), task.outputs());
        let architecture = Architecture { unit: self.activation(&model.activation)?, beta: model.beta };
        let convolution = config.convolution();
        check_all_images(convolution, task)?;
        let shapes = match convolution {
            Some(it) => [[model.width, it.patch_len()], [sizes.outputs, model.width * it.regions()]],
            None => [
                [model.width, sizes.features.max(sizes.outputs)],
                [model.width, if model.depth > 1 { model.width } else { 0 }],
            ],
        };
        let batch = batch_shape(config, task.train().inputs());
        let placement = self.place(Some(architecture.unit.as_ref()), convolution, &[shapes[0], shapes[1], batch])?;
        let filtering = convolution.map(|it| Filtering { convolution: it, whitening: task.whitening(it, model.bias) });
        let law = match model.init {
            experiment::Init::Paper => Law::Paper,
            experiment::Init::Torch => Law::Uniform,
        };
        Ok((architecture.draw(sizes, filtering, law, config.train.seed, placement.device()), placement))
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
        let placement = self.place(None, None, &[[classes, inputs.features()], batch_shape(config, inputs)])?;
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
