//! How a net is trained: the optimiser, and the learning rate of each step.

use std::sync::Arc;

use nonvac_kernels::Step;

use crate::optimiser::{Momentum, Optimiser};

/// Everything about training but the rows and when it stops.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// How a gradient moves the weights.
    pub optimiser: Arc<dyn Optimiser>,
    /// The learning rate, before any warm-up or fall.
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

    /// The step for each of so many `batches`, in the epoch that follows `epochs_done` others.
    pub(crate) fn steps(&self, epochs_done: u32, batches: usize) -> Vec<Step> {
        let mut steps = Vec::with_capacity(batches);
        for batch in 0..batches {
            let number = u64::from(epochs_done) * batches as u64 + batch as u64 + 1;
            let progress = f64::from(epochs_done) + batch as f64 / batches as f64;
            let fall = match self.falls_over {
                Some(epochs) => (1.0 - progress / f64::from(epochs)).max(0.0),
                None => 1.0,
            };
            let rise = (number as f64 / (self.rises_over * batches as f64)).min(1.0);
            steps.push(Step { rate: self.learning_rate * fall * rise, number });
        }
        steps
    }
}
