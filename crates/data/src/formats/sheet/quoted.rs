//! Finds the columns of a CSV file whose quotes protect codes. Other numbers in quotes are numbers.

use std::collections::HashMap;

use nonvac_core::reading::{MAX_CLASSES, Parsed, exact_number, is_missing, is_zero_padded};

use super::head::Stated;
use super::number::is_number;
use super::visiting::Sheet;

pub(super) fn mark_codes(sheet: &mut Sheet) -> Parsed<()> {
    let head = &sheet.head;
    let has_bare_number = |column: usize| head.sample.iter().any(|record| record.has_bare_number(column));
    let has_quotes = |column: usize| head.sample.iter().any(|record| record.is_quoted(column));
    let quoted = (0..head.width).filter(|&column| has_quotes(column) && !has_bare_number(column));
    let mut columns: Vec<(usize, Spellings)> = quoted.map(|column| (column, Spellings::default())).collect();
    // A file that quotes every cell states nothing by it.
    if columns.is_empty() || !(0..head.width).any(has_bare_number) {
        return Ok(());
    }
    sheet.visit(&mut |record| {
        let quoted = columns.iter_mut().filter(|(column, _)| record.is_quoted(*column));
        quoted.for_each(|(column, spellings)| spellings.add(record.cell(*column)));
        Ok(())
    })?;
    columns.retain(|(_, spellings)| spellings.has_codes || (spellings.has_words && spellings.has_missing_word));
    sheet.head.stated.extend(columns.into_iter().map(|(column, _)| (column, Stated::Quoted)));
    Ok(())
}

#[derive(Default)]
struct Spellings {
    of_number: HashMap<u64, String>,
    /// Such as `01`, or `3.10` beside `3.1`.
    has_codes: bool,
    has_words: bool,
    has_missing_word: bool,
}

impl Spellings {
    fn add(&mut self, cell: &str) {
        if let Some(number) = exact_number(cell).filter(|_| self.of_number.len() < MAX_CLASSES) {
            let first = self.of_number.entry(number.to_bits()).or_insert_with(|| cell.into());
            self.has_codes |= first != cell || is_zero_padded(cell);
        } else if is_missing(cell) {
            self.has_missing_word |= !cell.is_empty();
        } else {
            self.has_words |= !is_number(cell);
        }
    }
}
