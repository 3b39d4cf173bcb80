//! The paper's training in its shortest form, for programs that only time it.

use std::sync::Arc;

use burn::tensor::Tensor;

use crate::learner::{Learner, Recipe};
use crate::loaded::Loaded;
use crate::module::Net;
use crate::optimiser::Momentum;
use crate::tensors::to_device;

/// SGD with momentum at a constant rate, on rows in a fixed order.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The step size.
    pub learning_rate: f64,
    /// The share of the velocity kept at each step.
    pub momentum: f64,
    /// The most threads to use.
    pub threads: usize,
}

impl From<Rule> for Recipe {
    fn from(Rule { learning_rate, momentum, threads }: Rule) -> Self {
        let optimiser = Arc::new(Momentum(momentum));
        Self {
            optimiser,
            learning_rate,
            weight_decay: 0.0,
            falls_over: None,
            rises_over: 0.0,
            is_sketched: false,
            reshuffle: None,
            threads,
        }
    }
}

/// A [`Learner`] that follows a [`Rule`].
#[derive(Clone, Debug)]
pub struct Sgd(Learner);

impl Sgd {
    /// Starts from `net`, at rest.
    pub fn new(net: &Net) -> Self {
        Self(Learner::new(net))
    }

    /// [`Learner::epoch`], with the loss as a 1 × 1 tensor.
    pub fn epoch<Part>(&mut self, data: &Loaded<Part>, rule: Rule) -> Tensor<2> {
        to_device(vec![self.0.epoch(data, &rule.into())], [1, 1], data.batches().placement().device())
    }
}
