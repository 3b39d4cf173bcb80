//! Cells that dwarf the rest of their column, such as a misplaced decimal point or a code for "missing".
//!
//! One such cell sets its column's deviation or the table's scale, and the net then sees almost nothing of the others.

use crate::layout::FileLayout;
use crate::matrix::Matrix;

/// How many times further from the middle a cell must be than all ordinary ones.
const FAR: f64 = 50.0;
/// A column's middle is estimated from this many rows.
const SAMPLED_ROWS: u64 = 200;
/// A large prime, so that the sample falls in with no period of the file.
const STRIDE: u64 = 2_654_435_761;
/// With fewer ordinary cells away from the middle, a column has no spread to judge by.
const FEWEST_ORDINARY: usize = 10;
const MOST_NAMED: usize = 5;

#[derive(Clone, Copy)]
struct PlacedValue {
    row: usize,
    column: usize,
    value: f32,
}

/// Gathers the cells of one column that may be far.
#[derive(Default)]
struct Spread {
    middle: f64,
    /// Cells within this distance of the middle are ordinary.
    near: f64,
    /// Those that are not at the middle itself.
    ordinary: usize,
    furthest_ordinary: f64,
    others: Vec<PlacedValue>,
}

impl Spread {
    fn around(sample: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = sample.filter(|value| !value.is_nan()).collect();
        values.sort_by(f64::total_cmp);
        let Some(&middle) = values.get(values.len() / 2) else { return Self::default() };
        let reach = (middle - values[values.len() / 10]).max(values[values.len() * 9 / 10] - middle);
        Self { middle, near: FAR * reach, ..Self::default() }
    }

    fn add(&mut self, cell: PlacedValue) {
        let distance = (f64::from(cell.value) - self.middle).abs();
        if distance > self.near {
            self.others.push(cell);
        } else if distance > 0.0 {
            self.ordinary += 1;
            self.furthest_ordinary = self.furthest_ordinary.max(distance);
        }
    }

    /// The furthest cell, and how many lie beyond a wide gap with it.
    fn far(mut self) -> Option<(PlacedValue, usize)> {
        let distance = |cell: &PlacedValue| (f64::from(cell.value) - self.middle).abs();
        self.others.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
        let most = (self.others.len() + self.ordinary).saturating_sub(FEWEST_ORDINARY).min(self.others.len());
        let next = |count: usize| self.others.get(count).map_or(self.furthest_ordinary, distance);
        let count = (1..=most).rfind(|&count| distance(&self.others[count - 1]) > FAR * next(count))?;
        Some((self.others[0], count))
    }
}

/// Names the far cells in the columns that are `used` as numbers. A sparse matrix counts as one column.
pub(crate) fn far_cells(matrix: &Matrix, layout: &FileLayout, used: impl Fn(usize) -> bool) -> Vec<String> {
    if matrix.holds_bytes() {
        return Vec::new();
    }
    let is_sparse = matrix.stored_values().is_some();
    let rows = matrix.rows() as u64;
    let sample = || (0..rows.min(SAMPLED_ROWS)).map(|step| matrix.row((step * STRIDE % rows) as usize));
    let mut spreads: Vec<Spread> = if is_sparse {
        let sizes = sample().flat_map(|row| row.entries()).flat_map(|(_, value)| [value, -value, 0.0]);
        vec![Spread::around(sizes.map(f64::from))]
    } else {
        (0..matrix.columns()).map(|column| Spread::around(sample().map(|row| row.get(column)))).collect()
    };
    for row in 0..matrix.rows() {
        matrix.row(row).for_each_stored(|column, value| {
            if used(column) {
                spreads[if is_sparse { 0 } else { column }].add(PlacedValue { row, column, value });
            }
        });
    }
    let in_words = |(PlacedValue { row, column, value }, count): (PlacedValue, usize)| {
        let more = if count > 1 { format!(", like {} more", count - 1) } else { String::new() };
        format!(
            "row {} has {value:?} in {}, which{more}{} is over {FAR} times as far out as the other values and can drown \
             them. Correct it, or leave the cell empty",
            row + 1,
            layout.describe(column),
            if count > 1 { "," } else { "" }
        )
    };
    spreads.into_iter().filter_map(Spread::far).take(MOST_NAMED).map(in_words).collect()
}
