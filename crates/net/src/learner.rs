//! A net in training: for each batch, a gradient and then the optimiser's update.

use burn::tensor::Tensor;
use nonvac_core::{NamedWeights, epoch_order};
use nonvac_kernels::Step;

use crate::model::{Stepped, Steps, Trainable};
use crate::module::Net;
use crate::recipe::Recipe;
use crate::rows::loaded::Loaded;
use crate::tensors::to_host;
use crate::tuned::distance::squared_distance;
use crate::tuned::thread_trial::ThreadTrial;

/// Reshuffled rows are packed about this many at a time, so that they take little memory.
const ROWS_AT_A_TIME: usize = 8192;

/// A net with its optimiser's state.
#[derive(Clone, Debug)]
pub struct Learner<N = Net> {
    /// The net, and then each slot of the optimiser's state, such as the velocity. A slot has one value for each
    /// weight, and so is kept as a net of the same shape. The first epoch makes the slots.
    weights_and_state: Vec<N>,
    epochs: u32,
    trial: ThreadTrial,
}

impl<N: Trainable> Learner<N> {
    /// Starts from `net`, at rest.
    pub fn new(net: &N) -> Self {
        Self { weights_and_state: vec![net.clone()], epochs: 0, trial: ThreadTrial::default() }
    }

    /// The net as it is now.
    pub fn net(&self) -> &N {
        &self.weights_and_state[0]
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

    /// The squared distance from the net to `target`, over all that is trained.
    pub fn distance<Part>(&self, data: &Loaded<Part>, target: &N) -> f32 {
        squared_distance(self.net().tensors(), target.tensors(), data.batches().placement())
    }

    fn run_epoch<Part>(&mut self, data: &Loaded<Part>, recipe: &Recipe, landmark: Option<&N>) -> Stepped {
        while self.weights_and_state.len() <= recipe.optimiser.slots() {
            let zeros = self.net().tensors().iter().map(Tensor::zeros_like).collect();
            self.weights_and_state.push(self.net().with_tensors(zeros));
        }
        let batches = data.batches();
        let epochs_done = self.epochs;
        self.epochs += 1;
        let steps = recipe.steps(epochs_done, batches.ranges.len());

        let Some(seed) = recipe.reshuffle else {
            return self.take_steps(&steps, data, recipe, landmark);
        };
        let order = epoch_order(batches.rows(), seed, epochs_done);
        let batches_at_a_time = ROWS_AT_A_TIME.div_ceil(batches.batch_size);
        let mut last = None;
        for (rows, steps) in order.chunks(batches_at_a_time * batches.batch_size).zip(steps.chunks(batches_at_a_time)) {
            last = Some(self.take_steps(steps, &data.reordered(rows), recipe, None));
        }
        last.expect("there are rows to train on")
    }

    /// One step for each batch of `data`.
    fn take_steps<Part>(
        &mut self,
        steps: &[Step],
        data: &Loaded<Part>,
        recipe: &Recipe,
        landmark: Option<&N>,
    ) -> Stepped {
        let request = Steps { steps, data, recipe, landmark: landmark.map(N::tensors), trial: &mut self.trial };
        if let Some(stepped) = N::fused_steps(&mut self.weights_and_state, request) {
            return stepped;
        }

        let mut last_loss = None;
        for (batch, &step) in steps.iter().enumerate() {
            let gradient = self.weights_and_state[0].gradient(data, batch, step);
            self.update(step, gradient.slopes, recipe);
            last_loss = Some(gradient.loss);
        }
        let last_loss = last_loss.expect("there are rows to train on");
        Stepped { loss: to_host(last_loss)[0], distance: None }
    }

    /// Moves each of the net's tensors by its slope.
    fn update(&mut self, step: Step, slopes: Vec<Tensor<2>>, recipe: &Recipe) {
        let mut weights = self.net().tensors();
        let mut slots: Vec<Vec<Tensor<2>>> = self.weights_and_state[1..].iter().map(N::tensors).collect();
        for (index, mut slope) in slopes.into_iter().enumerate() {
            if recipe.weight_decay != 0.0 {
                slope = slope + weights[index].clone() * recipe.weight_decay;
            }
            let mut state: Vec<Tensor<2>> = slots.iter().map(|slot| slot[index].clone()).collect();
            weights[index] = recipe.optimiser.update(step, weights[index].clone(), slope, &mut state);
            for (slot, tensor) in slots.iter_mut().zip(state) {
                slot[index] = tensor;
            }
        }
        let sets = std::iter::once(weights).chain(slots);
        self.weights_and_state = sets.map(|tensors| self.net().with_tensors(tensors)).collect();
    }

    /// The weights, and then each slot of the optimiser's state.
    pub fn weights_and_state(&self) -> Vec<NamedWeights> {
        self.weights_and_state.iter().map(N::weights).collect()
    }

    /// Goes on from what [`Learner::weights_and_state`] gave after `epochs` epochs. `None` if that is not of `like`'s
    /// shape.
    pub fn resume(like: &N, saved: Vec<NamedWeights>, epochs: u32) -> Option<Self> {
        if saved.is_empty() {
            return None;
        }
        let mut weights_and_state = Vec::new();
        for set in saved {
            weights_and_state.push(like.with_weights(set)?);
        }
        Some(Self { weights_and_state, epochs, trial: ThreadTrial::default() })
    }
}
