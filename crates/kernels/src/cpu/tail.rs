//! The rest of a net after its second matrix, and the loss. It is small, so each thread trains a copy of its own.

use nonvac_core::Parameters;

use super::link::Link;
use super::loss::loss_and_errors;
use super::tile::Tile;
use super::trained::{Bias, TileStep};
use crate::request::{Update, VectorUnit};
use crate::simd::{Aligned, LANES};

pub struct Tail {
    /// From the second layer on.
    biases: Vec<Option<Bias>>,
    /// From the third layer on.
    links: Vec<Link>,
    outputs: usize,
    /// The scores, and then the loss's gradient in them.
    scores: Aligned,
}

/// The buffer that holds the input of the first of `links`, or else the scores.
fn input_of<'a>(links: &'a mut [Link], scores: &'a mut Aligned, rows: usize) -> &'a mut [f32] {
    let values = links.first_mut().map_or(scores, |link| &mut link.hidden);
    let columns = values.len() / Tile::MAX_ROWS;
    &mut values[..rows * columns]
}

impl Tail {
    pub fn load(weights_and_state: &[Parameters], update: Update) -> Self {
        let (layers, outputs) = (&weights_and_state[0].layers, weights_and_state[0].outputs());
        Self {
            biases: (1..layers.len())
                .map(|at| Bias::load(weights_and_state, update, at, 0..layers[at].outputs))
                .collect(),
            links: (2..layers.len())
                .map(|at| Link::load(weights_and_state, update, at, 0..layers[at].inputs))
                .collect(),
            outputs,
            scores: Aligned::zeros(Tile::MAX_ROWS * outputs.next_multiple_of(LANES)),
        }
    }

    pub fn store(&self, weights_and_state: &mut [Parameters]) {
        self.biases.iter().flatten().for_each(|bias| bias.store(weights_and_state));
        self.links.iter().for_each(|link| link.store(weights_and_state));
    }

    /// Where the second matrix's output goes.
    pub fn input(&mut self, rows: usize) -> &mut [f32] {
        input_of(&mut self.links, &mut self.scores, rows)
    }

    /// After [`Tail::train`], the loss's gradient in the second matrix's output.
    pub fn errors(&self) -> &[f32] {
        self.links.first().map_or(&self.scores, |link| &link.slope)
    }

    /// Goes forward and back. Returns the tile's part of the loss in an epoch's last batch, and otherwise 0.
    pub fn train(&mut self, part: &TileStep, unit: &dyn VectorUnit) -> f64 {
        let rows = part.tile.rows();
        for (at, bias) in self.biases.iter().enumerate() {
            let links = &mut self.links[at..];
            bias.iter().for_each(|bias| bias.add_to(1.0, input_of(links, &mut self.scores, rows)));
            if let [link, later @ ..] = links {
                link.forward(part, unit, input_of(later, &mut self.scores, rows));
            }
        }
        let loss = loss_and_errors(part, &mut self.scores, self.outputs);
        for (at, bias) in self.biases.iter_mut().enumerate().rev() {
            let (earlier, later) = self.links.split_at_mut(at);
            let errors = later.first().map_or(&self.scores, |link| &link.slope);
            bias.iter_mut().for_each(|bias| bias.backward(part, errors));
            if let Some(link) = earlier.last_mut() {
                link.backward(part, 1.0, errors);
            }
        }
        loss
    }
}
