//! One row of a table.

use std::ops::Range;
use std::sync::OnceLock;

use super::number::{is_number, is_text};

#[derive(Clone, Default)]
pub(crate) struct Record {
    /// Its line or row in the file, counted from 1.
    pub line: usize,
    /// Which cells stood in double quotes. It may be shorter than the row.
    pub quoted: Vec<bool>,
    pub is_comment: bool,
    /// The images that the row holds. Their cells are empty.
    pub files: Vec<HeldFile>,
    text: String,
    cells: Vec<Cell>,
    /// The text of the stored numbers, by column. It is written out only when it is asked for, which is slow and seldom.
    spellings: OnceLock<Vec<OnceLock<String>>>,
}

#[derive(Clone)]
struct Cell {
    /// Where it stands in the record's text. A stored number has no text there.
    span: Range<usize>,
    /// NaN, unless the file stores a number here, or the text is a plain one that has been parsed.
    number: f64,
}

/// A whole file inside a cell.
#[derive(Clone)]
pub(crate) struct HeldFile {
    pub column: usize,
    /// It may be empty.
    pub path: String,
    pub bytes: Vec<u8>,
}

impl Record {
    /// An empty record at this line or row.
    pub fn at(line: usize) -> Self {
        Self { line, ..Self::default() }
    }

    /// Empties the record for the next row.
    pub fn start_next(&mut self) {
        self.line += 1;
        self.quoted.clear();
        self.files.clear();
        self.text.clear();
        self.cells.clear();
        self.spellings.take();
    }

    pub fn push_text(&mut self, text: &str) {
        let start = self.text.len();
        self.text.push_str(text);
        self.cells.push(Cell { span: start..self.text.len(), number: f64::NAN });
    }

    /// For formats that store numbers as such.
    #[inline]
    pub fn push_number(&mut self, number: f64) {
        if number.is_nan() { self.push_text("NaN") } else { self.cells.push(Cell { span: 0..0, number }) }
    }

    /// Fills an empty record from a line without quotes. A space as the `delimiter` stands for any run of them.
    pub fn split_line(&mut self, line: &str, delimiter: u8) {
        self.text.push_str(line);
        let mut start = 0;
        while let Some(rest) = line.as_bytes().get(start..) {
            // Parsing a number also finds its end, which saves a pass over most of a table.
            let (number, length) = match fast_float2::parse_partial(rest) {
                Ok((number, length)) if rest.get(length).is_none_or(|&next| next == delimiter) => (number, length),
                _ => (f64::NAN, memchr::memchr(delimiter, rest).unwrap_or(rest.len())),
            };
            if length > 0 || delimiter != b' ' {
                self.cells.push(Cell { span: start..start + length, number });
            }
            start += length + 1;
        }
    }
}

impl Record {
    /// The number that the file stores in this cell, or that its text has already been parsed as.
    #[inline]
    pub fn known_number(&self, column: usize) -> Option<f64> {
        Some(self.cells.get(column)?.number).filter(|number| !number.is_nan())
    }

    #[inline]
    pub fn stored_number(&self, column: usize) -> Option<f64> {
        self.known_number(column).filter(|_| self.cells[column].span.is_empty())
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// Trimmed, and empty past the end.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        match self.cells.get(column) {
            None => "",
            Some(Cell { span, number }) if number.is_nan() => trimmed(&self.text[span.clone()]),
            Some(Cell { span, number }) if span.is_empty() => self.spelling(column, *number),
            Some(Cell { span, .. }) => &self.text[span.clone()],
        }
    }

    fn spelling(&self, column: usize, number: f64) -> &str {
        let spellings = self.spellings.get_or_init(|| vec![OnceLock::new(); self.len()]);
        spellings[column].get_or_init(|| number.to_string())
    }

    pub fn has_quotes(&self) -> bool {
        !self.quoted.is_empty()
    }

    pub fn is_quoted(&self, column: usize) -> bool {
        self.quoted.get(column) == Some(&true)
    }

    pub fn has_bare_number(&self, column: usize) -> bool {
        !self.is_quoted(column) && self.has_number(column)
    }

    fn has_number(&self, column: usize) -> bool {
        self.known_number(column).is_some() || is_number(self.cell(column))
    }

    /// Whether the cell is neither a number nor missing.
    pub fn has_text(&self, column: usize) -> bool {
        self.known_number(column).is_none() && is_text(self.cell(column))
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
        (0..self.len()).filter(|&column| self.has_number(column)).count()
    }
}

/// The csv crate leaves the quotes on a cell that has a space before it.
fn trimmed(cell: &str) -> &str {
    if let [b'0'..=b'9'] | [b'0'..=b'9' | b'-', .., b'0'..=b'9'] = cell.as_bytes() {
        return cell;
    }
    let cell = cell.trim_matches(|letter: char| letter.is_whitespace() || ['\u{feff}', '\u{200b}'].contains(&letter));
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
}
