//! One row of a table, as text.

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
}

impl Record {
    pub fn len(&self) -> usize {
        self.raw.len()
    }

    /// Trimmed, and empty past the end.
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.raw.get(column).unwrap_or_default();
        if let [b'0'..=b'9'] | [b'0'..=b'9', .., b'0'..=b'9'] = cell.as_bytes() {
            return cell;
        }
        // The csv crate leaves the quotes on a cell that has a space before it.
        let cell =
            cell.trim_matches(|letter: char| letter.is_whitespace() || ['\u{feff}', '\u{200b}'].contains(&letter));
        cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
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
