//! The first layer in training, or one panel of it, with the update folded into the gradient's pass.

use std::ops::Range;

use nonvac_core::Parameters;
use pulp::{Simd, WithSimd};

use super::group::NO_LINE;
use super::link::Link;
use super::panel::{project, transposed, write_back};
use super::product::{Operand, vectors_mut};
use super::trained::{Bias, TileStep, Trained};
use crate::request::{Update, VectorUnit};
use crate::simd::{LANES, arch, prefetch};

/// The weights into some units of the first layer.
pub struct FirstLayer {
    units: Range<usize>,
    /// Features × columns, where the columns are the units padded to whole vectors.
    matrix: Trained,
    bias: Option<Bias>,
}

impl FirstLayer {
    pub fn load(weights_and_state: &[Parameters], update: Update, units: Range<usize>) -> Self {
        let features = weights_and_state[0].features();
        let within = units.start * features..units.end * features;
        let read = |set: &Parameters| transposed(&set.layers[0].weight[within.clone()], features);
        Self {
            matrix: Trained::load(weights_and_state, update, read),
            bias: Bias::load(weights_and_state, update, 0, units.clone()),
            units,
        }
    }

    pub fn store(&self, weights_and_state: &mut [Parameters]) {
        let features = weights_and_state[0].features();
        let within = self.units.start * features..self.units.end * features;
        self.matrix.store(weights_and_state, |values, set| {
            write_back(values, &mut set.layers[0].weight[within.clone()], features);
        });
        if let Some(bias) = &self.bias {
            bias.store(weights_and_state);
        }
    }

    /// Writes the units' outputs, as rows × columns.
    pub fn forward(&self, part: &TileStep, beta: f32, out: &mut [f32]) {
        project(&self.matrix.weights, self.units.len(), part.tile, beta, out);
        if let Some(bias) = &self.bias {
            bias.add_to(beta, out);
        }
    }

    /// Moves the weights by one tile's gradient. `errors` is β times the loss's gradient in the units' outputs.
    pub fn backward(&mut self, part: &TileStep, errors: &[f32]) {
        if let Some(bias) = &mut self.bias {
            bias.backward(part, errors);
        }
        arch().dispatch(Backward { layer: self, part, errors });
        self.matrix.finish(part);
    }
}

/// The weights into and out of some hidden units.
pub struct Units {
    first: FirstLayer,
    link: Link,
}

impl Units {
    pub fn load(weights_and_state: &[Parameters], update: Update, units: Range<usize>) -> Self {
        Self {
            first: FirstLayer::load(weights_and_state, update, units.clone()),
            link: Link::load(weights_and_state, update, 1, units),
        }
    }

    pub fn store(&self, weights_and_state: &mut [Parameters]) {
        self.first.store(weights_and_state);
        self.link.store(weights_and_state);
    }

    /// Writes these units' share of the second layer's output, as rows × padded outputs.
    pub fn forward(&mut self, part: &TileStep, unit: &dyn VectorUnit, beta: f32, share: &mut [f32]) {
        self.first.forward(part, beta, &mut self.link.hidden[..part.tile.rows() * self.link.columns]);
        self.link.forward(part, unit, share);
    }

    /// Moves the weights by one tile's gradient. `errors` is the loss's gradient in the second layer's output.
    pub fn backward(&mut self, part: &TileStep, beta: f32, errors: &[f32]) {
        self.link.backward(part, beta, errors);
        self.first.backward(part, &self.link.slope);
    }
}

struct Backward<'a> {
    layer: &'a mut FirstLayer,
    part: &'a TileStep<'a>,
    errors: &'a [f32],
}

impl WithSimd for Backward<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (FirstLayer { units, matrix, .. }, TileStep { tile, fold, .. }) = (self.layer, *self.part);
        let (weights, sums) = (vectors_mut::<S>(&mut matrix.weights), vectors_mut::<S>(&mut matrix.sums));
        let columns = units.len().next_multiple_of(LANES);
        let errors = Operand::new(simd, self.errors, columns).up_to(units.len());
        for group in tile.by_column.groups() {
            // In a wide net these rows have left the cache, and the product takes long enough to hide their return.
            for line in group.lines.into_iter().filter(|line| *line != NO_LINE) {
                for first in (line * columns..).step_by(LANES).take(columns / LANES) {
                    if fold.moves_weights() {
                        prefetch(weights.as_ptr().cast::<f32>().wrapping_add(first));
                    }
                    prefetch(sums.as_ptr().cast::<f32>().wrapping_add(first));
                }
            }
            errors.multiply(
                group.lines,
                group.entries(),
                #[inline(always)]
                |index: usize, sum| fold.apply(simd, &mut weights[index], &mut sums[index], sum),
            );
        }
        let stride = columns / S::F32_LANES;
        for absent in &tile.absent_columns {
            let range = absent.start as usize * stride..absent.end as usize * stride;
            for (weight, sum) in weights[range.clone()].iter_mut().zip(&mut sums[range]) {
                fold.apply(simd, weight, sum, simd.splat_f32s(0.0));
            }
        }
    }
}
