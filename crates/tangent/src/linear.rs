//! One layer in `f64`, read in pieces from its `f32` weights so that no whole copy is made.

use std::ops::Range;

use faer::Mat;
use nonvac_core::{Inputs, Layer};

use crate::algebra::{add_product, pieces, squared_length, vectors_at_a_time};

/// What a layer takes in, h, for several rows of the data. The 1 that meets the bias is not stored.
pub enum Block {
    /// One row of the data in each column.
    Dense(Mat<f64>),
    /// Each row's values that are not 0, with their places.
    Sparse(Vec<Vec<(usize, f64)>>),
}

impl Block {
    /// Up to this length, even sparse rows are held in full.
    pub const MOST_DENSE_FEATURES: usize = 4096;

    pub fn read(inputs: &Inputs, rows: &[usize]) -> Self {
        if inputs.features() > Self::MOST_DENSE_FEATURES && inputs.is_sparse() {
            let mut block = Vec::with_capacity(rows.len());
            let mut entries = Vec::new();
            for &row in rows {
                inputs.write_sparse_row(row, &mut entries);
                block.push(entries.iter().map(|&(place, value)| (place as usize, f64::from(value))).collect());
            }
            return Self::Sparse(block);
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

    pub fn squared_length(&self, row: usize) -> f64 {
        match self {
            Self::Dense(block) => squared_length(block.col_as_slice(row)),
            Self::Sparse(rows) => rows[row].iter().map(|(_, value)| value * value).sum(),
        }
    }
}

/// A layer's stored weights and bias, times a factor.
#[derive(Clone, Copy)]
struct Scaled<'a> {
    layer: &'a Layer,
    factor: f64,
}

impl Scaled<'_> {
    /// Adds `factor` times one output's row of W̄ to `sum`, from column `first` on, for as long as `sum` is.
    #[inline]
    fn add_row(self, output: usize, first: usize, factor: f64, sum: &mut [f64]) {
        let Layer { weight, bias, inputs, .. } = self.layer;
        let factor = factor * self.factor;
        let weights = &weight[output * inputs..][first..*inputs];
        for (sum, &weight) in sum.iter_mut().zip(weights) {
            *sum += factor * f64::from(weight);
        }
        if let (Some(sum), Some(bias)) = (sum.get_mut(weights.len()), bias) {
            *sum += factor * f64::from(bias[output]);
        }
    }
}

/// A layer's matrix W̄, which has any bias as a last column, or the difference ΔW̄ of two such matrices.
#[derive(Clone, Copy)]
pub struct Linear<'a> {
    added: Scaled<'a>,
    subtracted: Option<Scaled<'a>>,
    /// Whether its one stored output f stands for the two scores −f/2 and f/2.
    is_binary: bool,
}

impl<'a> Linear<'a> {
    /// `layer` times `factor`. Only a net's last layer `gives_scores`.
    pub fn new(layer: &'a Layer, factor: f64, gives_scores: bool) -> Self {
        Self { added: Scaled { layer, factor }, subtracted: None, is_binary: gives_scores && layer.outputs == 1 }
    }

    /// The move from `other`, a layer of the same shape, to this one.
    pub fn minus(self, other: Self) -> Self {
        Self { subtracted: Some(other.added), ..self }
    }

    fn has_bias(&self) -> bool {
        self.added.layer.bias.is_some()
    }

    pub fn inputs(&self) -> usize {
        self.added.layer.inputs
    }

    /// The length of h̄, which is the number of columns of W̄.
    pub fn barred_inputs(&self) -> usize {
        self.inputs() + usize::from(self.has_bias())
    }

    pub fn outputs(&self) -> usize {
        if self.is_binary { 2 } else { self.added.layer.outputs }
    }

    /// The vectors h̄ of a dense block that this layer takes in: each h, with a last 1 if there is a bias.
    pub fn barred(&self, block: &Block) -> Mat<f64> {
        let Block::Dense(block) = block else { unreachable!("rows that are held sparse get an isotropic Σ") };
        let mut barred = Mat::ones(self.barred_inputs(), block.ncols());
        barred.get_mut(..block.nrows(), ..).copy_from(block);
        barred
    }

    /// The squared length of h̄ for one row of any block that this layer takes in.
    pub fn barred_squared_length(&self, block: &Block, row: usize) -> f64 {
        block.squared_length(row) + f64::from(self.has_bias())
    }

    /// Adds `factor` times one output's row to `sum`, from column `first` on, for as long as `sum` is.
    #[inline]
    pub fn add_row(&self, output: usize, first: usize, factor: f64, sum: &mut [f64]) {
        let (stored_output, factor) =
            if self.is_binary { (0, factor * (output as f64 - 0.5)) } else { (output, factor) };
        self.added.add_row(stored_output, first, factor, sum);
        if let Some(subtracted) = self.subtracted {
            subtracted.add_row(stored_output, first, -factor, sum);
        }
    }

    fn entry(&self, output: usize, input: usize) -> f64 {
        let mut entry = [0.0];
        self.add_row(output, input, 1.0, &mut entry);
        entry[0]
    }

    /// The transpose of a submatrix: each column holds one output's weights.
    pub fn transposed(&self, outputs: Range<usize>, inputs: Range<usize>) -> Mat<f64> {
        let mut transposed = Mat::zeros(inputs.len(), outputs.len());
        for (column, output) in outputs.enumerate() {
            self.add_row(output, inputs.start, 1.0, transposed.col_as_slice_mut(column));
        }
        transposed
    }

    /// The outputs, in pieces whose weights fit in memory.
    pub fn panels(&self) -> Vec<Range<usize>> {
        pieces(self.outputs(), vectors_at_a_time(self.inputs()))
    }

    /// The layer's output W̄h̄, with a column for each row of the block.
    pub fn apply(&self, block: &Block) -> Mat<f64> {
        // Without a bias, the column after the last input reads as 0.
        let biases: Vec<f64> = (0..self.outputs()).map(|output| self.entry(output, self.inputs())).collect();
        let mut result = Mat::from_fn(self.outputs(), block.rows(), |output, _| biases[output]);
        match block {
            Block::Dense(block) => {
                for panel in self.panels() {
                    let weights = self.transposed(panel.clone(), 0..self.inputs());
                    add_product(result.get_mut(panel, ..), weights.transpose(), block.as_ref());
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

    /// Passes each column g down through the layer, which gives c = Wᵀg.
    pub fn pull_back(&self, columns: &Mat<f64>) -> Mat<f64> {
        let mut result = Mat::zeros(self.inputs(), columns.ncols());
        for panel in self.panels() {
            let weights = self.transposed(panel.clone(), 0..self.inputs());
            add_product(result.as_mut(), weights.as_ref(), columns.get(panel, ..));
        }
        result
    }

    /// The same for g = 1_y − 1_k, with a column for each pair of classes [y, k].
    pub fn pull_back_leads(&self, classes: impl ExactSizeIterator<Item = [usize; 2]>) -> Mat<f64> {
        let mut result = Mat::zeros(self.inputs(), classes.len());
        for (column, [class, rival]) in classes.enumerate() {
            self.add_row(class, 0, 1.0, result.col_as_slice_mut(column));
            self.add_row(rival, 0, -1.0, result.col_as_slice_mut(column));
        }
        result
    }
}
