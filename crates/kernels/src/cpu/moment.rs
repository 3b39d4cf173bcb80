//! The sum of x̂x̂ᵀ over rows.

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::panel::MAX_COLUMNS;
use super::product::{Operand, vectors_mut};
use super::tile::Tile;
use crate::simd::{Aligned, arch};

/// The columns from `first` of the sum, correct from the diagonal down.
struct Columns<'a> {
    tiles: &'a [&'a Tile],
    features: usize,
    first: usize,
}

impl WithSimd for Columns<'_> {
    type Output = Aligned;
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Aligned {
        let mut total = Aligned::zeros(self.features * MAX_COLUMNS);
        let mut dense = Aligned::zeros(Tile::MAX_ROWS * MAX_COLUMNS);
        let (sums, dense) = (vectors_mut::<S>(&mut total), &mut *dense);
        for tile in self.tiles {
            assert!(tile.trains(), "the tile has no columns");
            dense.fill(0.0);
            for group in tile.by_column.groups() {
                for (place, line) in group.lines.into_iter().enumerate() {
                    if (self.first..self.first + MAX_COLUMNS).contains(&line) {
                        let column = line - self.first;
                        group.entries().for_each(|(row, values)| dense[row * MAX_COLUMNS + column] = *values[place]);
                    }
                }
            }
            let panel = Operand::new(simd, dense, MAX_COLUMNS);
            for group in tile.by_column.groups() {
                if group.lines.iter().any(|line| *line >= self.first) {
                    panel.multiply(
                        group.lines,
                        group.entries(),
                        #[inline(always)]
                        |index: usize, sum| sums[index] = simd.add_f32s(sums[index], sum),
                    );
                }
            }
        }
        total
    }
}

pub fn second_moment(tiles: &[&Tile], features: usize) -> Vec<f32> {
    let firsts = (0..features).into_par_iter().step_by(MAX_COLUMNS).with_max_len(1);
    let panels: Vec<Aligned> = firsts.map(|first| arch().dispatch(Columns { tiles, features, first })).collect();
    let lower = |row: usize, column: usize| panels[column / MAX_COLUMNS][row * MAX_COLUMNS + column % MAX_COLUMNS];
    (0..features).flat_map(|row| (0..features).map(move |column| lower(row.max(column), row.min(column)))).collect()
}
