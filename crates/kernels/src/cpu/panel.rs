//! The split of the hidden units into panels, and the forward product for one panel.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::product::{Operand, vectors_mut};
use super::tile::Tile;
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

/// Some rows of U, transposed and padded with zeros to whole vectors.
pub struct Panel {
    pub values: Aligned,
    pub columns: usize,
}

impl Panel {
    /// From whole `rows` of `features` values.
    pub fn transposed(rows: &[f32], features: usize) -> Self {
        let columns = (rows.len() / features).next_multiple_of(LANES);
        let mut values = Aligned::zeros(features * columns);
        for (block, lines) in values.chunks_mut(LANES * columns).enumerate() {
            for (unit, row) in rows.chunks(features).enumerate() {
                for (line, value) in lines.chunks_exact_mut(columns).zip(&row[block * LANES..]) {
                    line[unit] = *value;
                }
            }
        }
        Self { values, columns }
    }

    pub fn write_back(&self, rows: &mut [f32], features: usize) {
        for (block, lines) in self.values.chunks(LANES * self.columns).enumerate() {
            for (unit, row) in rows.chunks_mut(features).enumerate() {
                for (line, value) in lines.chunks_exact(self.columns).zip(&mut row[block * LANES..]) {
                    *value = line[unit];
                }
            }
        }
    }

    /// Writes the pre-activations β·u·x̂ of a tile, row by row.
    pub fn project(&self, tile: &Tile, beta: f32, out: &mut [f32]) {
        struct Project<'a>(&'a Panel, &'a Tile, f32, &'a mut [f32]);
        impl WithSimd for Project<'_> {
            type Output = ();
            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                let Self(panel, tile, beta, out) = self;
                let (beta, out) = (simd.splat_f32s(beta), vectors_mut::<S>(out));
                let weights = Operand::new(simd, &panel.values, panel.columns);
                for group in tile.by_row.groups() {
                    weights.multiply(
                        group.lines,
                        group.entries(),
                        #[inline(always)]
                        |index: usize, sum| out[index] = simd.mul_f32s(beta, sum),
                    );
                }
            }
        }
        arch().dispatch(Project(self, tile, beta, out));
    }
}
