//! A net in training: epochs of gradients and updates, by autodiff or by the fused kernel that matches it.

use std::sync::Arc;
use std::time::Instant;

use burn::tensor::Tensor;
use nonvac_core::{NamedWeights, Parameters, epoch_order};
use nonvac_kernels::offload::Trainee;
use nonvac_kernels::{Epoch, Step, Update, ops};

use crate::batches::Storage;
use crate::loaded::Loaded;
use crate::model::Trainable;
use crate::module::Net;
use crate::optimiser::{Momentum, Optimiser};
use crate::tensors::to_host;
use crate::thread_trial::ThreadTrial;

/// Reshuffled rows are packed about this many at a time, so that they take little memory.
const ROWS_AT_A_TIME: usize = 8192;

/// Everything about training but the rows and when it stops.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// How a gradient moves the weights.
    pub optimiser: Arc<dyn Optimiser>,
    /// The rate of the first step.
    pub learning_rate: f64,
    /// The multiple of each weight and bias that is added to its gradient.
    pub weight_decay: f64,
    /// The epochs over which the rate falls to 0, step by step. Without them it is constant.
    pub falls_over: Option<u32>,
    /// The epochs over which the rate first rises from 0, step by step.
    pub rises_over: f64,
    /// Whether each epoch's weights are [sketched](crate::Sketches).
    pub is_sketched: bool,
    /// The seed of a new order of rows for each epoch. Without one the order is fixed.
    pub reshuffle: Option<u64>,
    /// The most threads to use. They change the speed, never the result.
    pub threads: usize,
}

impl Recipe {
    /// The paper's training: SGD with momentum at a constant rate, on rows in a fixed order.
    pub fn sgd(learning_rate: f64, momentum: f64) -> Self {
        Self {
            optimiser: Arc::new(Momentum(momentum)),
            learning_rate,
            weight_decay: 0.0,
            falls_over: None,
            rises_over: 0.0,
            is_sketched: false,
            reshuffle: None,
            threads: rayon::current_num_threads(),
        }
    }

    fn steps(&self, epoch: u32, batches: usize) -> Vec<Step> {
        let step = |batch: usize| {
            let done = f64::from(epoch) + batch as f64 / batches as f64;
            let share = self.falls_over.map_or(1.0, |epochs| (1.0 - done / f64::from(epochs)).max(0.0));
            let number = u64::from(epoch) * batches as u64 + batch as u64 + 1;
            let risen = (number as f64 / (self.rises_over * batches as f64)).min(1.0);
            Step { rate: self.learning_rate * share * risen, number }
        };
        (0..batches).map(step).collect()
    }

    fn update(&self) -> Update<'_> {
        match self.optimiser.momentum() {
            Some(momentum) if self.weight_decay == 0.0 => Update::Momentum(momentum as f32),
            _ => Update::General { optimiser: self.optimiser.as_ref(), weight_decay: self.weight_decay as f32 },
        }
    }
}

/// What some steps report.
#[derive(Clone, Copy, Debug)]
pub struct Stepped {
    /// The last batch's loss before its update.
    loss: f32,
    /// The squared distance from the landmark, if there was one and the kernels measured it on the way.
    distance: Option<f32>,
}

impl Stepped {
    fn with_loss(loss: f32) -> Self {
        Self { loss, distance: None }
    }
}

/// A net with its optimiser's state.
#[derive(Clone, Debug)]
pub struct Learner<N = Net> {
    /// The net, and then each slot of the state in the same shape. The slots are made by the first epoch.
    weights_and_state: Vec<N>,
    epochs: u32,
    trial: ThreadTrial,
}

impl<N: Trainable> Learner<N> {
    /// Starts from `net`, at rest.
    pub fn new(net: &N) -> Self {
        Self { weights_and_state: vec![net.clone()], epochs: 0, trial: ThreadTrial::default() }
    }

    /// Goes on from what [`Learner::weights_and_state`] gave after `epochs` epochs. `None` if that is not of `like`'s
    /// shape.
    pub fn resume(like: &N, saved: Vec<NamedWeights>, epochs: u32) -> Option<Self> {
        let weights_and_state: Vec<N> = saved.into_iter().map(|set| like.with_weights(set)).collect::<Option<_>>()?;
        (!weights_and_state.is_empty()).then(|| Self { weights_and_state, epochs, trial: ThreadTrial::default() })
    }

    /// The net as it is now.
    pub fn net(&self) -> &N {
        &self.weights_and_state[0]
    }

    /// The weights, and then each slot of the optimiser's state.
    pub fn weights_and_state(&self) -> Vec<NamedWeights> {
        self.weights_and_state.iter().map(N::weights).collect()
    }

    /// The squared distance from the net to `target`, over all that is trained.
    pub fn distance<Part>(&self, data: &Loaded<Part>, target: &N) -> f32 {
        let placement = data.batches().placement();
        let (ours, theirs) = (self.net().tensors(), target.tensors());
        if let Some(kernels) = placement.gpu_kernels() {
            return kernels.squared_distance(&ours, &theirs) as f32;
        }
        let part = |(a, b): (Tensor<2>, Tensor<2>)| match placement.is_plain() {
            true => (a - b).square().sum().reshape([1, 1]),
            false => ops::squared_distance(a, b),
        };
        to_host(ours.into_iter().zip(theirs).map(part).reduce(|a, b| a + b).expect("a net has weights"))[0]
    }

    /// Runs an epoch. Returns the last batch's loss before its update.
    pub fn epoch<Part>(&mut self, data: &Loaded<Part>, recipe: &Recipe) -> f32 {
        self.run_epoch(data, recipe, None).loss
    }

    /// [`Learner::epoch`] and then [`Learner::distance`] from `landmark`. A GPU is waited for only once.
    pub fn epoch_and_distance<Part>(&mut self, data: &Loaded<Part>, recipe: &Recipe, landmark: &N) -> (f32, f32) {
        let Stepped { loss, distance } = self.run_epoch(data, recipe, Some(landmark));
        (loss, distance.unwrap_or_else(|| self.distance(data, landmark)))
    }

    fn run_epoch<Part>(&mut self, data: &Loaded<Part>, recipe: &Recipe, landmark: Option<&N>) -> Stepped {
        while self.weights_and_state.len() <= recipe.optimiser.slots() {
            let zeros = self.net().tensors().iter().map(Tensor::zeros_like).collect();
            self.weights_and_state.push(self.net().with_tensors(zeros));
        }
        let batches = data.batches();
        let epoch = self.epochs;
        self.epochs += 1;
        let steps = recipe.steps(epoch, batches.ranges.len());
        let Some(seed) = recipe.reshuffle else { return self.take(&steps, data, recipe, landmark) };
        let order = epoch_order(batches.rows(), seed, epoch);
        let at_a_time = ROWS_AT_A_TIME.div_ceil(batches.batch_size);
        let parts = order.chunks(at_a_time * batches.batch_size).zip(steps.chunks(at_a_time));
        let reports = parts.map(|(rows, steps)| self.take(steps, &data.reordered(rows), recipe, None));
        reports.reduce(|_, last| last).expect("there are rows to train on")
    }

    /// One step for each batch of `data`.
    fn take<Part>(&mut self, steps: &[Step], data: &Loaded<Part>, recipe: &Recipe, landmark: Option<&N>) -> Stepped {
        if let Some(stepped) = N::fused_steps(self, steps, data, recipe, landmark) {
            return stepped;
        }
        let losses = steps.iter().enumerate().map(|(batch, step)| {
            let (loss, gradient) = self.weights_and_state[0].gradient(data, batch, *step);
            self.update(*step, gradient, recipe);
            loss
        });
        Stepped::with_loss(to_host(losses.reduce(|_, last| last).expect("there are rows to train on"))[0])
    }

    fn update(&mut self, step: Step, gradient: Vec<Tensor<2>>, recipe: &Recipe) {
        let mut sets: Vec<Vec<Tensor<2>>> = self.weights_and_state.iter().map(N::tensors).collect();
        for (index, mut gradient) in gradient.into_iter().enumerate() {
            let mut own: Vec<Tensor<2>> = sets.iter().map(|set| set[index].clone()).collect();
            if recipe.weight_decay != 0.0 {
                gradient = gradient + own[0].clone() * recipe.weight_decay;
            }
            own[0] = recipe.optimiser.update(step, own[0].clone(), gradient, &mut own[1..]);
            sets.iter_mut().zip(own).for_each(|(set, tensor)| set[index] = tensor);
        }
        self.set_tensors(sets);
    }

    fn set_tensors(&mut self, sets: Vec<Vec<Tensor<2>>>) {
        self.weights_and_state = sets.into_iter().map(|tensors| self.net().with_tensors(tensors)).collect();
    }
}

impl Learner {
    /// `None` where neither the CPU's kernels nor the GPU's apply.
    pub(crate) fn fused_steps<Part>(
        &mut self,
        steps: &[Step],
        data: &Loaded<Part>,
        recipe: &Recipe,
        landmark: Option<&Net>,
    ) -> Option<Stepped> {
        let architecture = self.net().architecture().clone();
        let unit = architecture.unit.vector()?;
        match &data.batches().storage {
            Storage::Tensors(_) => None,
            Storage::Unpacked => {
                let like = self.net().clone();
                let mut sets: Vec<Parameters> = self.weights_and_state.iter().map(Net::parameters).collect();
                let loss = like.convolved_steps(&mut sets, steps, data, recipe)?;
                self.weights_and_state = sets.into_iter().map(|set| like.with_parameters(set)).collect();
                Some(Stepped::with_loss(loss))
            }
            Storage::Tiles(batches) => {
                let epoch = Epoch {
                    batches: &batches.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
                    steps,
                    labels: data.labels(),
                    row_weights: data.row_weights(),
                    unit,
                    beta: architecture.beta as f32,
                    update: recipe.update(),
                    threads: self.trial.threads(recipe.threads),
                };
                let began = Instant::now();
                let mut sets: Vec<Parameters> = self.weights_and_state.drain(..).map(Net::into_parameters).collect();
                let loss = epoch.run(&mut sets);
                let device = data.batches().placement().device();
                self.weights_and_state = sets.into_iter().map(|set| architecture.net(set, device)).collect();
                self.trial.record(epoch.threads, began.elapsed().div_f64(steps.len() as f64));
                Some(Stepped::with_loss(loss))
            }
            Storage::Resident(resident) => {
                let trained = resident.train(Trainee {
                    layers: self.net().shape().layers,
                    weights_and_state: self.weights_and_state.iter().map(Net::tensors).collect(),
                    unit: unit.formula()?,
                    beta: architecture.beta as f32,
                    labels: data.labels().to_vec(),
                    row_weights: data.row_weights().map(<[f32]>::to_vec),
                    moves: steps.iter().map(|step| recipe.optimiser.as_move(*step)).collect::<Option<_>>()?,
                    weight_decay: recipe.weight_decay as f32,
                    landmark: landmark.map(Net::tensors),
                })?;
                self.set_tensors(trained.weights_and_state);
                Some(Stepped { loss: trained.loss, distance: trained.distance.map(|distance| distance as f32) })
            }
        }
    }
}
