//! A net in `f64`, applied to blocks of rows. A block holds one row in each column.

use std::collections::BTreeSet;
use std::ops::Range;

use faer::Mat;
use nonvac_core::{Convolution, Inputs, Layer, Parameters, Whitening, clear_wide_registers};
use rayon::prelude::*;

use crate::activation::Activation;
use crate::patches;

const BLOCK_ROWS: usize = 100;
/// A convolution's block has fewer rows where their patches would have more values than this.
const MOST_PATCH_VALUES: usize = 1 << 20;
/// Up to this many features, a block has a line for each.
const MOST_DENSE_FEATURES: usize = 4096;

/// Linear layers with φ between them. The paper's net is F(x) = V φ(β U x̂).
#[derive(Clone)]
pub struct Net {
    /// Each layer's weights, with its bias as a last column if it has one.
    pub layers: Vec<Mat<f64>>,
    pub biased: Vec<bool>,
    /// Multiplies the first layer.
    pub beta: f64,
    pub activation: Activation,
    /// With one, the first layer's rows are filters.
    pub convolution: Option<Convolution>,
    /// What is done to each patch first, while the net trains.
    whitening: Option<Whitening>,
}

/// Some rows of the data.
pub struct Block {
    values: Mat<f64>,
    /// For long, sparse rows: the features that some row sets, which are the only ones in `values`.
    places: Option<Vec<usize>>,
}

impl From<Mat<f64>> for Block {
    fn from(values: Mat<f64>) -> Self {
        Self { values, places: None }
    }
}

impl Block {
    fn dense(inputs: &Inputs, range: Range<usize>) -> Mat<f64> {
        let mut values = Mat::zeros(inputs.features(), range.len());
        range
            .enumerate()
            .for_each(|(column, row)| values.col_as_slice_mut(column).copy_from_slice(&inputs.row_f64(row)));
        values
    }

    fn new(net: &Net, inputs: &Inputs, range: Range<usize>) -> Self {
        if inputs.features() <= MOST_DENSE_FEATURES || !inputs.is_sparse() || net.convolution.is_some() {
            return Self { values: Self::dense(inputs, range), places: None };
        }
        let mut rows = vec![Vec::new(); range.len()];
        range.zip(&mut rows).for_each(|(row, entries)| inputs.write_sparse_row(row, entries));
        let places = Vec::from_iter(rows.iter().flatten().map(|entry| entry.0 as usize).collect::<BTreeSet<_>>());
        let mut values = Mat::zeros(places.len(), rows.len());
        for (column, entries) in rows.iter().enumerate() {
            for &(feature, value) in entries {
                values[(places.partition_point(|&place| place < feature as usize), column)] = f64::from(value);
            }
        }
        Self { values, places: Some(places) }
    }
}

/// What one layer did to a block.
pub struct Pass {
    /// The layer's columns that `input` has lines for, unless it has them all.
    places: Option<Vec<usize>>,
    /// With a last row of ones if the layer has a bias.
    pub input: Mat<f64>,
    /// Before the activation. A convolution has a column for each position of each row, here and in `input`.
    pub output: Mat<f64>,
    /// The length of each row that it took in.
    pub lengths: Vec<f64>,
}

impl Pass {
    /// `matrix`, which has the layer's shape, times the input.
    pub fn image(&self, matrix: &Mat<f64>) -> Mat<f64> {
        match &self.places {
            None => matrix * &self.input,
            Some(places) => Mat::from_fn(matrix.nrows(), places.len(), |i, j| matrix[(i, places[j])]) * &self.input,
        }
    }

    /// `left` times the transposed input, for a layer of so many columns.
    pub fn outer(&self, left: &Mat<f64>, columns: usize) -> Mat<f64> {
        let product = left * self.input.transpose();
        let Some(places) = &self.places else { return product };
        let mut whole = Mat::zeros(left.nrows(), columns);
        places.iter().enumerate().for_each(|(line, &place)| whole.col_mut(place).copy_from(product.col(line)));
        whole
    }
}

impl Net {
    pub fn new(parameters: &Parameters, beta: f64, activation: Activation, convolution: Option<Convolution>) -> Self {
        let matrix = |Layer { weight, bias, inputs, outputs }: &Layer| {
            Mat::from_fn(*outputs, inputs + usize::from(bias.is_some()), |i, j| match bias {
                Some(bias) if j == *inputs => f64::from(bias[i]),
                _ => f64::from(weight[i * inputs + j]),
            })
        };
        let biased = parameters.layers.iter().map(|layer| layer.bias.is_some()).collect();
        Self {
            layers: parameters.layers.iter().map(matrix).collect(),
            biased,
            beta,
            activation,
            convolution,
            whitening: None,
        }
    }

    /// The same function, with another factor taken out of its first layer.
    pub fn with_beta(mut self, beta: f64) -> Self {
        self.layers[0] *= self.beta / beta;
        Self { beta, ..self }
    }

    /// The same function, with this whitening taken out of its filters and any earlier one folded in.
    pub fn with_whitening(mut self, whitening: Option<Whitening>) -> Self {
        let size = self.u().ncols();
        if let Some(earlier) = &self.whitening {
            self.layers[0] = self.u() * patches::whitening_map(earlier, size);
        }
        if let Some(later) = &whitening {
            let (map, pixels) = (patches::whitening_map(later, size), later.offset.len());
            // The pixels' part of the map is lower triangular, and the bias depends on them alone.
            for column in (0..pixels).rev().chain(pixels..size) {
                let solved = if column < pixels { column + 1..pixels } else { 0..pixels };
                let known = self.u().get(.., solved.clone()) * map.get(solved, column);
                let own = (self.u().col(column) - known) / map[(column, column)];
                self.layers[0].col_mut(column).copy_from(own);
            }
        }
        Self { whitening, ..self }
    }

    /// The number of hidden layers.
    pub fn depth(&self) -> usize {
        self.layers.len() - 1
    }

    /// The first layer.
    pub fn u(&self) -> &Mat<f64> {
        &self.layers[0]
    }

    /// The last layer. In a linear probe it is also the first.
    pub fn v(&self) -> &Mat<f64> {
        &self.layers[self.depth()]
    }

    /// A layer without its bias, and without β.
    pub fn weights(&self, layer: usize) -> faer::MatRef<'_, f64> {
        self.layers[layer].get(.., ..self.layers[layer].ncols() - usize::from(self.biased[layer]))
    }

    /// K, the number of units in the first layer.
    pub fn width(&self) -> usize {
        self.u().nrows()
    }

    /// The number of scores, which is 1 for a binary net.
    pub fn outputs(&self) -> usize {
        self.v().nrows()
    }

    /// β U x̂, for a net of the paper's shape.
    pub fn project(&self, block: &Mat<f64>) -> Mat<f64> {
        self.u() * block * self.beta
    }

    /// One for each layer. The last output holds the scores.
    pub fn forward(&self, block: Block) -> Vec<Pass> {
        let mut passes = vec![self.apply(0, block)];
        for layer in 1..self.layers.len() {
            let mut hidden = passes[layer - 1].output.map(|&a| self.activation.value(a));
            if let Some(convolution) = self.convolution {
                hidden = patches::pooled(convolution, &hidden);
            }
            passes.push(self.apply(layer, hidden.into()));
        }
        passes
    }

    /// One layer, without its activation.
    fn apply(&self, layer: usize, Block { mut values, mut places }: Block) -> Pass {
        let matrix = &self.layers[layer];
        let lengths = values.col_iter().map(|row| row.norm_l2()).collect();
        if layer == 0
            && let Some(convolution) = self.convolution
        {
            values = patches::patches(convolution, &values);
            if let Some(whitening) = &self.whitening {
                values = patches::whitened(whitening, &values);
            }
        }
        if self.biased[layer] {
            values.resize_with(values.nrows() + 1, values.ncols(), |_, _| 1.0);
            if let Some(places) = &mut places {
                places.push(matrix.ncols() - 1);
            }
        }
        let mut pass = Pass { places, input: values, output: Mat::new(), lengths };
        pass.output = pass.image(matrix) * if layer == 0 { self.beta } else { 1.0 };
        clear_wide_registers();
        pass
    }

    /// Each entry of `c` times φ′ at the same entry of `a`, or at each entry that was pooled into it.
    pub fn through_slopes(&self, c: &Mat<f64>, a: &Mat<f64>) -> Mat<f64> {
        clear_wide_registers();
        let spread = self.convolution.map(|convolution| patches::spread(convolution, c));
        let c = spread.as_ref().unwrap_or(c);
        Mat::from_fn(a.nrows(), a.ncols(), |unit, row| c[(unit, row)] * self.activation.slope(a[(unit, row)]))
    }

    /// ‖v_y − v_k‖, or ‖v‖ for a binary net.
    pub fn gap(&self, class: usize, rival: usize) -> f64 {
        if self.outputs() == 1 { self.v().norm_l2() } else { (self.v().row(class) - self.v().row(rival)).norm_l2() }
    }

    /// The Euclidean distance between all weights and biases.
    pub fn distance(&self, other: &Self) -> f64 {
        self.layers.iter().zip(&other.layers).map(|(ours, theirs)| (ours - theirs).norm_l2()).fold(0.0, f64::hypot)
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

/// The largest value. NaN counts as ∞.
pub fn most(values: impl Iterator<Item = f64>) -> f64 {
    -least(values.map(|value| -value))
}

/// How far `class` is ahead of its nearest rival.
pub fn least_lead(scores: &[f64], class: usize) -> f64 {
    least(leads(scores, class).map(|(_, lead)| lead))
}

fn ranges(inputs: &Inputs, rows: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    (0..inputs.len()).into_par_iter().step_by(rows).map(move |start| start..inputs.len().min(start + rows))
}

/// All rows in order, as blocks with their ranges.
pub fn blocks(net: &Net, inputs: &Inputs) -> impl IndexedParallelIterator<Item = (Range<usize>, Block)> {
    let patch_values = net.convolution.map_or(1, |it| it.positions() * it.patch_len().max(net.width()));
    let rows = (MOST_PATCH_VALUES / patch_values).clamp(1, BLOCK_ROWS);
    ranges(inputs, rows).map(|range| (range.clone(), Block::new(net, inputs, range)))
}

/// The same, with a line for every feature.
pub fn dense_blocks(inputs: &Inputs) -> impl IndexedParallelIterator<Item = (Range<usize>, Mat<f64>)> {
    ranges(inputs, BLOCK_ROWS).map(|range| (range.clone(), Block::dense(inputs, range)))
}
