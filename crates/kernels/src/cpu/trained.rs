//! Weights in training, and how one tile's gradient moves them.

use std::ops::Range;

use nonvac_core::Parameters;
use pulp::{Simd, WithSimd};

use super::hidden::add_scaled;
use super::product::{vectors, vectors_mut};
use super::tile::Tile;
use crate::request::{LEAST_SUM, Step, Update};
use crate::simd::{Aligned, LANES, arch, vectorised};

/// One tile's part in its batch's step.
#[derive(Clone, Copy)]
pub struct TileStep<'a> {
    pub tile: &'a Tile,
    pub labels: &'a [u32],
    pub row_weights: Option<&'a [f32]>,
    pub batch_rows: usize,
    pub in_last_batch: bool,
    pub update: Update<'a>,
    /// The batch's step, for its last tile only.
    pub step: Option<Step>,
    pub fold: Fold,
}

impl TileStep<'_> {
    /// Zeroes the rows of weight 0, so that not even an overflow in them can reach the weights.
    pub fn blank(&self, values: &mut [f32], columns: usize) {
        for (row, _) in values.chunks_mut(columns).zip(self.row_weights.unwrap_or_default()).filter(|it| *it.1 == 0.0) {
            row.fill(0.0);
        }
    }
}

/// sum ← decay·sum + gradient; weight ← weight − rate·sum. With momentum the sum is the velocity, and this is the
/// whole update. Otherwise the rate is 0, and the sum is the batch's gradient.
#[derive(Clone, Copy)]
pub struct Fold {
    decay: f32,
    rate: f32,
}

impl Fold {
    pub fn new(update: Update, is_first_tile: bool, step: Option<Step>) -> Self {
        let (decay, rate) = match update {
            Update::Momentum(momentum) => (momentum, step.map_or(0.0, |step| step.rate as f32)),
            Update::General { .. } => (0.0, 0.0),
        };
        Self { decay: if is_first_tile { decay } else { 1.0 }, rate }
    }

    #[inline(always)]
    pub fn apply<S: Simd>(self, simd: S, weight: &mut S::f32s, sum: &mut S::f32s, gradient: S::f32s) {
        let moved = simd.mul_add_f32s(simd.splat_f32s(self.decay), *sum, gradient);
        let negligible = simd.less_than_f32s(simd.abs_f32s(moved), simd.splat_f32s(LEAST_SUM));
        *sum = simd.select_f32s(negligible, simd.splat_f32s(0.0), moved);
        if self.moves_weights() {
            *weight = simd.mul_add_f32s(simd.splat_f32s(-self.rate), *sum, *weight);
        }
    }

    #[inline(always)]
    pub fn moves_weights(self) -> bool {
        self.rate != 0.0
    }
}

/// Some weights in the layout that a kernel wants, with everything else that has one value for each of them.
pub struct Trained {
    pub weights: Aligned,
    /// See [`Fold`].
    pub sums: Aligned,
    /// The optimiser's state, unless that is `sums`.
    state: Vec<Aligned>,
}

impl Trained {
    /// `weights_and_state` holds the weights, and then each part of the optimiser's state in the same shape.
    pub fn load(weights_and_state: &[Parameters], update: Update, read: impl Fn(&Parameters) -> Aligned) -> Self {
        let (weights, mut state): (_, Vec<_>) =
            (read(&weights_and_state[0]), weights_and_state[1..].iter().map(&read).collect());
        let sums = match update {
            Update::Momentum(_) => state.pop().expect("momentum has a velocity"),
            Update::General { .. } => Aligned::zeros(weights.len()),
        };
        Self { weights, sums, state }
    }

    /// Undoes [`Trained::load`].
    pub fn store(&self, weights_and_state: &mut [Parameters], write: impl Fn(&[f32], &mut Parameters)) {
        let own = [&self.weights].into_iter().chain(&self.state).chain([&self.sums]);
        own.zip(weights_and_state).for_each(|(values, set)| write(values, set));
    }

    /// Takes the step, if this tile ends its batch and folding has not done so already.
    pub fn finish(&mut self, part: &TileStep) {
        let (Update::General { optimiser, weight_decay }, Some(step)) = (part.update, part.step) else { return };
        if weight_decay != 0.0 {
            add_scaled(&mut self.sums, weight_decay, &self.weights);
        }
        let mut state: Vec<&mut [f32]> = self.state.iter_mut().map(|values| &mut **values).collect();
        optimiser.update_slice(step, &mut self.weights, &self.sums, &mut state);
    }
}

/// Some of a layer's biases, in training.
pub struct Bias {
    layer: usize,
    range: Range<usize>,
    trained: Trained,
    gradient: Aligned,
}

impl Bias {
    /// `None` if the layer has no bias.
    pub fn load(weights_and_state: &[Parameters], update: Update, layer: usize, range: Range<usize>) -> Option<Self> {
        weights_and_state[0].layers[layer].bias.as_ref()?;
        let columns = range.len().next_multiple_of(LANES);
        let read = |set: &Parameters| {
            let mut values = Aligned::zeros(columns);
            values[..range.len()].copy_from_slice(&set.layers[layer].bias.as_ref().expect(SAME_SHAPE)[range.clone()]);
            values
        };
        let trained = Trained::load(weights_and_state, update, read);
        Some(Self { layer, range, trained, gradient: Aligned::zeros(columns) })
    }

    pub fn store(&self, weights_and_state: &mut [Parameters]) {
        self.trained.store(weights_and_state, |values, set| {
            let bias = set.layers[self.layer].bias.as_mut().expect(SAME_SHAPE);
            bias[self.range.clone()].copy_from_slice(&values[..self.range.len()]);
        });
    }

    pub fn add_to(&self, scale: f32, rows: &mut [f32]) {
        add_bias(&self.trained.weights, self.gradient.len(), scale, rows);
    }

    /// `errors` is the loss's gradient in the values that the bias was added to.
    pub fn backward(&mut self, part: &TileStep, errors: &[f32]) {
        let errors = &errors[..part.tile.rows() * self.gradient.len()];
        arch().dispatch(BiasBackward { bias: self, fold: part.fold, errors });
        self.trained.finish(part);
    }
}

const SAME_SHAPE: &str = "an optimiser's state has the shape of the weights";

/// Adds `scale` · `bias` to each row of `columns` values.
pub fn add_bias(bias: &[f32], columns: usize, scale: f32, rows: &mut [f32]) {
    vectorised(
        #[inline(always)]
        move || {
            for row in rows.chunks_exact_mut(columns) {
                for (value, bias) in row.iter_mut().zip(bias) {
                    *value = bias.mul_add(scale, *value);
                }
            }
        },
    );
}

struct BiasBackward<'a> {
    bias: &'a mut Bias,
    fold: Fold,
    errors: &'a [f32],
}

impl WithSimd for BiasBackward<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Bias { range, trained, gradient, .. } = self.bias;
        gradient.fill(0.0);
        for row in self.errors.chunks_exact(gradient.len()) {
            for (sum, error) in vectors_mut::<S>(gradient).iter_mut().zip(vectors::<S>(row)) {
                *sum = simd.add_f32s(*sum, *error);
            }
        }
        // The padding of a row of errors means nothing.
        gradient[range.len()..].fill(0.0);
        let pairs = vectors_mut::<S>(&mut trained.weights).iter_mut().zip(vectors_mut::<S>(&mut trained.sums));
        for ((weight, sum), gradient) in pairs.zip(vectors::<S>(gradient)) {
            self.fold.apply(simd, weight, sum, *gradient);
        }
    }
}
