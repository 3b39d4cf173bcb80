//! Columns that are read as text beside the features: a row's group, or a key to join predictions on.

use nonvac_core::reading::{FileLayout, Parsed, TextCells, is_named_like_groups, quote, repeats_like_groups};

use super::columns::Columns;
use super::head::{Sheet, Stated};

fn cells_of(sheet: &Sheet, column: usize) -> Parsed<Vec<String>> {
    let mut cells = Vec::new();
    (sheet.visit)(&mut |record| {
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

/// The columns that look like an id that repeats, the dropped ones too.
pub(super) fn repeating_ids(columns: &Columns, sheet: &Sheet) -> Parsed<Vec<String>> {
    const MOST: usize = 3;
    let head = &sheet.head;
    let mut found = Vec::new();
    for column in (0..head.width).filter(|column| !columns.label.columns().contains(column)) {
        let is_named_so = head.name(column).is_some_and(is_named_like_groups);
        // Another pass over a large file is slow, so the first rows must already look like groups.
        let runs = || head.sample.chunk_by(|a, b| a.cell(column) == b.cell(column)).count();
        let is_suspect = is_named_so || (column == 0 && (2..=head.sample.len() / 2).contains(&runs()));
        if is_suspect && found.len() < MOST && repeats_like_groups(&cells_of(sheet, column)?, is_named_so) {
            found.push(head.name(column).map_or_else(|| (column + 1).to_string(), quote));
        }
    }
    Ok(found)
}
