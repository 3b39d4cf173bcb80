//! One layer in `f64`, read in pieces from its `f32` weights so that no whole copy is made.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use nonvac_core::{Inputs, Layer};

use crate::algebra::{dot, pieces, vectors_at_a_time};

/// What a layer takes in, for several rows. The 1 that meets the bias is not stored.
pub enum Block {
    /// One row in each column.
    Dense(Mat<f64>),
    /// Each row's values that are not 0, with their places.
    Sparse(Vec<Vec<(usize, f64)>>),
}

impl Block {
    /// Up to this length, rows are held in full.
    pub const MOST_DENSE_FEATURES: usize = 4096;

    pub fn read(inputs: &Inputs, rows: &[usize]) -> Self {
        if inputs.features() > Self::MOST_DENSE_FEATURES && inputs.is_sparse() {
            let mut entries = Vec::new();
            let filled = |row| {
                inputs.write_sparse_row(row, &mut entries);
                entries.iter().map(|&(place, value)| (place as usize, f64::from(value))).collect()
            };
            return Self::Sparse(rows.iter().copied().map(filled).collect());
        }
        let mut block = Mat::zeros(inputs.features(), rows.len());
        for (column, &row) in rows.iter().enumerate() {
            block.col_as_slice_mut(column).copy_from_slice(&inputs.row_f64(row));
        }
        Self::Dense(block)
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Dense(block) => block.ncols(),
            Self::Sparse(rows) => rows.len(),
        }
    }

    pub fn squared_norm(&self, row: usize) -> f64 {
        match self {
            Self::Dense(block) => dot(block.col_as_slice(row), block.col_as_slice(row)),
            Self::Sparse(rows) => rows[row].iter().map(|(_, value)| value * value).sum(),
        }
    }

    /// h̄, which has a last 1 if `length` leaves room for it.
    pub fn barred(&self, length: usize) -> Mat<f64> {
        let Self::Dense(block) = self else { unreachable!("sparse rows are too long to be shaped") };
        let mut barred = Mat::ones(length, block.ncols());
        barred.get_mut(..block.nrows(), ..).copy_from(block);
        barred
    }
}

/// W̄, or the difference of two: the weights, with any bias as a last column.
#[derive(Clone, Copy)]
pub struct Linear<'a> {
    own: (&'a Layer, f64),
    less: Option<(&'a Layer, f64)>,
    /// Whether its one output f stands for the two scores −f/2 and f/2.
    is_halved: bool,
}

impl<'a> Linear<'a> {
    pub fn new(layer: &'a Layer, scale: f64, gives_scores: bool) -> Self {
        Self { own: (layer, scale), less: None, is_halved: gives_scores && layer.outputs == 1 }
    }

    /// ΔW̄, for a layer of the same shape.
    pub fn minus(self, other: Self) -> Self {
        Self { less: Some(other.own), ..self }
    }

    pub fn inputs(&self) -> usize {
        self.own.0.inputs
    }

    pub fn barred_inputs(&self) -> usize {
        self.inputs() + usize::from(self.own.0.bias.is_some())
    }

    pub fn outputs(&self) -> usize {
        if self.is_halved { 2 } else { self.own.0.outputs }
    }

    /// ‖h̄‖² for one row of a block that this layer takes in.
    pub fn barred_square(&self, block: &Block, row: usize) -> f64 {
        block.squared_norm(row) + f64::from(self.own.0.bias.is_some())
    }

    /// Adds `factor` times a part of one row to `sum`, starting at column `first`.
    #[inline]
    pub fn add_row(&self, output: usize, first: usize, factor: f64, sum: &mut [f64]) {
        let (output, factor) = if self.is_halved { (0, factor * (output as f64 - 0.5)) } else { (output, factor) };
        let less = self.less.map(|(layer, scale)| (layer, -scale));
        for (layer, scale) in std::iter::once(self.own).chain(less) {
            let (weights, scale) = (&layer.weight[output * layer.inputs..][first..layer.inputs], factor * scale);
            sum.iter_mut().zip(weights).for_each(|(sum, &weight)| *sum += scale * f64::from(weight));
            if let (Some(sum), Some(bias)) = (sum.get_mut(weights.len()), &layer.bias) {
                *sum += scale * f64::from(bias[output]);
            }
        }
    }

    fn entry(&self, output: usize, input: usize) -> f64 {
        let mut entry = [0.0];
        self.add_row(output, input, 1.0, &mut entry);
        entry[0]
    }

    /// The bias of one output, or 0.
    pub fn bias(&self, output: usize) -> f64 {
        self.entry(output, self.inputs())
    }

    /// The transpose of a part: each column holds one output's weights.
    pub fn part(&self, outputs: Range<usize>, inputs: Range<usize>) -> Mat<f64> {
        let mut part = Mat::zeros(inputs.len(), outputs.len());
        for (column, output) in outputs.enumerate() {
            self.add_row(output, inputs.start, 1.0, part.col_as_slice_mut(column));
        }
        part
    }

    /// The outputs, in pieces whose weights fit in memory.
    pub fn panels(&self) -> Vec<Range<usize>> {
        pieces(self.outputs(), vectors_at_a_time(self.inputs()))
    }

    /// W̄ h̄, with one row of the block in each column.
    pub fn apply(&self, block: &Block) -> Mat<f64> {
        let biases: Vec<f64> = (0..self.outputs()).map(|output| self.bias(output)).collect();
        let mut result = Mat::from_fn(self.outputs(), block.rows(), |output, _| biases[output]);
        match block {
            Block::Dense(block) => {
                for panel in self.panels() {
                    let weights = self.part(panel.clone(), 0..self.inputs());
                    matmul(result.get_mut(panel, ..), Accum::Add, weights.transpose(), block, 1.0, Par::Seq);
                }
            }
            Block::Sparse(rows) => {
                for output in 0..self.outputs() {
                    for (row, entries) in rows.iter().enumerate() {
                        let terms = entries.iter().map(|&(input, value)| self.entry(output, input) * value);
                        result[(output, row)] += terms.sum::<f64>();
                    }
                }
            }
        }
        result
    }

    /// Wᵀ g for each column g.
    pub fn pull_back(&self, columns: &Mat<f64>) -> Mat<f64> {
        let mut result = Mat::zeros(self.inputs(), columns.ncols());
        for panel in self.panels() {
            let weights = self.part(panel.clone(), 0..self.inputs());
            matmul(&mut result, Accum::Add, &weights, columns.get(panel, ..), 1.0, Par::Seq);
        }
        result
    }

    /// Wᵀ(1_y − 1_k) for each pair of outputs [y, k].
    pub fn pull_back_leads(&self, pairs: impl ExactSizeIterator<Item = [usize; 2]>) -> Mat<f64> {
        let mut result = Mat::zeros(self.inputs(), pairs.len());
        for (column, [class, rival]) in pairs.enumerate() {
            self.add_row(class, 0, 1.0, result.col_as_slice_mut(column));
            self.add_row(rival, 0, -1.0, result.col_as_slice_mut(column));
        }
        result
    }
}
