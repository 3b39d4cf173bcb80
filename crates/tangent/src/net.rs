//! A net applied to blocks of rows.

use faer::Mat;
use nonvac_bounds::Minorant;
use nonvac_core::{Layer, Parameters, Rows};
use rayon::prelude::*;

use crate::algebra::vectors_at_a_time;
use crate::linear::{Block, Linear};

/// Whether the caller has asked to stop.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

/// A net's weights, and what they mean.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    /// Its layers.
    pub parameters: &'a Parameters,
    /// Multiplies the first layer, and its bias.
    pub beta: f64,
    /// Its activation.
    pub minorant: Minorant,
}

impl Model<'_> {
    /// Whether both are finite nets of one architecture, which takes rows of this length.
    pub(crate) fn is_comparable(&self, other: &Self, features: usize) -> bool {
        let shape = |layer: &Layer| (layer.inputs, layer.outputs, layer.bias.is_some());
        let is_finite = |model: &Self| model.beta.is_finite() && model.parameters.values().all(f32::is_finite);
        let layers = &self.parameters.layers;
        self.minorant == other.minorant
            && !layers.is_empty()
            && self.parameters.features() == features
            && layers.iter().map(shape).eq(other.parameters.layers.iter().map(shape))
            && is_finite(self)
            && is_finite(other)
    }
}

pub struct Net<'a> {
    pub layers: Vec<Linear<'a>>,
    pub minorant: Minorant,
}

/// What each layer took in and gave out for one block.
pub struct Trace {
    pub inputs: Vec<Block>,
    /// Before the activation. The last are the scores.
    pub outputs: Vec<Mat<f64>>,
}

impl Trace {
    pub fn scores(&self, row: usize) -> &[f64] {
        self.outputs[self.outputs.len() - 1].col_as_slice(row)
    }
}

impl<'a> Net<'a> {
    pub fn new(model: Model<'a>) -> Self {
        let layers = &model.parameters.layers;
        let linear =
            |(index, layer)| Linear::new(layer, if index == 0 { model.beta } else { 1.0 }, index + 1 == layers.len());
        Self { layers: layers.iter().enumerate().map(linear).collect(), minorant: model.minorant }
    }

    /// The number of hidden layers.
    pub fn depth(&self) -> usize {
        self.layers.len() - 1
    }

    pub fn last(&self) -> &Linear<'a> {
        &self.layers[self.depth()]
    }

    pub fn classes(&self) -> usize {
        self.last().outputs()
    }

    pub fn forward(&self, block: Block) -> Trace {
        let mut trace = Trace { outputs: vec![self.layers[0].apply(&block)], inputs: vec![block] };
        for (below, layer) in self.layers[1..].iter().enumerate() {
            let hidden = Block::Dense(trace.outputs[below].map(|&a| self.minorant.value(a)));
            trace.outputs.push(layer.apply(&hidden));
            trace.inputs.push(hidden);
        }
        trace
    }

    /// The net's lead on each row.
    pub fn leads(&self, rows: &Rows) -> Vec<f64> {
        let of_block = |block: &[usize]| {
            let trace = self.forward(Block::read(rows.inputs(), block));
            let lead = |(column, &row): (usize, &usize)| {
                let (scores, label) = (trace.scores(column), rows.labels()[row] as usize);
                let rivals = scores[..label].iter().chain(&scores[label + 1..]);
                scores[label] - rivals.copied().fold(f64::NEG_INFINITY, f64::max)
            };
            block.iter().enumerate().map(lead).collect::<Vec<f64>>()
        };
        self.map_blocks(&Vec::from_iter(0..rows.len()), &|| false, of_block).unwrap_or_default().concat()
    }

    pub fn block_rows(&self) -> usize {
        vectors_at_a_time(self.layers[0].inputs() + 4 * self.layers.iter().map(Linear::outputs).sum::<usize>())
    }

    /// `work` on each block of `rows`, in parallel and in order. `None` if stopped.
    pub fn map_blocks<T: Send>(
        &self,
        rows: &[usize],
        stop: Stop,
        work: impl Fn(&[usize]) -> T + Sync,
    ) -> Option<Vec<T>> {
        rows.par_chunks(self.block_rows()).map(|rows| (!stop()).then(|| work(rows))).collect()
    }
}
