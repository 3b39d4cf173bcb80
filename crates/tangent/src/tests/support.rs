//! Small nets and rows, and a forward pass in plain loops.

use std::f64::consts::SQRT_2;

use nonvac_bounds::tangent::Tangent;
use nonvac_bounds::{Evidence, Minorant, Strata};
use nonvac_core::{Dataset, Layer, Parameters, Preparation, Rows, Task};
use rand::rngs::StdRng;
use rand_distr::{Distribution, StandardNormal};

use crate::Model;

pub const MINORANTS: [Minorant; 4] = [Minorant::Gelu, Minorant::Erf, Minorant::Tanh, Minorant::Relu];

pub fn normal(random: &mut StdRng) -> f64 {
    StandardNormal.sample(random)
}

/// The rows as they are given, in their order.
pub fn rows(mut values: Vec<f32>, features: usize, labels: &[u32]) -> Rows {
    // A task needs enough rows of each class, and numbers only the classes that it meets.
    let filler = (0..16 * classes(labels)).map(|row| row % classes(labels));
    let all: Vec<u32> = labels.iter().copied().chain(filler).collect();
    values.resize(all.len() * features, 0.0);
    let data = Dataset::from_arrays(values, features, &all).unwrap();
    let preparation = Preparation { shuffle: false, unit_length: false, ..Preparation::default() };
    Task::new(data.into(), &preparation).unwrap().train().slice(0..labels.len())
}

fn classes(labels: &[u32]) -> u32 {
    labels.iter().copied().max().unwrap_or(0).max(1) + 1
}

/// A net whose layers have these lengths, from the input's to the scores'.
pub fn random_net(sizes: &[usize], bias: bool, random: &mut StdRng) -> Parameters {
    let layer = |pair: &[usize]| {
        let mut draw = |count| (0..count).map(|_| (normal(random) / (pair[0] as f64).sqrt()) as f32).collect();
        Layer { weight: draw(pair[0] * pair[1]), bias: bias.then(|| draw(pair[1])), inputs: pair[0], outputs: pair[1] }
    };
    Parameters { layers: sizes.windows(2).map(layer).collect() }
}

pub fn values_mut(net: &mut Parameters) -> impl Iterator<Item = &mut f32> {
    net.layers.iter_mut().flat_map(|layer| layer.weight.iter_mut().chain(layer.bias.iter_mut().flatten()))
}

pub fn nudged(net: &Parameters, size: f64, random: &mut StdRng) -> Parameters {
    let mut net = net.clone();
    values_mut(&mut net).for_each(|value| *value += (size * normal(random)) as f32);
    net
}

/// Normal rows, each labelled with the class that `model` puts first.
pub fn taught_rows(model: Model, count: usize, random: &mut StdRng) -> Rows {
    let features = model.parameters.features();
    let values: Vec<f32> = (0..count * features).map(|_| normal(random) as f32).collect();
    let label = |row: &[f32]| {
        let scores = scores(model, &row.iter().map(|&value| value.into()).collect::<Vec<f64>>());
        (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap() as u32
    };
    let labels: Vec<u32> = values.chunks(features).map(label).collect();
    rows(values, features, &labels)
}

pub fn all_sure(rows: &Rows) -> Strata {
    Strata { held_out: rows.len() as u64, unsure: 0, threshold: 1.0, choices: 1 }
}

pub fn bound(evidence: Tangent) -> f64 {
    Evidence::Tangent(evidence).bound_among(1)
}

pub fn activate(minorant: Minorant, a: f64) -> f64 {
    match minorant {
        Minorant::Gelu => a * (1.0 + libm::erf(a / SQRT_2)) / 2.0,
        Minorant::Erf => libm::erf(a),
        Minorant::Tanh => a.tanh(),
        Minorant::Relu => (a + a.abs()) / 2.0,
        Minorant::Identity => a,
    }
}

pub fn inner(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// Each layer's W̄, row by row, with β folded in and a single output as two.
pub fn matrices(model: Model) -> Vec<Vec<Vec<f64>>> {
    let of_layer = |(index, layer): (usize, &Layer)| {
        let scale = if index == 0 { model.beta } else { 1.0 };
        let row = |(output, weights): (usize, &[f32])| {
            let bias = layer.bias.as_ref().map(|bias| &bias[output]);
            weights.iter().chain(bias).map(|&value| scale * f64::from(value)).collect()
        };
        layer.weight.chunks(layer.inputs).enumerate().map(row).collect()
    };
    let mut layers: Vec<Vec<Vec<f64>>> = model.parameters.layers.iter().enumerate().map(of_layer).collect();
    if let Some(last) = layers.last_mut().filter(|last| last.len() == 1) {
        *last = [-0.5, 0.5].iter().map(|half| last[0].iter().map(|value| half * value).collect()).collect();
    }
    layers
}

/// Each layer's h̄ and a.
pub fn forward(model: Model, row: &[f64]) -> Vec<(Vec<f64>, Vec<f64>)> {
    let mut h = row.to_vec();
    let through = |matrix: &Vec<Vec<f64>>| {
        h.resize(matrix[0].len(), 1.0);
        let a: Vec<f64> = matrix.iter().map(|weights| inner(weights, &h)).collect();
        (std::mem::replace(&mut h, a.iter().map(|&a| activate(model.minorant, a)).collect()), a)
    };
    matrices(model).iter().map(through).collect()
}

pub fn scores(model: Model, row: &[f64]) -> Vec<f64> {
    forward(model, row).pop().unwrap().1
}
