//! Whether `f32` rounding could have decided a built-in net's class. The formulae are in `docs/proofs.md`.

use nonvac_bounds::{Minorant, ROUNDING_ALLOWANCE};
use nonvac_core::{Convolution, Inputs, Layer, Parameters};
use rayon::prelude::*;

use crate::batches::Batches;
use crate::module::Net;
use crate::prediction::top_of;
use crate::scores::ScoredRow;

/// The kernels' φ(a) is within this times 1 + |a| of the true one.
const ACTIVATION_ERROR: f64 = 1e-6;

/// The sizes of a layer that bound its rounding error.
#[derive(Clone, Copy)]
struct Magnitude {
    longest_row: f64,
    /// The Frobenius norm.
    norm: f64,
    largest_bias: f64,
    width: f64,
    /// The most that rounding changes one of its sums by, as a share of the sum of the terms' sizes.
    sum_error: f64,
}

fn length(values: impl Iterator<Item = f32>) -> f64 {
    values.map(|value| f64::from(value).powi(2)).sum::<f64>().sqrt()
}

impl Magnitude {
    fn of(layer: &Layer, scale: f64) -> Self {
        // A weight that is NaN leaves every row in doubt, even one whose zeros skip it.
        let greater = |most: f64, value: f64| if value > most || value.is_nan() { value } else { most };
        let rows = layer.weight.chunks(layer.inputs).map(|row| length(row.iter().copied()));
        let biases = layer.bias.iter().flatten().map(|bias| f64::from(bias.abs()));
        Self {
            longest_row: scale * rows.fold(0.0, greater),
            norm: scale * length(layer.weight.iter().copied()),
            largest_bias: scale * biases.fold(0.0, greater),
            width: layer.outputs as f64,
            sum_error: (layer.inputs + 4) as f64 * f64::from(f32::EPSILON),
        }
    }

    /// Of filters that are applied all over a row, and then pooled. No patch is longer than its row.
    fn pooled(self, convolution: Convolution) -> Self {
        let regions = convolution.regions() as f64;
        let sum_error = self.sum_error + 2.0 * convolution.region_len() as f64 * f64::from(f32::EPSILON);
        Self { norm: self.norm * regions.sqrt(), width: self.width * regions, sum_error, ..self }
    }
}

/// The lead that ordinary rounding could explain. `lengths` are those of each layer's input.
fn allowance(layers: &[Magnitude], lengths: &[f64]) -> f64 {
    let (last, hidden) = layers.split_last().expect("a net has layers");
    let carried = hidden.iter().zip(lengths).fold(0.0, |carried, (layer, length)| {
        layer.longest_row * (length + carried) + layer.largest_bias + 0.1 * layer.width.sqrt()
    });
    ROUNDING_ALLOWANCE * last.longest_row * (carried + lengths[hidden.len()]) + ROUNDING_ALLOWANCE * last.largest_bias
}

/// The most that rounding can move a lead, if every error pulls the same way.
fn worst_case(layers: &[Magnitude], lengths: &[f64], lipschitz: f64) -> f64 {
    let (last, hidden) = layers.split_last().expect("a net has layers");
    let carried = hidden.iter().zip(lengths).fold(0.0, |carried, (layer, length)| {
        let size = layer.norm * length + layer.largest_bias * layer.width.sqrt();
        lipschitz * (layer.norm * carried + layer.sum_error * size) + ACTIVATION_ERROR * (layer.width.sqrt() + size)
    });
    let size = last.longest_row * lengths[hidden.len()] + last.largest_bias;
    2.0 * (last.longest_row * carried + last.sum_error * size)
}

fn scores_in_f64(like: &Net, net: &Parameters, activation: Minorant, row: Vec<f64>) -> Vec<f64> {
    let beta = like.architecture().beta;
    let apply = |layer: &Layer, input: Vec<f64>| -> Vec<f64> {
        let entries: Vec<(usize, f64)> = input.into_iter().enumerate().filter(|entry| entry.1 != 0.0).collect();
        let output = |(unit, weights): (usize, &[f32])| {
            let bias = layer.bias.as_ref().map_or(0.0, |bias| f64::from(bias[unit]));
            entries.iter().map(|&(column, value)| f64::from(weights[column]) * value).sum::<f64>() + bias
        };
        layer.weight.chunks(layer.inputs).enumerate().map(output).collect()
    };
    if let Some(convolution) = like.convolution() {
        let mut pooled = vec![0.0; net.layers[1].inputs];
        for (position, patch) in convolution.patches().of(&row).chunks(convolution.patch_len()).enumerate() {
            let means = pooled[position / convolution.region_len()..].iter_mut().step_by(convolution.regions());
            for (mean, a) in means.zip(apply(&net.layers[0], patch.to_vec())) {
                *mean += activation.value(beta * a) / convolution.region_len() as f64;
            }
        }
        return apply(&net.layers[1], pooled);
    }
    let first = apply(&net.layers[0], row).into_iter().map(|a| beta * a).collect();
    net.layers[1..].iter().fold(first, |a, layer| apply(layer, a.into_iter().map(|a| activation.value(a)).collect()))
}

fn row_lengths(inputs: &Inputs) -> Vec<f64> {
    if inputs.is_unit_length() {
        return vec![1.0; inputs.len()];
    }
    let of_row = |entries: &mut Vec<(u32, f32)>, row| {
        inputs.write_sparse_row(row, entries);
        length(entries.iter().map(|entry| entry.1))
    };
    (0..inputs.len()).into_par_iter().map_init(Vec::new, of_row).collect()
}

/// Each row's class, if it leads by the allowance and, wherever the worst case could matter, also leads in `f64`.
pub(crate) fn clear_classes(net: &Net, batches: &Batches) -> Vec<Option<u32>> {
    let parameters = net.parameters();
    let beta = net.architecture().beta;
    let activation = net.architecture().unit.minorant();
    let scales = [beta].into_iter().chain(std::iter::repeat(1.0));
    let mut layers: Vec<_> =
        parameters.layers.iter().zip(scales).map(|(layer, scale)| Magnitude::of(layer, scale)).collect();
    net.convolution().into_iter().for_each(|convolution| layers[0] = layers[0].pooled(convolution));
    let row_lengths = row_lengths(batches.inputs());
    let in_f32 = net.map_scores(batches, |ScoredRow { index, scores, energies }| {
        let (class, lead) = top_of(scores)?;
        let hidden_lengths = energies.iter().map(|energy| f64::from(*energy).sqrt());
        let lengths: Vec<f64> = [row_lengths[index]].into_iter().chain(hidden_lengths).collect();
        let is_settled = activation.is_none_or(|it| lead > worst_case(&layers, &lengths, it.lipschitz()));
        (lead > allowance(&layers, &lengths) + f64::from(f32::MIN_POSITIVE)).then_some((class, is_settled))
    });
    let confirmed = |(row, top): (usize, Option<(u32, bool)>)| {
        let (class, is_settled) = top?;
        let in_f64 = || top_of(&scores_in_f64(net, &parameters, activation?, batches.inputs().row_f64(row)));
        (is_settled || in_f64()?.0 == class).then_some(class)
    };
    in_f32.into_par_iter().enumerate().map(confirmed).collect()
}
