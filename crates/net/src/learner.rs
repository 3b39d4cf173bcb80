//! A net in training: epochs of gradients and updates, by autodiff or by the fused kernel that matches it.

use std::sync::Arc;
use std::time::Instant;

use burn::tensor::Tensor;
use nonvac_core::{Parameters, epoch_order};
use nonvac_kernels::offload::Trainee;
use nonvac_kernels::{Epoch, Step, Update};

use crate::loaded::Loaded;
use crate::module::Net;
use crate::optimiser::Optimiser;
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
    /// The seed of a new order of rows for each epoch. Without one the order is fixed.
    pub reshuffle: Option<u64>,
    /// The most threads to use. They change the speed, never the result.
    pub threads: usize,
}

impl Recipe {
    fn steps(&self, epoch: u32, batches: usize) -> Vec<Step> {
        let step = |batch: usize| {
            let done = f64::from(epoch) + batch as f64 / batches as f64;
            let share = self.falls_over.map_or(1.0, |epochs| (1.0 - done / f64::from(epochs)).max(0.0));
            Step { rate: self.learning_rate * share, number: u64::from(epoch) * batches as u64 + batch as u64 + 1 }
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

/// A net with its optimiser's state.
#[derive(Clone, Debug)]
pub struct Learner {
    /// The weights, and then each slot of the state in the same shape. The slots are made by the first epoch.
    versions: Vec<Net>,
    epochs: u32,
    trial: ThreadTrial,
}

impl Learner {
    /// Starts from `net`, at rest.
    pub fn new(net: &Net) -> Self {
        Self { versions: vec![net.clone()], epochs: 0, trial: ThreadTrial::default() }
    }

    /// Goes on from what [`Learner::versions`] gave after `epochs` epochs. `None` if that is not of `like`'s shape.
    pub fn resume(like: &Net, versions: Vec<Parameters>, epochs: u32) -> Option<Self> {
        let versions: Vec<Net> = versions.into_iter().map(|it| like.architecture().net(it, &like.device())).collect();
        let shape = |net: &Net| net.tensors().iter().map(Tensor::dims).collect::<Vec<_>>();
        let fits = !versions.is_empty() && versions.iter().all(|version| shape(version) == shape(like));
        fits.then(|| Self { versions, epochs, trial: ThreadTrial::default() })
    }

    /// The net as it is now.
    pub fn net(&self) -> &Net {
        &self.versions[0]
    }

    /// The weights, and then each slot of the optimiser's state.
    pub fn versions(&self) -> Vec<Parameters> {
        self.versions.iter().map(Net::parameters).collect()
    }

    /// The squared distance from the net to `target`.
    pub fn distance<Part>(&self, data: &Loaded<Part>, target: &Net) -> f32 {
        self.net().distance(target, data.batches().placement())
    }

    /// Runs an epoch. Returns the last batch's loss before its update.
    pub fn epoch<Part>(&mut self, data: &Loaded<Part>, recipe: &Recipe) -> f32 {
        while self.versions.len() <= recipe.optimiser.slots() {
            self.versions.push(self.net().with_tensors(self.net().tensors().iter().map(Tensor::zeros_like)));
        }
        let (batches, epoch) = (data.batches(), self.epochs);
        let steps = recipe.steps(epoch, batches.batches.len());
        self.epochs += 1;
        let Some(seed) = recipe.reshuffle else { return self.take(&steps, data, recipe) };
        let (order, at_a_time) =
            (epoch_order(batches.rows(), seed, epoch), ROWS_AT_A_TIME.div_ceil(batches.batch_size));
        let parts = order.chunks(at_a_time * batches.batch_size).zip(steps.chunks(at_a_time));
        let losses = parts.map(|(rows, steps)| self.take(steps, &data.reordered(rows), recipe));
        losses.reduce(|_, last| last).expect("there are rows to train on")
    }

    /// One step for each batch of `data`.
    fn take<Part>(&mut self, steps: &[Step], data: &Loaded<Part>, recipe: &Recipe) -> f32 {
        if data.batches().placement().is_tuned() {
            return self.take_on_cpu(steps, data, recipe);
        } else if let Some(loss) = self.take_on_gpu(steps, data, recipe) {
            return loss;
        }
        let losses = steps.iter().enumerate().map(|(batch, step)| {
            let (loss, gradient) = self.net().gradient(data, batch);
            self.update(*step, gradient, recipe);
            loss
        });
        to_host(losses.reduce(|_, last| last).expect("there are rows to train on"))[0]
    }

    fn update(&mut self, step: Step, gradient: Vec<Tensor<2>>, recipe: &Recipe) {
        let mut versions: Vec<Vec<Tensor<2>>> = self.versions.iter().map(Net::tensors).collect();
        for (index, mut gradient) in gradient.into_iter().enumerate() {
            let mut own: Vec<Tensor<2>> = versions.iter().map(|version| version[index].clone()).collect();
            if recipe.weight_decay != 0.0 {
                gradient = gradient + own[0].clone() * recipe.weight_decay;
            }
            own[0] = recipe.optimiser.update(step, own[0].clone(), gradient, &mut own[1..]);
            versions.iter_mut().zip(own).for_each(|(version, tensor)| version[index] = tensor);
        }
        self.versions = versions.into_iter().map(|tensors| self.net().with_tensors(tensors)).collect();
    }

    /// `None` where the GPU kernels do not apply.
    fn take_on_gpu<Part>(&mut self, steps: &[Step], data: &Loaded<Part>, recipe: &Recipe) -> Option<f32> {
        let (resident, net) = (data.batches().resident.as_ref()?, self.net());
        let trained = resident.train(Trainee {
            layers: net.shapes(),
            versions: self.versions.iter().map(Net::tensors).collect(),
            unit: net.architecture().unit.vector()?.formula()?,
            beta: net.architecture().beta as f32,
            labels: data.labels().to_vec(),
            row_weights: data.row_weights().map(<[f32]>::to_vec),
            moves: steps.iter().map(|step| recipe.optimiser.as_move(*step)).collect::<Option<_>>()?,
            weight_decay: recipe.weight_decay as f32,
        })?;
        self.versions = trained.versions.into_iter().map(|tensors| net.with_tensors(tensors)).collect();
        Some(trained.loss)
    }

    fn take_on_cpu<Part>(&mut self, steps: &[Step], data: &Loaded<Part>, recipe: &Recipe) -> f32 {
        let (architecture, device) = (self.net().architecture().clone(), data.batches().placement().device());
        let epoch = Epoch {
            batches: &data.batches().batches.iter().map(|(_, batch)| &batch.tiles[..]).collect::<Vec<_>>(),
            steps,
            labels: data.labels(),
            row_weights: data.row_weights(),
            unit: architecture.unit.vector().expect("rows are packed only for a unit with vector code"),
            beta: architecture.beta as f32,
            update: recipe.update(),
            threads: self.trial.threads(recipe.threads),
        };
        let began = Instant::now();
        let mut versions: Vec<Parameters> = self.versions.drain(..).map(Net::into_parameters).collect();
        let loss = epoch.run(&mut versions);
        self.versions = versions.into_iter().map(|version| architecture.net(version, device)).collect();
        self.trial.record(epoch.threads, began.elapsed().div_f64(steps.len() as f64));
        loss
    }
}
