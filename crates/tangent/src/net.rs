//! A dense net in `f64`, applied to blocks of rows.

use faer::Mat;
use nonvac_bounds::Minorant;
use nonvac_core::{Parameters, Rows};
use rayon::prelude::*;

use crate::algebra::vectors_at_a_time;
use crate::linear::{Block, Linear};

/// Whether the caller has asked to stop.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

/// For work that always runs to its end.
pub const NEVER_STOP: Stop = &|| false;

/// A net's weights, and what they mean.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    /// Its layers. A linear probe has one.
    pub parameters: &'a Parameters,
    /// Multiplies the first layer, and its bias.
    pub beta: f64,
    /// Its activation. A linear probe has none, and ignores this.
    pub minorant: Minorant,
}

impl Model<'_> {
    fn activation(&self) -> Minorant {
        if self.parameters.layers.len() == 1 { Minorant::Identity } else { self.minorant }
    }

    fn is_finite(&self) -> bool {
        self.beta.is_finite() && self.parameters.values().all(f32::is_finite)
    }

    /// Whether both are finite nets of one shape and activation, whose first layer has so many inputs.
    pub(crate) fn is_comparable(&self, other: &Self, inputs: usize) -> bool {
        !self.parameters.layers.is_empty()
            && self.parameters.features() == inputs
            && self.parameters.shape(None) == other.parameters.shape(None)
            && self.activation() == other.activation()
            && self.is_finite()
            && other.is_finite()
    }

    /// Whether there are rows, and the net has a score for the label of each.
    pub(crate) fn knows_labels_of(&self, rows: &Rows) -> bool {
        let classes = self.parameters.outputs().max(2);
        !rows.is_empty() && rows.labels().iter().all(|&label| (label as usize) < classes)
    }
}

/// A net as the theorem sees it: β is part of the first layer, and there is a score for each class.
pub struct Net<'a> {
    pub layers: Vec<Linear<'a>>,
    pub minorant: Minorant,
}

/// What each layer took in and gave out for one block.
pub struct Trace {
    /// Each layer's input h.
    pub inputs: Vec<Block>,
    /// Each layer's output a, before the activation. The last are the scores.
    pub outputs: Vec<Mat<f64>>,
}

impl Trace {
    pub fn scores(&self, row: usize) -> &[f64] {
        self.outputs[self.outputs.len() - 1].col_as_slice(row)
    }
}

impl<'a> Net<'a> {
    pub fn new(model: Model<'a>) -> Self {
        let stored = &model.parameters.layers;
        let mut layers = Vec::new();
        for (index, layer) in stored.iter().enumerate() {
            let factor = if index == 0 { model.beta } else { 1.0 };
            let gives_scores = index + 1 == stored.len();
            layers.push(Linear::new(layer, factor, gives_scores));
        }
        Self { layers, minorant: model.activation() }
    }

    /// The number of hidden layers, which is also the index of the last layer.
    pub fn depth(&self) -> usize {
        self.layers.len() - 1
    }

    pub fn hidden_layers(&self) -> &[Linear<'a>] {
        &self.layers[..self.depth()]
    }

    pub fn last(&self) -> &Linear<'a> {
        &self.layers[self.depth()]
    }

    pub fn classes(&self) -> usize {
        self.last().outputs()
    }

    /// The move ΔW̄ of each layer, from `twin` to this net.
    pub fn moves_from(&self, twin: &Self) -> Vec<Linear<'a>> {
        self.layers.iter().zip(&twin.layers).map(|(own, other)| own.minus(*other)).collect()
    }

    pub fn forward(&self, block: Block) -> Trace {
        let mut trace = Trace { inputs: Vec::new(), outputs: Vec::new() };
        let mut h = block;
        for layer in self.hidden_layers() {
            let a = layer.apply(&h);
            trace.inputs.push(h);
            h = Block::Dense(a.map(|&a| self.minorant.value(a)));
            trace.outputs.push(a);
        }
        trace.outputs.push(self.last().apply(&h));
        trace.inputs.push(h);
        trace
    }

    /// The net's lead on each row, over its nearest rival.
    pub fn leads(&self, rows: &Rows) -> Vec<f64> {
        let blocks = self.map_blocks(rows.len(), NEVER_STOP, |block| {
            let trace = self.forward(Block::read(rows.inputs(), block));
            let mut leads = Vec::with_capacity(block.len());
            for (column, &row) in block.iter().enumerate() {
                leads.push(lead(trace.scores(column), rows.labels()[row] as usize));
            }
            leads
        });
        blocks.unwrap_or_default().concat()
    }

    /// How many rows to pass through the net at once.
    pub fn block_rows(&self) -> usize {
        let units: usize = self.layers.iter().map(Linear::outputs).sum();
        vectors_at_a_time(self.layers[0].inputs() + 4 * units)
    }

    /// Cuts `0..rows` into blocks, and does `work` on them in parallel. The results are in order. `None` if stopped.
    pub fn map_blocks<T: Send>(&self, rows: usize, stop: Stop, work: impl Fn(&[usize]) -> T + Sync) -> Option<Vec<T>> {
        let rows: Vec<usize> = (0..rows).collect();
        rows.par_chunks(self.block_rows()).map(|block| if stop() { None } else { Some(work(block)) }).collect()
    }
}

/// How far the score of `label` is ahead of the best other score.
pub fn lead(scores: &[f64], label: usize) -> f64 {
    let mut best_rival = f64::NEG_INFINITY;
    for (class, &score) in scores.iter().enumerate() {
        if class != label {
            best_rival = best_rival.max(score);
        }
    }
    scores[label] - best_rival
}
