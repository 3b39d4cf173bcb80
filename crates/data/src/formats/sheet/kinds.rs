//! Tells columns of text from columns of numbers, and refuses those that are numbers with a flaw.

use std::collections::HashSet;

use nonvac_core::reading::{Parsed, is_missing};

use super::head::Head;
use super::number::{is_number, is_text, is_written_amount, value, why_not};
use super::visiting::Sheet;

/// No rule below needs to count further.
const MOST_COUNTED: usize = 64;
/// More different numbers than this are quantities, not codes.
const MOST_CODES: usize = 20;
/// More different amounts than this, such as `12 kg`, are no categories.
const MOST_AMOUNTS: usize = 12;

/// Those of `features` that hold text.
pub(super) fn text_columns(sheet: &Sheet, features: &[usize]) -> Parsed<Vec<usize>> {
    let head = &sheet.head;
    let open = features.iter().filter(|&&column| !head.is_stated_text(column));
    let mut tallies: Vec<(usize, Tally)> = open.map(|&column| (column, Tally::default())).collect();
    sheet.visit(&mut |record| {
        tallies.iter_mut().for_each(|(column, tally)| tally.add(record.cell(*column), record.line));
        Ok(())
    })?;
    let mut texts: Vec<usize> = features.iter().copied().filter(|&column| head.is_stated_text(column)).collect();
    for (column, tally) in tallies {
        let Some((line, cell)) = &tally.first_word else { continue };
        if !tally.is_text() {
            return Err(format!("{}: {}{}", head.place(*line, column), why_not(cell), head.header_hint(*line)));
        }
        texts.push(column);
    }
    Ok(texts)
}

/// Orange puts rows of types and roles below the names, and spreadsheets often have a row of units there.
pub(super) fn refuse_second_header(head: &Head) -> Parsed<()> {
    let Some((first, below)) = head.sample.split_first().filter(|_| head.names.is_some()) else { return Ok(()) };
    let above_numbers = |column: usize| {
        let numbers = below.iter().filter(|record| is_number(record.cell(column))).count();
        is_text(first.cell(column)) && !head.is_stated_text(column) && numbers > 2 && numbers + 1 >= below.len()
    };
    let is_role = |cell: &str| ["", "class", "meta", "ignore"].contains(&cell);
    let has_roles =
        below.first().is_some_and(|second| second.cells().all(is_role) && (1..second.len()).contains(&second.filled()));
    let recurs = |column: usize| below.iter().any(|record| record.cell(column) == first.cell(column));
    let is_like_data = (0..head.width).any(|column| is_text(first.cell(column)) && recurs(column));
    if first.numbers() == 0 && (has_roles || (!is_like_data && (0..head.width).any(above_numbers))) {
        return Err(format!(
            "{}: this looks like a further header row, of types, roles or units. Remove the extra header rows, so that \
             only the names stand above the data",
            head.row(first.line)
        ));
    }
    Ok(())
}

#[derive(Default)]
struct Tally {
    numbers: usize,
    different_numbers: HashSet<u64>,
    has_fraction: bool,
    words: usize,
    different_words: HashSet<String>,
    /// The words that are numbers with a currency, a unit or thousands separators.
    amounts: usize,
    first_word: Option<(usize, String)>,
}

impl Tally {
    fn add(&mut self, cell: &str, line: usize) {
        if let Some(number) = value(cell) {
            self.numbers += 1;
            self.has_fraction |= number.fract() != 0.0;
            if self.different_numbers.len() < MOST_COUNTED {
                self.different_numbers.insert(number.to_bits());
            }
        } else if !is_missing(cell) {
            self.words += 1;
            self.amounts += usize::from(is_written_amount(cell));
            self.first_word.get_or_insert_with(|| (line, cell.into()));
            if self.different_words.len() < MOST_COUNTED && !self.different_words.contains(cell) {
                self.different_words.insert(cell.into());
            }
        }
    }

    fn is_text(&self) -> bool {
        let (different_numbers, different_words) = (self.different_numbers.len(), self.different_words.len());
        let filled = self.numbers + self.words;
        if 2 * self.amounts > self.words {
            return self.numbers == 0 && different_words <= MOST_AMOUNTS && self.words >= 2 * different_words;
        }
        let mostly_words = self.words > self.numbers && different_words >= different_numbers;
        // Such as 2, 3, 4 and "5more", where the word is as common as a category is.
        let codes =
            different_numbers <= MOST_CODES && self.words >= 3.max(2 * different_words) && 20 * self.words >= filled;
        // Such as tickets, of which some have letters.
        let ids = different_words >= 10 && 10 * self.words >= filled;
        mostly_words || (!self.has_fraction && (codes || ids))
    }
}
