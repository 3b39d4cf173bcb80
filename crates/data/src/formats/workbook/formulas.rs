//! Finds formulas whose results a workbook does not hold, as when a program wrote it and no spreadsheet saved it since.

use std::io::{Cursor, Read};

use calamine::DataRef;
use zip::ZipArchive;

use super::grid::Place;

/// What is known of a sheet's formulas so far.
#[derive(Default)]
pub(super) struct Formulas {
    without_value: Vec<Place>,
    zeros: Vec<Place>,
    has_other_results: bool,
}

impl Formulas {
    pub fn add(&mut self, place: Place, stored: &DataRef) {
        match stored {
            DataRef::Empty => self.without_value.push(place),
            DataRef::Float(0.0) | DataRef::Int(0) => self.zeros.push(place),
            _ => self.has_other_results = true,
        }
    }

    /// The formulas that were never computed, in order. XlsxWriter stores 0 for each, and asks for them to be computed.
    pub fn uncomputed(mut self, workbook: &[u8]) -> Vec<Place> {
        if !self.zeros.is_empty() && !self.has_other_results && asks_to_be_computed(workbook) == Some(true) {
            self.without_value.append(&mut self.zeros);
        }
        self.without_value.sort();
        self.without_value
    }
}

fn asks_to_be_computed(workbook: &[u8]) -> Option<bool> {
    let mut settings = String::new();
    ZipArchive::new(Cursor::new(workbook)).ok()?.by_name("xl/workbook.xml").ok()?.read_to_string(&mut settings).ok()?;
    let (_, value) = settings.split_once("fullCalcOnLoad=")?;
    Some(value.trim_start_matches(['"', '\'']).starts_with(['1', 't']))
}

/// What to say of a row or a column that has such a formula.
pub(super) fn cause((row, column): Place) -> String {
    format!(
        "has a formula with no stored value, in cell {}{}. Open the workbook in Excel or LibreOffice, recalculate it \
         and save it, which stores the values of its formulas",
        letters(column),
        row + 1
    )
}

/// A column's name in a spreadsheet: A to Z, then AA.
fn letters(column: usize) -> String {
    let before = if column < 26 { String::new() } else { letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}
