//! Training in `f64`: SGD with momentum, and Adam.

use std::ops::Range;

use faer::{Mat, unzip, zip};
use nonvac_core::{Rows, epoch_order};
use nonvac_experiment::{OptimiserName, Schedule, TrainConfig};
use rayon::prelude::*;

use crate::checks::Stop;
use crate::net::{Block, Net, blocks};

/// The derivative of the cross-entropy by each score. A single score f stands for the pair (0, f).
fn residuals(scores: &mut [f64], label: usize) {
    if let [score] = scores {
        *score = 1.0 / (1.0 + libm::exp(-*score)) - label as f64;
        return;
    }
    let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    scores.iter_mut().for_each(|score| *score = libm::exp(*score - top));
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
    scores[label] -= 1.0;
}

/// The gradient of a block's weighted loss, by each layer.
fn gradient(net: &Net, block: Block, labels: &[u32], weights: &[f64]) -> Vec<Mat<f64>> {
    let passes = net.forward(block);
    let mut by_output = passes[net.depth()].output.clone();
    for (row, (&label, weight)) in labels.iter().zip(weights).enumerate() {
        residuals(by_output.col_as_slice_mut(row), label as usize);
        by_output.col_as_slice_mut(row).iter_mut().for_each(|value| *value *= weight);
    }
    let mut by_layer = Vec::new();
    for layer in (1..=net.depth()).rev() {
        by_layer.insert(0, &by_output * passes[layer].input.transpose());
        by_output = net.through_slopes(&(net.weights(layer).transpose() * by_output), &passes[layer - 1].output);
    }
    by_layer.insert(0, passes[0].outer(&(by_output * net.beta), net.u().ncols()));
    by_layer
}

/// The gradient of a batch's mean loss. Rows of weight 0 are left out, but count towards its size.
fn batch_gradient(net: &Net, rows: &Rows, weights: &[f64], batch: &[u32]) -> Vec<Mat<f64>> {
    let kept: Vec<u32> = batch.iter().copied().filter(|&row| weights[row as usize] != 0.0).collect();
    let weights: Vec<f64> = kept.iter().map(|&row| weights[row as usize] / batch.len() as f64).collect();
    let rows = rows.select(&kept);
    let of_block =
        |(range, block): (Range<usize>, _)| gradient(net, block, &rows.labels()[range.clone()], &weights[range]);
    let sum =
        blocks(net, rows.inputs()).map(of_block).reduce_with(|a, b| a.into_iter().zip(b).map(|(a, b)| a + b).collect());
    sum.unwrap_or_else(|| zeros_like(net))
}

fn zeros_like(net: &Net) -> Vec<Mat<f64>> {
    net.layers.iter().map(|layer| Mat::zeros(layer.nrows(), layer.ncols())).collect()
}

struct Optimiser<'a> {
    rule: &'a TrainConfig,
    steps: f64,
    /// SGD's velocity, or Adam's mean.
    first: Vec<Mat<f64>>,
    /// Adam's mean square.
    second: Vec<Mat<f64>>,
}

impl Optimiser<'_> {
    fn step(&mut self, net: &mut Net, gradient: &[Mat<f64>], rate: f64) {
        self.steps += 1.0;
        let TrainConfig { optimiser, momentum, weight_decay, .. } = *self.rule;
        let [first_debias, second_debias] = [0.9_f64, 0.999].map(|kept| 1.0 - kept.powf(self.steps));
        for (layer, weights) in net.layers.iter_mut().enumerate() {
            let parts = zip!(weights, &gradient[layer], &mut self.first[layer], &mut self.second[layer]);
            parts.for_each(|unzip!(weight, gradient, first, second)| {
                let gradient = *gradient + weight_decay * *weight;
                match optimiser {
                    OptimiserName::Sgd => {
                        *first = momentum * *first + gradient;
                        *weight -= rate * *first;
                    }
                    OptimiserName::Adam => {
                        *first = 0.9 * *first + 0.1 * gradient;
                        *second = 0.999 * *second + 0.001 * gradient * gradient;
                        *weight -= rate * (*first / first_debias) / ((*second / second_debias).sqrt() + 1e-8);
                    }
                }
            });
        }
    }
}

/// The net after so many epochs on weighted rows. `None` if stopped.
pub fn train(mut net: Net, rows: &Rows, weights: &[f64], rule: &TrainConfig, epochs: u32, stop: Stop) -> Option<Net> {
    let mut optimiser = Optimiser { rule, steps: 0.0, first: zeros_like(&net), second: zeros_like(&net) };
    for epoch in 0..epochs {
        let order =
            if rule.reshuffle { epoch_order(rows.len(), rule.seed, epoch) } else { (0..rows.len() as u32).collect() };
        let batches = order.chunks(rule.batch_size.max(1));
        let count = batches.len() as f64;
        for (index, batch) in batches.enumerate() {
            if stop() {
                return None;
            }
            let share = match rule.schedule {
                Schedule::Constant => 1.0,
                Schedule::Linear => {
                    (1.0 - (f64::from(epoch) + index as f64 / count) / f64::from(rule.max_epochs)).max(0.0)
                }
            };
            let steps = f64::from(epoch) * count + index as f64 + 1.0;
            let risen =
                if rule.warmup > 0.0 { steps / (rule.warmup * f64::from(rule.max_epochs) * count) } else { 1.0 };
            let gradient = batch_gradient(&net, rows, weights, batch);
            optimiser.step(&mut net, &gradient, share * risen.min(1.0) * rule.learning_rate);
        }
    }
    Some(net)
}
