//! A dense layer in training, or the part of one that some hidden units feed.

use std::ops::Range;

use nonvac_core::Parameters;
use pulp::{Simd, WithSimd};

use super::entries::counted;
use super::group::{GROUP, group_from};
use super::product::{Operand, multiply_rows, vectors_mut};
use super::tile::Tile;
use super::trained::{TileStep, Trained};
use crate::request::{Update, VectorUnit};
use crate::simd::{Aligned, LANES, arch};

/// Some hidden units' values on the current tile, and the weights that lead out of them.
pub struct Link {
    layer: usize,
    pub units: Range<usize>,
    /// The units, padded to whole vectors.
    pub columns: usize,
    outputs: usize,
    /// Outputs × columns.
    trained: Trained,
    /// Columns × padded outputs.
    transposed: Aligned,
    /// Rows × columns: the pre-activations, until [`Link::forward`] activates them.
    pub hidden: Aligned,
    /// φ′, until [`Link::backward`] turns it into the loss's gradient in the pre-activations.
    pub slope: Aligned,
}

impl Link {
    /// The columns `units` of a layer's matrix.
    pub fn load(weights_and_state: &[Parameters], update: Update, layer: usize, units: Range<usize>) -> Self {
        let (columns, outputs) = (units.len().next_multiple_of(LANES), weights_and_state[0].layers[layer].outputs);
        let read = |set: &Parameters| {
            let (mut part, layer) = (Aligned::zeros(outputs * columns), &set.layers[layer]);
            for (line, row) in part.chunks_mut(columns).zip(layer.weight.chunks(layer.inputs)) {
                line[..units.len()].copy_from_slice(&row[units.clone()]);
            }
            part
        };
        Self {
            layer,
            columns,
            outputs,
            trained: Trained::load(weights_and_state, update, read),
            transposed: Aligned::zeros(columns * outputs.next_multiple_of(LANES)),
            hidden: Aligned::zeros(Tile::MAX_ROWS * columns),
            slope: Aligned::zeros(Tile::MAX_ROWS * columns),
            units,
        }
    }

    pub fn store(&self, weights_and_state: &mut [Parameters]) {
        self.trained.store(weights_and_state, |part, set| {
            let layer = &mut set.layers[self.layer];
            for (row, line) in layer.weight.chunks_mut(layer.inputs).zip(part.chunks(self.columns)) {
                row[self.units.clone()].copy_from_slice(&line[..self.units.len()]);
            }
        });
    }

    /// Activates the units, and writes their share of the layer's output as rows × padded outputs.
    pub fn forward(&mut self, part: &TileStep, unit: &dyn VectorUnit, out: &mut [f32]) {
        let (rows, padded_outputs) = (part.tile.rows(), self.outputs.next_multiple_of(LANES));
        let used = rows * self.columns;
        part.blank(&mut self.hidden, self.columns);
        unit.activate(&mut self.hidden[..used], &mut self.slope[..used]);
        for (block, rows) in self.trained.weights.chunks(LANES * self.columns).enumerate() {
            for (column, line) in self.transposed.chunks_exact_mut(padded_outputs).enumerate() {
                for (value, row) in line[block * LANES..].iter_mut().zip(rows.chunks_exact(self.columns)) {
                    *value = row[column];
                }
            }
        }
        let matrix = &self.transposed[..self.units.len() * padded_outputs];
        multiply_rows(&self.hidden, rows, self.columns, matrix, padded_outputs, out);
    }

    /// Moves the weights. `errors` is the loss's gradient in the layer's output, and `scale` multiplies the one that
    /// is passed down.
    pub fn backward(&mut self, part: &TileStep, scale: f32, errors: &[f32]) {
        arch().dispatch(Backward { link: self, part, scale, errors });
        self.trained.finish(part);
    }
}

struct Backward<'a> {
    link: &'a mut Link,
    part: &'a TileStep<'a>,
    scale: f32,
    errors: &'a [f32],
}

impl WithSimd for Backward<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { link, part, scale, errors } = self;
        let (rows, columns, outputs, fold) = (part.tile.rows(), link.columns, link.outputs, part.fold);
        let padded_outputs = outputs.next_multiple_of(LANES);

        let (scale, slope) = (simd.splat_f32s(scale), vectors_mut::<S>(&mut link.slope));
        Operand::new(simd, &link.trained.weights, columns).up_to(link.units.len()).multiply_dense(
            errors,
            rows,
            padded_outputs,
            outputs,
            #[inline(always)]
            |index: usize, sum| slope[index] = simd.mul_f32s(simd.mul_f32s(scale, sum), slope[index]),
        );

        let (weights, sums) = (vectors_mut::<S>(&mut link.trained.weights), vectors_mut::<S>(&mut link.trained.sums));
        for first in (0..outputs).step_by(GROUP) {
            let by_row = errors[..rows * padded_outputs].chunks_exact(padded_outputs);
            Operand::new(simd, &link.hidden, columns).up_to(link.units.len()).multiply(
                group_from(first, outputs),
                counted(by_row.map(|row| row.as_chunks::<GROUP>().0[first / GROUP].each_ref())),
                #[inline(always)]
                |index: usize, sum| fold.apply(simd, &mut weights[index], &mut sums[index], sum),
            );
        }
    }
}
