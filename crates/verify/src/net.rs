//! The net in `f64`, applied to blocks of rows. A block holds one row in each column.

use std::ops::Range;

use faer::{Mat, MatRef};
use nonvac_data::{Inputs, Weights};
use rayon::prelude::*;

use crate::activation::Activation;

const BLOCK_ROWS: usize = 100;

/// F(x) = V φ(β U x̂).
#[derive(Clone)]
pub struct Net {
    pub u: Mat<f64>,
    pub v: Mat<f64>,
    pub beta: f64,
    pub activation: Activation,
}

impl Net {
    pub fn new(weights: &Weights, beta: f64, activation: Activation) -> Self {
        let matrix = |values: &[f32], rows: usize, columns: usize| {
            Mat::from_fn(rows, columns, |i, j| f64::from(values[i * columns + j]))
        };
        let (u, v) = (&weights.u, &weights.v);
        let (u, v) = (matrix(u, weights.width, weights.features), matrix(v, weights.outputs, weights.width));
        Self { u, v, beta, activation }
    }

    /// K.
    pub fn width(&self) -> usize {
        self.u.nrows()
    }

    /// D.
    pub fn outputs(&self) -> usize {
        self.v.nrows()
    }

    /// β U x̂.
    pub fn project(&self, block: &Mat<f64>) -> Mat<f64> {
        &self.u * block * self.beta
    }

    /// φ(β U x̂).
    pub fn hidden(&self, block: &Mat<f64>) -> Mat<f64> {
        self.project(block).map(|&a| self.activation.value(a))
    }

    /// ‖v_y − v_k‖, or ‖v‖ for a binary net.
    pub fn gap(&self, class: usize, rival: usize) -> f64 {
        if self.outputs() == 1 { self.v.norm_l2() } else { (self.v.row(class) - self.v.row(rival)).norm_l2() }
    }

    /// √(‖U − U′‖² + ‖V − V′‖²).
    pub fn distance(&self, other: &Self) -> f64 {
        (&self.u - &other.u).norm_l2().hypot((&self.v - &other.v).norm_l2())
    }
}

/// Each rival k of `class`, with f_y − f_k. A single score f stands for the pair (0, f), so its lead is y·f.
pub fn leads(scores: &[f64], class: usize) -> impl Iterator<Item = (usize, f64)> {
    let score = move |k: usize| if let [f] = scores { k as f64 * f } else { scores[k] };
    (0..scores.len().max(2)).filter(move |&rival| rival != class).map(move |rival| (rival, score(class) - score(rival)))
}

/// The least value. NaN counts as −∞, the worst that a lead can be.
pub fn least(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| if value.is_nan() { f64::NEG_INFINITY } else { value }).fold(f64::INFINITY, f64::min)
}

/// How far `class` is ahead of its nearest rival.
pub fn least_lead(scores: &[f64], class: usize) -> f64 {
    least(leads(scores, class).map(|(_, lead)| lead))
}

/// The normalised rows of a range.
pub fn block(inputs: &Inputs, range: Range<usize>) -> Mat<f64> {
    let rows: Vec<Vec<f64>> = range.clone().map(|row| inputs.unit_row_f64(row)).collect();
    MatRef::from_column_major_slice(&rows.concat(), inputs.features(), range.len()).to_owned()
}

/// All rows in order, as blocks with their ranges.
pub fn blocks(inputs: &Inputs) -> impl IndexedParallelIterator<Item = (Range<usize>, Mat<f64>)> {
    (0..inputs.len()).into_par_iter().step_by(BLOCK_ROWS).map(|start| {
        let range = start..inputs.len().min(start + BLOCK_ROWS);
        (range.clone(), block(inputs, range))
    })
}
