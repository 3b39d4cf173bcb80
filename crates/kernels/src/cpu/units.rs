//! One panel's part of a training step, with the update folded into the gradient's pass.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::Sizes;
use super::panel::Panel;
use super::product::{Operand, group_from, vectors_mut};
use super::tile::{GROUP, NO_LINE, Tile};
use crate::layer::VectorUnit;
use crate::simd::{Aligned, LANES, arch, prefetch};

/// A smaller velocity becomes 0, before it decays into the slow subnormal range.
const LEAST_VELOCITY: f32 = 1e-30;

/// One tile's part in its batch's update.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub tile: &'a Tile,
    pub labels: &'a [u32],
    pub batch_rows: usize,
    pub in_last_batch: bool,
    /// μ for a batch's first tile, and 1 after it.
    pub decay: f32,
    /// The learning rate for a batch's last tile, and 0 before it.
    pub rate: f32,
}

/// The weights of some hidden units, and their values on the current tile.
pub struct Units {
    pub range: Range<usize>,
    outputs: usize,
    pub u: Panel,
    pub u_velocity: Panel,
    /// Outputs × columns.
    pub v: Aligned,
    pub v_velocity: Aligned,
    /// Columns × padded outputs.
    v_transposed: Aligned,
    hidden: Aligned,
    /// φ′, and then the loss's gradient in u·x̂.
    slope: Aligned,
}

impl Units {
    pub fn new(range: Range<usize>, sizes: Sizes, [u, u_velocity]: [&[f32]; 2], [v, v_velocity]: [&[f32]; 2]) -> Self {
        let columns = range.len().next_multiple_of(LANES);
        let own_columns = |matrix: &[f32]| {
            let mut part = Aligned::zeros(sizes.outputs * columns);
            for (line, row) in part.chunks_mut(columns).zip(matrix.chunks(sizes.width)) {
                line[..range.len()].copy_from_slice(&row[range.clone()]);
            }
            part
        };
        Self {
            outputs: sizes.outputs,
            u: Panel::transposed(u, sizes.features),
            u_velocity: Panel::transposed(u_velocity, sizes.features),
            v: own_columns(v),
            v_velocity: own_columns(v_velocity),
            v_transposed: Aligned::zeros(columns * sizes.outputs.next_multiple_of(LANES)),
            hidden: Aligned::zeros(Tile::MAX_ROWS * columns),
            slope: Aligned::zeros(Tile::MAX_ROWS * columns),
            range,
        }
    }

    /// Moves the weights by one tile's gradient. `errors` is the loss's gradient in that tile's scores.
    pub fn backward(&mut self, turn: Turn, beta: f32, errors: &[f32]) {
        arch().dispatch(Backward { units: self, turn, beta, errors });
    }

    /// Writes these units' share of a tile's scores, as rows × padded outputs.
    pub fn forward(&mut self, tile: &Tile, unit: &dyn VectorUnit, beta: f32, scores: &mut [f32]) {
        let (columns, padded_outputs) = (self.u.columns, self.outputs.next_multiple_of(LANES));
        let used = tile.rows() * columns;
        self.u.project(tile, beta, &mut self.hidden);
        unit.activate(&mut self.hidden[..used], &mut self.slope[..used]);
        for (output, row) in self.v.chunks(columns).enumerate() {
            for (line, weight) in self.v_transposed.chunks_exact_mut(padded_outputs).zip(row) {
                line[output] = *weight;
            }
        }
        arch().dispatch(Score { units: self, rows: tile.rows(), scores });
    }
}

struct Score<'a> {
    units: &'a Units,
    rows: usize,
    scores: &'a mut [f32],
}

impl WithSimd for Score<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (units, scores) = (self.units, vectors_mut::<S>(self.scores));
        Operand::new(simd, &units.v_transposed, units.outputs.next_multiple_of(LANES)).multiply_dense(
            &units.hidden,
            self.rows,
            units.u.columns,
            units.range.len(),
            #[inline(always)]
            |index: usize, sum| scores[index] = sum,
        );
    }
}

struct Backward<'a> {
    units: &'a mut Units,
    turn: Turn<'a>,
    beta: f32,
    errors: &'a [f32],
}

/// Folds one vector of the gradient into the velocity, and the velocity into the weights.
#[inline(always)]
fn update<S: Simd>(simd: S, turn: &Turn, weight: &mut S::f32s, velocity: &mut S::f32s, gradient: S::f32s) {
    let moved = simd.mul_add_f32s(simd.splat_f32s(turn.decay), *velocity, gradient);
    let negligible = simd.less_than_f32s(simd.abs_f32s(moved), simd.splat_f32s(LEAST_VELOCITY));
    *velocity = simd.select_f32s(negligible, simd.splat_f32s(0.0), moved);
    *weight = simd.mul_add_f32s(simd.splat_f32s(-turn.rate), *velocity, *weight);
}

impl WithSimd for Backward<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { units, turn, beta, errors } = self;
        let (rows, columns, outputs) = (turn.tile.rows(), units.u.columns, units.outputs);
        let padded_outputs = outputs.next_multiple_of(LANES);

        let (beta, slope) = (simd.splat_f32s(beta), vectors_mut::<S>(&mut units.slope));
        Operand::new(simd, &units.v, columns).multiply_dense(
            errors,
            rows,
            padded_outputs,
            outputs,
            #[inline(always)]
            |index: usize, sum| slope[index] = simd.mul_f32s(simd.mul_f32s(beta, sum), slope[index]),
        );

        let (v, velocity) = (vectors_mut::<S>(&mut units.v), vectors_mut::<S>(&mut units.v_velocity));
        for first in (0..outputs).step_by(GROUP) {
            let by_row = errors[..rows * padded_outputs].chunks_exact(padded_outputs);
            Operand::new(simd, &units.hidden, columns).multiply(
                group_from(first, outputs),
                by_row.map(|row| row.as_chunks::<GROUP>().0[first / GROUP].each_ref()).enumerate(),
                #[inline(always)]
                |index: usize, sum| update(simd, &turn, &mut v[index], &mut velocity[index], sum),
            );
        }

        let (u, velocity) = (vectors_mut::<S>(&mut units.u.values), vectors_mut::<S>(&mut units.u_velocity.values));
        let gradient = Operand::new(simd, &units.slope, columns);
        for group in turn.tile.by_column.groups() {
            // In a wide net these rows have left the cache, and the product takes long enough to hide their return.
            for line in group.lines.into_iter().filter(|line| *line != NO_LINE) {
                for first in (line * columns..).step_by(LANES).take(columns / LANES) {
                    prefetch(u.as_ptr().cast::<f32>().wrapping_add(first));
                    prefetch(velocity.as_ptr().cast::<f32>().wrapping_add(first));
                }
            }
            gradient.multiply(
                group.lines,
                group.entries(),
                #[inline(always)]
                |index: usize, sum| update(simd, &turn, &mut u[index], &mut velocity[index], sum),
            );
        }
    }
}
