//! The forward pass of a net of any depth. A row's result does not depend on its neighbours.

use nonvac_core::{Layer, Parameters};

use super::group::GROUP;
use super::panel::{MAX_COLUMNS, Panel, transposed};
use super::product::multiply_rows;
use super::tile::Tile;
use super::trained::add_bias;
use crate::request::VectorUnit;
use crate::simd::{Aligned, LANES};

/// What a net says of some rows, row by row.
pub struct Scored {
    /// Rows × outputs.
    pub scores: Vec<f32>,
    /// Rows × hidden layers: each ‖h‖².
    pub energies: Vec<f32>,
}

/// A net in the layout of the forward products.
pub struct Forward<'a> {
    layers: &'a [Layer],
    unit: &'a dyn VectorUnit,
    beta: f32,
    panels: Vec<Panel>,
    /// The matrices after the first.
    later: Vec<Aligned>,
}

fn padded_outputs(layer: &Layer) -> usize {
    layer.outputs.next_multiple_of(LANES)
}

impl<'a> Forward<'a> {
    /// `beta` multiplies the first layer's output.
    pub fn new(parameters: &'a Parameters, unit: &'a dyn VectorUnit, beta: f32) -> Self {
        let layers = &parameters.layers[..];
        let later = layers[1..].iter().map(|layer| transposed(&layer.weight, layer.inputs)).collect();
        Self { layers, unit, beta, panels: Panel::all(&layers[0].weight, layers[0].inputs), later }
    }

    /// Scores the rows of a tile.
    pub fn run(&self, tile: &Tile) -> Scored {
        let (rows, depth) = (tile.rows(), self.later.len());
        let mut energies = vec![0.0; rows * depth];
        let mut values = self.project(tile);
        for (at, (layers, matrix)) in self.layers.windows(2).zip(&self.later).enumerate() {
            let (stride, columns) = (padded_outputs(&layers[0]), padded_outputs(&layers[1]));
            let mut slope = vec![0.0; stride];
            for (row, energies) in values.chunks_mut(stride).zip(energies.chunks_mut(depth)) {
                self.unit.activate(row, &mut slope);
                energies[at] = energy(row);
            }
            let mut next = Aligned::zeros(rows.next_multiple_of(GROUP) * columns);
            multiply_rows(&values, rows, stride, matrix, columns, &mut next);
            layers[1].bias.iter().for_each(|bias| add_bias(bias, columns, 1.0, &mut next));
            values = next;
        }
        let last = &self.layers[depth];
        let scores = values.chunks(padded_outputs(last)).take(rows).flat_map(|row| &row[..last.outputs]);
        Scored { scores: scores.copied().collect(), energies }
    }

    /// The first layer's output, as rows × padded width.
    fn project(&self, tile: &Tile) -> Aligned {
        let (first, stride) = (&self.layers[0], padded_outputs(&self.layers[0]));
        let mut values = Aligned::zeros(tile.rows().next_multiple_of(GROUP) * stride);
        let mut part = Aligned::zeros(tile.rows() * MAX_COLUMNS);
        for panel in &self.panels {
            panel.project(tile, self.beta, &mut part);
            for (row, own) in values.chunks_mut(stride).zip(part.chunks(panel.columns())).take(tile.rows()) {
                row[panel.first_unit..][..panel.units].copy_from_slice(&own[..panel.units]);
            }
        }
        first.bias.iter().for_each(|bias| add_bias(bias, stride, self.beta, &mut values));
        values
    }
}

/// ‖row‖², for a whole number of vectors.
fn energy(row: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for lanes in row.as_chunks::<LANES>().0 {
        sums.iter_mut().zip(lanes).for_each(|(sum, value)| *sum += value * value);
    }
    sums.iter().sum()
}
