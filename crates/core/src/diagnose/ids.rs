//! Columns of numbers that may be ids.

use std::collections::HashSet;

use crate::layout::FileLayout;
use crate::matrix::Matrix;

/// In fewer rows, a measurement often has no repeat.
const MIN_ROWS: usize = 20;

/// Warns of the columns, among those that are `used` as numbers, whose name or values are like an id's.
pub(crate) fn id_columns(matrix: &Matrix, layout: &FileLayout, used: impl Fn(usize) -> bool) -> Vec<String> {
    let named = layout.named_ids();
    let is_id = |&column: &usize| {
        let is_unnamed_first = column == 0 && layout.columns.is_none();
        named.binary_search(&column).is_ok()
            || (matrix.rows() >= MIN_ROWS
                && (counts_rows(matrix, column) || (is_unnamed_first && holds_serial_numbers(matrix, column))))
    };
    let warning = |column| {
        let column = layout.describe_column(column);
        format!("{column} looks like an id, but is used as a feature. Remove it unless it is a measurement")
    };
    (0..matrix.columns()).filter(|&column| used(column)).filter(is_id).map(warning).take(5).collect()
}

fn values(matrix: &Matrix, column: usize) -> impl Iterator<Item = f64> {
    (0..matrix.rows()).map(move |row| matrix.row(row).get(column))
}

/// Whole numbers that never repeat, and nearly fill their range.
pub(super) fn counts_rows(matrix: &Matrix, column: usize) -> bool {
    let (mut seen, mut low, mut high) = (HashSet::new(), f64::INFINITY, f64::NEG_INFINITY);
    let distinct = values(matrix, column).all(|value| {
        (low, high) = (low.min(value), high.max(value));
        value.fract() == 0.0 && seen.insert(value.to_bits())
    });
    distinct && high - low < 3.0 * matrix.rows() as f64
}

/// Whole numbers of four digits or more that seldom repeat.
fn holds_serial_numbers(matrix: &Matrix, column: usize) -> bool {
    let serial = |value: f64| (value >= 1000.0 && value.fract() == 0.0).then_some(value.to_bits());
    let distinct: Option<HashSet<u64>> = values(matrix, column).map(serial).collect();
    distinct.is_some_and(|distinct| 10 * distinct.len() >= 9 * matrix.rows())
}
