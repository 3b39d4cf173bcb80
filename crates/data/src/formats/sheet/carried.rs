//! Columns that are read as text beside the features: a row's group, or a key to join predictions on.

use nonvac_core::reading::{FileLayout, Parsed, TextCells, is_named_like_groups, quote, repeats_like_groups};

use super::columns::Columns;
use super::head::Stated;
use super::visiting::Sheet;

fn cells_of(sheet: &Sheet, column: usize) -> Parsed<Vec<String>> {
    let mut cells = Vec::new();
    sheet.visit(&mut |record| {
        cells.push(record.cell(column).to_owned());
        Ok(())
    })?;
    Ok(cells)
}

/// Reads the columns that `carry` names, and leaves them out, unless the training file `like` had a use for them.
pub(super) fn take(
    columns: &mut Columns,
    sheet: &Sheet,
    carry: &[(&str, &str)],
    like: Option<&FileLayout>,
) -> Parsed<Vec<TextCells>> {
    let head = &sheet.head;
    let found = carry.iter().map(|(key, given)| columns.named(head, key, given)).collect::<Parsed<Vec<usize>>>()?;
    let mut carried = Vec::new();
    for column in found {
        if let Some(Stated::Unreadable(cause)) = head.stated.get(&column) {
            return Err(format!("{} {cause}", head.describe(column)));
        }
        let name = head.name(column).map(String::from);
        let is_spare = like.is_none_or(|like| {
            like.columns.as_ref().zip(name.as_ref()).is_some_and(|(known, name)| {
                !known.contains(name) && !like.one_hot.contains(name) && like.label_name.as_ref() != Some(name)
            })
        });
        if is_spare && columns.features.contains(&column) {
            columns.leave_out(column);
        }
        carried.push(TextCells { name, cells: cells_of(sheet, column)? });
    }
    Ok(carried)
}

/// The first column that is named like an id and repeats, even if it is dropped.
pub(super) fn repeating_id(columns: &Columns, sheet: &Sheet) -> Parsed<Option<String>> {
    for column in (0..sheet.head.width).filter(|column| !columns.label.columns().contains(column)) {
        if let Some(name) = sheet.head.name(column).filter(|name| is_named_like_groups(name))
            && repeats_like_groups(name, &cells_of(sheet, column)?)
        {
            return Ok(Some(format!("column {}", quote(name))));
        }
    }
    Ok(None)
}

/// The dropped columns and the indices, where an id under any name could hide.
pub(super) fn set_aside(columns: &Columns, sheet: &Sheet) -> Parsed<Vec<(String, Vec<String>)>> {
    /// Each takes a pass over the file.
    const MOST: usize = 8;
    let head = &sheet.head;
    // Most indices only count the rows.
    let counts_rows = |column: usize| {
        let numbers: Option<Vec<i64>> = head.sample.iter().map(|record| record.cell(column).parse().ok()).collect();
        numbers.is_some_and(|numbers| numbers.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(1)))
    };
    let is_readable = |column: usize| !matches!(head.stated.get(&column), Some(Stated::Unreadable(_)));
    let left_out = columns.dropped.iter().chain(&columns.indices).copied();
    let noun = |column: usize| format!("column {}", head.name(column).map_or_else(|| (column + 1).to_string(), quote));
    let suspects = left_out.filter(|&column| is_readable(column) && !counts_rows(column)).take(MOST);
    suspects.map(|column| Ok((noun(column), cells_of(sheet, column)?))).collect()
}
