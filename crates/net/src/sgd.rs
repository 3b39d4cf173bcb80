//! SGD with momentum: by Burn's autodiff, or by the fused kernel that matches it.

use std::time::Instant;

use burn::tensor::activation::log_softmax;
use burn::tensor::{Int, Tensor};
use nonvac_data::Weights;
use nonvac_kernels::{Hidden, Step, ops};
use rayon::prelude::*;

use crate::batches::{Loaded, regroup};
use crate::module::{Net, to_device, to_host};
use crate::pace::Pace;

/// velocity ← μ·velocity + gradient of the mean cross-entropy; weights ← weights − lr·velocity.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub learning_rate: f64,
    pub momentum: f64,
    /// The most threads to use. They change the speed, never the result.
    pub threads: usize,
}

/// A net in training.
#[derive(Clone, Debug)]
pub struct Sgd {
    net: Net,
    velocity: [Tensor<2>; 2],
    pace: Pace,
}

/// The sum over rows of the cross-entropy, as a 1 × 1 tensor. One output means the logistic loss.
fn total_loss(scores: Tensor<2>, labels: Tensor<2>) -> Tensor<2> {
    let scores = if scores.dims()[1] == 1 { Tensor::cat(vec![scores.zeros_like(), scores], 1) } else { scores };
    let [rows, classes] = scores.dims();
    let each_class = Tensor::<1, Int>::arange(0..classes as i64, &labels.device()).float().reshape([1, classes]);
    let one_hot = labels.expand([rows, classes]).equal(each_class.expand([rows, classes])).float();
    -(log_softmax(scores, 1) * one_hot).sum().reshape([1, 1])
}

/// The rows and labels of one batch, in chunks that fit the device.
fn chunks<Part>(net: &Net, data: &Loaded<Part>, batch: usize) -> impl Iterator<Item = (Tensor<2>, Tensor<2>)> {
    let [width, features] = net.tensors()[0].dims();
    let most_rows = data.batches().placement().chunk_rows(width.max(features).max(net.outputs()));
    let mut start = 0;
    regroup(data.batches().batches[batch].1.tensors.iter().cloned(), most_rows).map(move |rows| {
        let count = rows.dims()[0];
        start += count;
        (rows, data.resident_labels()[batch].clone().narrow(0, start - count, count))
    })
}

impl Sgd {
    /// Starts from `net`, at rest.
    pub fn new(net: &Net) -> Self {
        Self { net: net.clone(), velocity: net.tensors().map(|weights| weights.zeros_like()), pace: Pace::default() }
    }

    /// Goes on from what [`Sgd::net`] and [`Sgd::velocity`] gave.
    pub fn resume(net: Net, velocity: &Weights) -> Self {
        let velocity = net.architecture().net(velocity, &net.tensors()[0].device()).tensors();
        Self { net, velocity, pace: Pace::default() }
    }

    pub fn net(&self) -> &Net {
        &self.net
    }

    pub fn velocity(&self) -> Weights {
        self.net.architecture().assemble(self.velocity.clone()).weights()
    }

    /// ‖U − U′‖² + ‖V − V′‖² from the net to `target`.
    pub fn distance<Part>(&self, data: &Loaded<Part>, target: &Net) -> f32 {
        to_host(self.net.distance(target, data.batches().placement().is_tuned()))[0]
    }

    /// Runs an epoch. Returns the last batch's loss before its update, as a 1 × 1 tensor that stays on the device.
    pub fn epoch<Part>(&mut self, data: &Loaded<Part>, rule: Rule) -> Tensor<2> {
        if !data.batches().placement().is_tuned() {
            let losses = (0..data.batches().batches.len()).map(|batch| self.step(data, batch, rule));
            return losses.reduce(|_, last| last).expect("there are rows to train on");
        }
        let architecture = self.net.architecture().clone();
        let batches: Vec<_> = data.batches().batches.iter().map(|(_, batch)| &batch.tiles[..]).collect();
        let (learning_rate, momentum) = (rule.learning_rate as f32, rule.momentum as f32);
        let epoch = ops::Epoch {
            batches: &batches,
            labels: data.labels(),
            unit: architecture.unit.vector().expect("rows are packed only for a unit with vector code"),
            step: Step { beta: architecture.beta as f32, learning_rate, momentum },
            threads: self.pace.threads(rule.threads),
        };
        let began = Instant::now();
        let ([u, v], [u_velocity, v_velocity]) = (self.net.tensors(), self.velocity.clone());
        let ([u, v, u_velocity, v_velocity], loss) = ops::epoch([u, v, u_velocity, v_velocity], &epoch);
        self.pace.record(epoch.threads, began.elapsed().div_f64(batches.len() as f64));
        (self.net, self.velocity) = (architecture.assemble([u, v]), [u_velocity, v_velocity]);
        loss
    }

    fn step<Part>(&mut self, data: &Loaded<Part>, batch: usize, rule: Rule) -> Tensor<2> {
        let batch_rows = data.batches().batches[batch].0.len() as f64;
        let mut velocity = self.velocity.clone().map(|velocity| velocity * rule.momentum);
        let mut batch_loss = Tensor::zeros([1, 1], data.batches().placement().device());
        for (rows, labels) in chunks(&self.net, data, batch) {
            let tracked = self.net.tensors().map(|weights| weights.autodiff().require_grad());
            let scores = self.net.architecture().assemble(tracked.clone()).forward(rows.autodiff());
            let loss = total_loss(scores, labels.autodiff()) / batch_rows;
            let gradients = loss.backward();
            let gradient = |index: usize| tracked[index].grad(&gradients).expect("the loss depends on both layers");
            velocity = [0, 1].map(|index| velocity[index].clone() + gradient(index));
            batch_loss = batch_loss + loss.inner();
        }
        let weights = self.net.tensors();
        let moved = [0, 1].map(|index| weights[index].clone() - velocity[index].clone() * rule.learning_rate);
        (self.net, self.velocity) = (self.net.architecture().assemble(moved), velocity);
        batch_loss
    }
}

impl Net {
    /// The mean cross-entropy over `data`, as a 1 × 1 tensor that stays on the device.
    pub fn mean_loss<Part>(&self, data: &Loaded<Part>) -> Tensor<2> {
        let (batches, labels) = (data.batches(), data.labels());
        if !batches.placement().is_tuned() {
            let parts = (0..batches.batches.len()).flat_map(|batch| chunks(self, data, batch));
            let losses = parts.map(|(rows, labels)| total_loss(self.forward(rows), labels));
            return losses.reduce(|a, b| a + b).expect("there are rows") / labels.len() as f64;
        }
        let (table, outputs) = (self.evaluate(batches, Hidden::Exact), self.outputs());
        let loss = |scores: &mut Vec<f32>, (row, label): (usize, &u32)| {
            scores.clear();
            scores.extend((0..outputs).map(|output| table.line(output)[row]));
            ops::cross_entropy(scores, *label)
        };
        let losses: Vec<f64> = labels.par_iter().enumerate().map_init(Vec::new, loss).collect();
        to_device(vec![(losses.iter().sum::<f64>() / labels.len() as f64) as f32], [1, 1], batches.placement().device())
    }
}
