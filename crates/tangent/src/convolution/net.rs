//! A convolutional net in `f64`, applied to one row at a time.

use faer::Mat;
use nonvac_core::{Convolution, Patches, Rows};
use rayon::prelude::*;

use super::activation::Activation;
use crate::algebra::{dot, product};
use crate::linear::Linear;
use crate::net::{Model, lead};

pub struct Net {
    pub convolution: Convolution,
    patches: Patches,
    pub activation: Activation,
    /// W̄ᵀ: a filter in each column.
    pub filters: Mat<f64>,
    /// V̄ᵀ: a class in each column. Its rows go by filter, and then by region.
    pub head: Mat<f64>,
}

/// What the net made of one row.
pub struct Trace {
    /// x̄ for each position, as columns, region by region.
    pub patches: Mat<f64>,
    /// The filters' outputs before the activation, as positions × filters.
    pub a: Mat<f64>,
    /// h̄, the pooled hidden values, with a last 1 if the head has a bias.
    pub hidden: Vec<f64>,
    pub scores: Vec<f64>,
}

impl Net {
    pub fn new(convolution: Convolution, Model { parameters, beta, minorant }: Model) -> Self {
        let layers = [Linear::new(&parameters.layers[0], beta, false), Linear::new(&parameters.layers[1], 1.0, true)];
        let [filters, head] = layers.map(|layer| layer.transposed(0..layer.outputs(), 0..layer.barred_inputs()));
        Self { convolution, patches: convolution.patches(), activation: Activation::new(minorant), filters, head }
    }

    pub fn width(&self) -> usize {
        self.filters.ncols()
    }

    pub fn classes(&self) -> usize {
        self.head.ncols()
    }

    /// The length of h.
    pub fn pooled(&self) -> usize {
        self.width() * self.convolution.regions()
    }

    pub fn forward(&self, row: &[f64]) -> Trace {
        let size = self.convolution.patch_len();
        let mut patches = Mat::zeros(self.filters.nrows(), self.convolution.positions());
        for (position, columns) in self.patches.columns().chunks(size).enumerate() {
            let (pixels, for_bias) = patches.col_as_slice_mut(position).split_at_mut(size);
            for (pixel, &column) in pixels.iter_mut().zip(columns) {
                // Padding has the column after the last.
                *pixel = row.get(column as usize).copied().unwrap_or(0.0);
            }
            for_bias.fill(1.0);
        }
        let a = product(patches.transpose(), self.filters.as_ref());
        let mut hidden = self.means(&a, |a| self.activation.value(a));
        hidden.resize(self.head.nrows(), 1.0);
        Trace { scores: self.scores(&hidden), patches, a, hidden }
    }

    /// The mean of `of` over each filter's regions, for values that are laid out like a.
    pub fn means(&self, values: &Mat<f64>, of: impl Fn(f64) -> f64) -> Vec<f64> {
        let mut means = Vec::with_capacity(self.head.nrows());
        let mut mapped = Vec::new();
        for filter in 0..self.width() {
            // Summing apart lets each look-up start before the last one has ended.
            mapped.clear();
            mapped.extend(values.col_as_slice(filter).iter().map(|&value| of(value)));
            for region in mapped.chunks(self.convolution.region_len()) {
                means.push(region.iter().sum::<f64>() / region.len() as f64);
            }
        }
        means
    }

    pub fn scores(&self, hidden: &[f64]) -> Vec<f64> {
        (0..self.classes()).map(|class| dot(self.head.col_as_slice(class), hidden)).collect()
    }

    /// c = Vᵀ(1_y − 1_k), without the bias.
    pub fn pull_back(&self, [class, rival]: [usize; 2]) -> Vec<f64> {
        let pairs = self.head.col_as_slice(class).iter().zip(self.head.col_as_slice(rival));
        pairs.take(self.pooled()).map(|(own, other)| own - other).collect()
    }

    /// The net's lead on each row.
    pub fn leads(&self, rows: &Rows) -> Vec<f64> {
        let of_row = |row: usize| lead(&self.forward(&rows.inputs().row_f64(row)).scores, rows.labels()[row] as usize);
        (0..rows.len()).into_par_iter().map(of_row).collect()
    }
}
