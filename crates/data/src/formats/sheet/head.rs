//! What is known of a table before its rows are read in full.

use std::collections::BTreeMap;

use nonvac_core::reading::{is_missing, quote};

use super::record::Record;

/// So many of the first rows show a table's shape.
pub(crate) const SAMPLE_RECORDS: usize = 200;

/// Where a table has several parts, the lines of each start at a multiple of this.
pub(crate) const PART_LINES: usize = 1 << (usize::BITS - 20);

/// What a file says of a column, which no look at its cells overrules.
#[derive(Clone, PartialEq)]
pub(crate) enum Stated {
    Text,
    /// Text, in the cells that have quotes.
    Quoted,
    Categories,
    Dates,
    /// Whole PNG or JPEG files.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    Images,
    /// It can only be dropped, for this reason, which ends with another remedy.
    #[cfg_attr(not(any(feature = "parquet", feature = "xlsx")), allow(dead_code))]
    Unreadable(String),
}

#[derive(Clone)]
pub(crate) struct Head {
    /// Without the empty cells that trailing delimiters make.
    pub width: usize,
    pub names: Option<Vec<String>>,
    /// The first rows of data.
    pub sample: Vec<Record>,
    /// What the numbers of the records count: "line" or "row".
    pub unit: &'static str,
    /// The names of the table's parts, if it has several.
    pub parts: Vec<String>,
    pub stated: BTreeMap<usize, Stated>,
    /// For each column that stores classes by number, their names in that order. Its cells hold the names.
    pub listed_classes: BTreeMap<usize, Vec<String>>,
    /// The columns that the file calls its index.
    pub index: Vec<usize>,
    /// Whether a column without a name is a feature like any other.
    pub keeps_unnamed: bool,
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
            parts: Vec::new(),
            stated: BTreeMap::new(),
            listed_classes: BTreeMap::new(),
            index: Vec::new(),
            keeps_unnamed: false,
            label_is_last: false,
            semicolons: false,
            notes: Vec::new(),
        }
    }

    pub fn named(names: Vec<String>, unit: &'static str) -> Self {
        let width = names.len();
        Self { names: Some(names), ..Self::new(width, unit) }
    }

    pub fn is_stated_text(&self, column: usize) -> bool {
        matches!(self.stated.get(&column), Some(Stated::Text | Stated::Quoted | Stated::Categories))
    }

    /// Whether most of the column's first cells that are not missing pass `test`.
    pub fn is_mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        let filled = || self.sample.iter().map(|record| record.cell(column)).filter(|cell| !is_missing(cell));
        2 * filled().filter(|cell| test(cell)).count() > filled().count()
    }

    pub fn is_text_column(&self, column: usize) -> bool {
        self.is_stated_text(column)
            || 2 * self.sample.iter().filter(|record| record.has_text(column)).count() > self.sample.len()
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

    pub fn row(&self, line: usize) -> String {
        let part = self.parts.get(line / PART_LINES).map_or(String::new(), |part| format!("{}, ", quote(part)));
        format!("{part}{} {}", self.unit, if self.parts.is_empty() { line } else { line % PART_LINES })
    }

    pub fn place(&self, line: usize, column: usize) -> String {
        format!("{}, {}", self.row(line), self.describe(column))
    }

    /// Advice to add to an error about text on `line`.
    pub fn header_hint(&self, line: usize) -> &'static str {
        let is_first = self.sample.first().is_some_and(|first| first.line == line);
        if is_first && self.names.is_none() { ". If this row is a header, set data.header = true" } else { "" }
    }
}
