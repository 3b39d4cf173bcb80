//! Gives a merged cell's value to each of the cells that it covers. A workbook stores it only in the first.

use std::collections::{BTreeMap, BTreeSet};

use calamine::Dimensions;
use nonvac_core::reading::Parsed;

use super::grid::{Allowance, Grid};

/// Merging that only lays the sheet out adds nothing: a title, a heading over several columns, and rows or columns that
/// have no cell of their own.
pub(super) fn fill(cells: &mut Grid, ranges: &[Dimensions], allowance: &mut Allowance) -> Parsed<()> {
    let mut cells_in_row: BTreeMap<usize, usize> = BTreeMap::new();
    for &(row, _) in cells.keys() {
        *cells_in_row.entry(row).or_default() += 1;
    }
    let columns: BTreeSet<usize> = cells.keys().map(|&(_, column)| column).collect();
    let first_data_row = first_data_row(cells, &cells_in_row);
    for range in ranges {
        let [(top, left), (bottom, right)] =
            [range.start, range.end].map(|(row, column)| (row as usize, column as usize));
        let Some(value) = cells.get(&(top, left)).cloned() else { continue };
        let is_heading = left < right && (top < first_data_row || cells_in_row.get(&top) == Some(&1));
        if is_heading || top > bottom || left > right {
            continue;
        }
        for (&row, _) in cells_in_row.range(top..=bottom) {
            for &column in columns.range(left..=right) {
                allowance.spend(&value)?;
                cells.entry((row, column)).or_insert_with(|| value.clone());
            }
        }
    }
    Ok(())
}

/// The first row that has a number beside another cell. In a sheet of text, it is the one below the header.
fn first_data_row(cells: &Grid, cells_in_row: &BTreeMap<usize, usize>) -> usize {
    let mut in_table = cells.iter().filter(|((row, _), _)| cells_in_row[row] > 1);
    let header = in_table.clone().next().map_or(0, |(&(row, _), _)| row);
    in_table.find(|(_, text)| !text.starts_with('"')).map_or(header + 1, |(&(row, _), _)| row)
}
