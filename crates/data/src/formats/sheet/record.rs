//! One row of a table.

use std::cell::OnceCell;

use csv::StringRecord;

use super::number::is_number;

#[derive(Clone, Default)]
pub(crate) struct Record {
    /// Its line or row in the file, counted from 1.
    pub line: usize,
    pub raw: StringRecord,
    /// Which cells stood in double quotes. It may be shorter than the row.
    pub quoted: Vec<bool>,
    pub is_comment: bool,
    /// For each column, its number if the file stores it as one. That cell of `raw` is then empty.
    pub stored: Vec<Option<StoredNumber>>,
    /// The images that the row holds. Their cells are empty.
    pub files: Vec<HeldFile>,
}

#[derive(Clone)]
pub(crate) struct StoredNumber {
    value: f64,
    /// It is written out only when it is asked for, which is slow and seldom.
    text: OnceCell<String>,
}

/// A whole file inside a cell.
#[derive(Clone)]
pub(crate) struct HeldFile {
    pub column: usize,
    /// It may be empty.
    pub path: String,
    pub bytes: Vec<u8>,
}

/// For formats that store numbers as such.
impl Record {
    /// Empties the record for the next row.
    pub fn start_next(&mut self) {
        self.line += 1;
        self.raw.clear();
        self.stored.clear();
        self.files.clear();
    }

    pub fn push_text(&mut self, text: &str) {
        self.raw.push_field(text);
        self.stored.push(None);
    }

    #[inline]
    pub fn push_number(&mut self, value: f64) {
        self.raw.push_field("");
        self.stored.push(Some(StoredNumber { value, text: OnceCell::new() }));
    }
}

impl Record {
    #[inline]
    pub fn stored_number(&self, column: usize) -> Option<f64> {
        Some(self.stored.get(column)?.as_ref()?.value)
    }

    pub fn len(&self) -> usize {
        self.raw.len()
    }

    /// Trimmed, and empty past the end.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        if let Some(Some(number)) = self.stored.get(column) {
            return number.text.get_or_init(|| number.value.to_string());
        }
        let cell = self.raw.get(column).unwrap_or_default();
        if let [b'0'..=b'9'] | [b'0'..=b'9' | b'-', .., b'0'..=b'9'] = cell.as_bytes() { cell } else { trimmed(cell) }
    }

    pub fn is_quoted(&self, column: usize) -> bool {
        self.quoted.get(column) == Some(&true)
    }

    pub fn has_bare_number(&self, column: usize) -> bool {
        !self.is_quoted(column) && is_number(self.cell(column))
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|column| self.cell(column))
    }

    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of cells up to the last one that is not empty.
    pub fn extent(&self) -> usize {
        (0..self.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |column| column + 1)
    }

    pub fn numbers(&self) -> usize {
        self.cells().filter(|cell| is_number(cell)).count()
    }
}

/// The csv crate leaves the quotes on a cell that has a space before it.
fn trimmed(cell: &str) -> &str {
    let cell = cell.trim_matches(|letter: char| letter.is_whitespace() || ['\u{feff}', '\u{200b}'].contains(&letter));
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
}
