//! Whether `f32` rounding could have decided a built-in net's class. The formulae are in `docs/proofs.md`.

use nonvac_bounds::{Minorant, ROUNDING_ALLOWANCE};
use nonvac_core::{Convolution, Inputs, Layer, Parameters};
use rayon::prelude::*;

use crate::module::Net;
use crate::prediction::{ScoredRow, top_of};
use crate::rows::batches::Batches;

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
    let mut carried = 0.0;
    for (layer, length) in hidden.iter().zip(lengths) {
        carried = layer.longest_row * (length + carried) + layer.largest_bias + 0.1 * layer.width.sqrt();
    }
    ROUNDING_ALLOWANCE * last.longest_row * (carried + lengths[hidden.len()]) + ROUNDING_ALLOWANCE * last.largest_bias
}

/// The most that rounding can move a lead, if every error pulls the same way.
fn worst_case(layers: &[Magnitude], lengths: &[f64], lipschitz: f64) -> f64 {
    let (last, hidden) = layers.split_last().expect("a net has layers");
    // The length of the error in the next layer's input.
    let mut carried = 0.0;
    for (layer, length) in hidden.iter().zip(lengths) {
        let size = layer.norm * length + layer.largest_bias * layer.width.sqrt();
        let before_activation = layer.norm * carried + layer.sum_error * size;
        carried = lipschitz * before_activation + ACTIVATION_ERROR * (layer.width.sqrt() + size);
    }
    let size = last.longest_row * lengths[hidden.len()] + last.largest_bias;
    // A lead is the difference of two scores.
    2.0 * (last.longest_row * carried + last.sum_error * size)
}

/// `layer` applied to `input`, in `f64`.
fn apply(layer: &Layer, input: &[f64]) -> Vec<f64> {
    let entries: Vec<(usize, f64)> = input.iter().copied().enumerate().filter(|&(_, value)| value != 0.0).collect();
    let output = |(unit, weights): (usize, &[f32])| {
        let product: f64 = entries.iter().map(|&(column, value)| f64::from(weights[column]) * value).sum();
        let bias = layer.bias.as_ref().map_or(0.0, |bias| f64::from(bias[unit]));
        product + bias
    };
    layer.weight.chunks(layer.inputs).enumerate().map(output).collect()
}

/// The forward pass of a stored net in `f64`. `parameters` are its weights.
fn scores_in_f64(net: &Net, parameters: &Parameters, activation: Minorant, row: &[f64]) -> Vec<f64> {
    let (layers, beta) = (&parameters.layers, net.architecture().beta);
    if let Some(convolution) = net.convolution() {
        let mut pooled = vec![0.0; layers[1].inputs];
        for (position, patch) in convolution.patches().of(row).chunks(convolution.patch_len()).enumerate() {
            let region = position / convolution.region_len();
            for (filter, a) in apply(&layers[0], patch).into_iter().enumerate() {
                let share = activation.value(beta * a) / convolution.region_len() as f64;
                pooled[filter * convolution.regions() + region] += share;
            }
        }
        return apply(&layers[1], &pooled);
    }
    let mut values: Vec<f64> = apply(&layers[0], row).into_iter().map(|a| beta * a).collect();
    for layer in &layers[1..] {
        let hidden: Vec<f64> = values.into_iter().map(|a| activation.value(a)).collect();
        values = apply(layer, &hidden);
    }
    values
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

/// What `f32` says of a row's class.
enum Verdict {
    /// The lead is too small to count.
    Unclear,
    /// No rounding can have decided it.
    Clear(u32),
    /// Only the worst case of rounding could have decided it, so it counts if `f64` agrees.
    ToConfirm(u32, Minorant),
}

/// Each row's class, if it leads by the allowance and, wherever the worst case could matter, also leads in `f64`.
pub(crate) fn clear_classes(net: &Net, batches: &Batches) -> Vec<Option<u32>> {
    let parameters = net.parameters();
    let mut layers = vec![Magnitude::of(&parameters.layers[0], net.architecture().beta)];
    layers.extend(parameters.layers[1..].iter().map(|layer| Magnitude::of(layer, 1.0)));
    if let Some(convolution) = net.convolution() {
        layers[0] = layers[0].pooled(convolution);
    }

    let row_lengths = row_lengths(batches.inputs());
    let activation = net.architecture().unit.minorant();
    let verdicts = net.map_scores(batches, |ScoredRow { index, scores, energies }| {
        let mut lengths = vec![row_lengths[index]];
        lengths.extend(energies.iter().map(|&energy| f64::from(energy).sqrt()));
        // Each comparison fails for NaN, which so leaves the row in doubt.
        let least_lead = allowance(&layers, &lengths) + f64::from(f32::MIN_POSITIVE);
        let Some(top) = top_of(scores).filter(|top| top.lead > least_lead) else {
            return Verdict::Unclear;
        };
        match activation {
            Some(known) if top.lead > worst_case(&layers, &lengths, known.lipschitz()) => Verdict::Clear(top.class),
            Some(known) => Verdict::ToConfirm(top.class, known),
            // A user's own activation has no form in `f64`.
            None => Verdict::Clear(top.class),
        }
    });

    let settle = |(row, verdict): (usize, Verdict)| match verdict {
        Verdict::Unclear => None,
        Verdict::Clear(class) => Some(class),
        Verdict::ToConfirm(class, activation) => {
            let exact = top_of(&scores_in_f64(net, &parameters, activation, &batches.inputs().row_f64(row)))?;
            (exact.class == class).then_some(class)
        }
    };
    verdicts.into_par_iter().enumerate().map(settle).collect()
}
