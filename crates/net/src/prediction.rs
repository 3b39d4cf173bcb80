//! A net's predictions, and how far `f32` rounding could have moved them.

use nonvac_bounds::ROUNDING_ALLOWANCE;
use nonvac_core::{Inputs, Layer};

use crate::batches::Batches;
use crate::module::Net;
use crate::scores::ScoredRow;

/// A row's top class.
#[derive(Clone, Copy)]
struct Top {
    class: u32,
    /// How far it is ahead of the next. It is above 0.
    lead: f32,
    /// Whether that is more than rounding could explain.
    is_clear: bool,
}

/// What a net says of each row.
pub struct Predictions {
    /// `None` is a tie, or a score that is not finite.
    rows: Vec<Option<Top>>,
}

/// The sizes of a layer that bound its rounding error.
struct Magnitude {
    longest_row: f64,
    largest_bias: f64,
    width: f64,
}

impl Magnitude {
    fn of(layer: &Layer, scale: f64) -> Self {
        let length = |row: &[f32]| row.iter().map(|value| f64::from(*value).powi(2)).sum::<f64>().sqrt();
        // A weight that is NaN leaves every row in doubt, even one whose zeros skip it.
        let greater = |most: f64, value: f64| if value > most || value.is_nan() { value } else { most };
        let biases = layer.bias.iter().flatten().map(|bias| f64::from(bias.abs()));
        Self {
            longest_row: scale * layer.weight.chunks(layer.inputs).map(length).fold(0.0, greater),
            largest_bias: scale * biases.fold(0.0, greater),
            width: layer.outputs as f64,
        }
    }
}

/// The lead that rounding could explain. Each layer adds error in proportion to its terms, and passes on what it got.
fn doubt(layers: &[Magnitude], input_length: f64, energies: &[f32]) -> f64 {
    let (last, hidden) = layers.split_last().expect("a net has layers");
    let (mut length, mut carried) = (input_length, 0.0);
    for (layer, energy) in hidden.iter().zip(energies) {
        carried = layer.longest_row * (length + carried) + layer.largest_bias + 0.1 * layer.width.sqrt();
        length = f64::from(*energy).sqrt();
    }
    ROUNDING_ALLOWANCE * last.longest_row * (carried + length) + ROUNDING_ALLOWANCE * last.largest_bias
}

fn length(inputs: &Inputs, row: usize) -> f64 {
    if inputs.is_unit_length() {
        return 1.0;
    }
    let mut values = Vec::new();
    inputs.write_sparse_row(row, &mut values);
    values.iter().map(|(_, value)| f64::from(*value).powi(2)).sum::<f64>().sqrt()
}

/// The top class, and its lead.
fn top_of(scores: &[f32]) -> Option<(u32, f32)> {
    let (mut best, mut top, mut second) = (0, f32::NEG_INFINITY, f32::NEG_INFINITY);
    for (class, score) in (scores.len() == 1).then_some(0.0).into_iter().chain(scores.iter().copied()).enumerate() {
        if !score.is_finite() {
            return None;
        } else if score > top {
            (best, top, second) = (class as u32, score, top);
        } else if score > second {
            second = score;
        }
    }
    (top > second).then_some((best, top - second))
}

impl Predictions {
    /// Applies a net to each row.
    pub fn new(net: &Net, batches: &Batches) -> Self {
        let scales = [net.architecture().beta].into_iter().chain(std::iter::repeat(1.0));
        let layers: Vec<_> =
            net.parameters().layers.iter().zip(scales).map(|(it, scale)| Magnitude::of(it, scale)).collect();
        let inputs = batches.inputs();
        let predict = |row: ScoredRow| {
            let (class, lead) = top_of(row.scores)?;
            let doubt = doubt(&layers, length(inputs, row.index), row.energies);
            Some(Top { class, lead, is_clear: f64::from(lead) > doubt + f64::from(f32::MIN_POSITIVE) })
        };
        Self { rows: net.map_scores(batches, predict) }
    }

    /// Each row's class, or `None` for a tie.
    pub fn classes(&self) -> impl Iterator<Item = Option<u32>> {
        self.rows.iter().map(|row| row.map(|top| top.class))
    }

    /// As [`Predictions::classes`], with a near tie counted as a tie, since exact arithmetic might differ.
    pub fn clear_classes(&self) -> impl Iterator<Item = Option<u32>> {
        self.rows.iter().map(|row| row.filter(|top| top.is_clear).map(|top| top.class))
    }

    /// For each row, whether its label leads by more than `threshold`, which is at least 0.
    pub fn leads_by(&self, threshold: f64, labels: &[u32]) -> Vec<bool> {
        let leads = |(row, label): (&Option<Top>, &u32)| {
            row.is_some_and(|top| top.class == *label && f64::from(top.lead) > threshold)
        };
        self.rows.iter().zip(labels).map(leads).collect()
    }

    /// The share of rows that are wrong or tied.
    pub fn error(&self, labels: &[u32]) -> f64 {
        self.classes().zip(labels).filter(|(class, label)| *class != Some(**label)).count() as f64 / labels.len() as f64
    }

    /// The rows that are wrong, or that exact arithmetic might get wrong.
    pub fn possible_errors(&self, labels: &[u32]) -> u64 {
        self.clear_classes().zip(labels).filter(|(class, label)| *class != Some(**label)).count() as u64
    }
}

impl ScoredRow<'_> {
    /// The top class, or `None` for a tie.
    pub fn class(&self) -> Option<u32> {
        top_of(self.scores).map(|(class, _)| class)
    }

    /// The softmax of the scores: one probability for each class.
    pub fn probabilities(&self) -> Vec<f64> {
        let zero = (self.scores.len() == 1).then_some(0.0);
        let scores: Vec<f64> = zero.into_iter().chain(self.scores.iter().map(|score| f64::from(*score))).collect();
        let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let weights: Vec<f64> = scores.iter().map(|score| libm::exp(score - top)).collect();
        let total: f64 = weights.iter().sum();
        weights.into_iter().map(|weight| weight / total).collect()
    }
}
