//! The split of the hidden units into panels, and the forward product for one panel.

use std::ops::Range;

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::entries::Position;
use super::product::{Operand, vectors_mut};
use super::tile::{Blocks, Tile};
use crate::simd::{Aligned, LANES, arch};

/// The most hidden units in a panel: four of the widest vectors.
pub const MAX_COLUMNS: usize = 4 * LANES;

/// Splits the hidden units by the width alone, since the order of a sum over panels must not depend on the threads.
pub fn split(width: usize) -> Vec<Range<usize>> {
    let vectors = width.div_ceil(LANES);
    // An even count gives two threads equal work.
    let count = if vectors < 4 { 1 } else { width.div_ceil(MAX_COLUMNS).next_multiple_of(2) };
    let edge = |index: usize| (index * vectors / count * LANES).min(width);
    (0..count).map(|index| edge(index)..edge(index + 1)).collect()
}

/// Whole `rows` of `features` values, transposed and padded with zeros to whole vectors.
pub fn transposed(rows: &[f32], features: usize) -> Aligned {
    let columns = (rows.len() / features).next_multiple_of(LANES);
    let mut values = Aligned::zeros(features * columns);
    for (block, lines) in values.chunks_mut(LANES * columns).enumerate() {
        for (unit, row) in rows.chunks(features).enumerate() {
            for (line, value) in lines.chunks_exact_mut(columns).zip(&row[block * LANES..]) {
                line[unit] = *value;
            }
        }
    }
    values
}

/// Undoes [`transposed`].
pub fn write_back(values: &[f32], rows: &mut [f32], features: usize) {
    let columns = values.len() / features;
    for (block, lines) in values.chunks(LANES * columns).enumerate() {
        for (unit, row) in rows.chunks_mut(features).enumerate() {
            for (line, value) in lines.chunks_exact(columns).zip(&mut row[block * LANES..]) {
                *value = line[unit];
            }
        }
    }
}

/// Some rows of the first layer, [`transposed`].
pub struct Panel {
    pub first_unit: usize,
    pub units: usize,
    values: Aligned,
}

impl Panel {
    /// The panels of a whole matrix.
    pub fn all(matrix: &[f32], features: usize) -> Vec<Self> {
        let panel = |units: Range<usize>| Self {
            first_unit: units.start,
            units: units.len(),
            values: transposed(&matrix[units.start * features..units.end * features], features),
        };
        split(matrix.len() / features).into_par_iter().map(panel).collect()
    }

    /// The units, padded to whole vectors.
    pub fn columns(&self) -> usize {
        self.units.next_multiple_of(LANES)
    }

    pub fn project(&self, tile: &Tile, beta: f32, out: &mut [f32]) {
        project(&self.values, self.units, tile, beta, out);
    }
}

/// Writes β·u·x for each row of a tile and each of a [`transposed`] panel's `units`, row by row. The padding
/// of each row may be left as it was.
pub fn project(panel: &[f32], units: usize, tile: &Tile, beta: f32, out: &mut [f32]) {
    arch().dispatch(Project { panel, units, rows: &tile.by_row, beta, out });
    arch().dispatch(Project { panel, units, rows: &tile.by_long_row, beta, out });
}

struct Project<'a, P> {
    panel: &'a [f32],
    units: usize,
    rows: &'a Blocks<P>,
    beta: f32,
    out: &'a mut [f32],
}

impl<P: Position> WithSimd for Project<'_, P> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (beta, out) = (simd.splat_f32s(self.beta), vectors_mut::<S>(self.out));
        let weights = Operand::new(simd, self.panel, self.units.next_multiple_of(LANES)).up_to(self.units);
        for group in self.rows.groups() {
            weights.multiply(
                group.lines,
                group.entries(),
                #[inline(always)]
                |index: usize, sum| out[index] = simd.mul_f32s(beta, sum),
            );
        }
    }
}
