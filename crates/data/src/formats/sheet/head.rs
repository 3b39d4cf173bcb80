//! What is known of a table before its rows are read in full.

use nonvac_core::reading::{Parsed, quote};

use super::number::is_text;
use super::record::Record;

/// So many of the first rows show a table's shape.
pub(crate) const SAMPLE_RECORDS: usize = 200;

pub(crate) struct Head {
    /// Without the empty cells that trailing delimiters make.
    pub width: usize,
    pub names: Option<Vec<String>>,
    /// The first rows of data.
    pub sample: Vec<Record>,
    /// What the numbers of the records count: "line" or "row".
    pub unit: &'static str,
    /// The columns that the file declares to be categories.
    pub categories: Vec<usize>,
    /// Whether the format's custom is that the label comes last.
    pub label_is_last: bool,
    /// Whether a point may separate thousands, as where cells are split by semicolons.
    pub semicolons: bool,
    pub notes: Vec<String>,
}

impl Head {
    pub fn new(width: usize, unit: &'static str) -> Self {
        Self {
            width,
            names: None,
            sample: Vec::new(),
            unit,
            categories: Vec::new(),
            label_is_last: false,
            semicolons: false,
            notes: Vec::new(),
        }
    }

    pub fn named(names: Vec<String>, unit: &'static str) -> Self {
        let width = names.len();
        Self { names: Some(names), ..Self::new(width, unit) }
    }

    pub fn is_text_column(&self, column: usize) -> bool {
        2 * self.sample.iter().filter(|record| is_text(record.cell(column))).count() > self.sample.len()
    }

    pub fn name(&self, column: usize) -> Option<&str> {
        self.names.as_ref().map(|names| names[column].as_str()).filter(|name| !name.is_empty())
    }

    pub fn describe(&self, column: usize) -> String {
        let name = self.name(column).map_or(String::new(), |name| format!(" ({})", quote(name)));
        format!("column {}{name}", column + 1)
    }

    /// Names the first few of `columns`.
    pub fn describe_all(&self, columns: &[usize]) -> String {
        const SHOWN: usize = 5;
        let listed: Vec<_> = columns.iter().take(SHOWN).map(|&column| self.describe(column)).collect();
        match columns.len() {
            ..=SHOWN => listed.join(", "),
            count => format!("{} and {} more", listed.join(", "), count - SHOWN),
        }
    }

    pub fn place(&self, line: usize, column: usize) -> String {
        format!("{} {line}, {}", self.unit, self.describe(column))
    }

    /// Advice to add to an error about text on `line`.
    pub fn header_hint(&self, line: usize) -> &'static str {
        let is_first = self.sample.first().is_some_and(|first| first.line == line);
        if is_first && self.names.is_none() { ". If this row is a header, set data.header = true" } else { "" }
    }
}

/// Takes each row of data in turn.
pub(crate) type Visitor<'a> = dyn FnMut(&Record) -> Parsed<()> + 'a;

/// A table in any format that has columns.
pub(crate) struct Sheet<'a> {
    pub head: Head,
    /// Goes through the rows of data, as often as it is called.
    pub visit: &'a dyn Fn(&mut Visitor) -> Parsed<()>,
    /// The whole text, if a file that is cut short could pass for a whole one.
    pub text: &'a str,
}
