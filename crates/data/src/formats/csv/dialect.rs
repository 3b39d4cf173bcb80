//! Finds the delimiter, and tells comments from rows.

use nonvac_core::reading::{MAX_FEATURES, Parsed, is_missing};

use super::records::Records;
use crate::formats::sheet::number::is_text;
use crate::formats::sheet::{Record, SAMPLE_RECORDS, Stretch};

const SAMPLE_CELLS: usize = 200_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Dialect {
    /// A space stands for any run of spaces.
    pub delimiter: u8,
    /// Whether the first line is Excel's `sep=;`.
    pub declared: bool,
    /// The usual number of cells in a row, once it is known.
    width: usize,
    /// Whether several columns hold text, so that a row may look like prose.
    has_texts: bool,
}

impl Dialect {
    /// Finds the delimiter, unless it is known.
    pub fn detect(text: &str, delimiter: Option<u8>) -> Parsed<Self> {
        let dialect = delimiter.map_or_else(|| Self::by_delimiter(text), |known| Ok(Self::new(known, false)))?;
        let sample = dialect.sample(text)?;
        let mut lengths: Vec<usize> = sample.iter().map(Record::len).collect();
        lengths.sort();
        let width = lengths.get(lengths.len() / 2).copied().unwrap_or(0);
        let holds_text = |&column: &usize| 2 * sample.iter().filter(|row| row.has_text(column)).count() > sample.len();
        Ok(Self { width, has_texts: (0..width).filter(holds_text).nth(1).is_some(), ..dialect })
    }

    fn new(delimiter: u8, declared: bool) -> Self {
        Self { delimiter, declared, width: 0, has_texts: false }
    }

    /// A row of data may start with `#` too, in its label or in a text such as a colour.
    pub fn is_comment(self, record: &Record) -> bool {
        let first = record.cell(0);
        if !first.starts_with('#') || is_missing(first) {
            return false;
        }
        let is_full = record.len() == self.width && !first.starts_with("# ");
        let is_row = match first {
            "#" => is_full && self.has_texts && self.delimiter != b' ',
            _ if 2 * record.numbers() >= record.extent() => true,
            _ => is_full && record.filled() > 1 && (self.has_texts || !record.cells().skip(1).any(is_text)),
        };
        !is_row
    }

    /// The number of records that are neither blank nor comments.
    pub fn count(self, text: &str) -> usize {
        let (mut records, mut record, mut count) = (self.records(text), Record::default(), 0);
        while records.read(&mut record) == Ok(true) {
            count += usize::from(!record.is_comment);
        }
        count
    }

    /// Takes the delimiter that finds the most numbers, which tells `1,5;2,5` from `1,5,2`.
    fn by_delimiter(text: &str) -> Parsed<Self> {
        let first_line = text.lines().next().unwrap_or_default().trim_start_matches('"');
        if let [b's', b'e', b'p', b'=', delimiter @ (b',' | b';' | b'\t' | b'|'), ..] = *first_line.as_bytes() {
            return Ok(Self::new(delimiter, true));
        }
        let mut best = (Self::new(b' ', false), None);
        for delimiter in *b"\t;|," {
            let dialect = Self::new(delimiter, false);
            let sample = dialect.sample(text)?;
            let split: Vec<_> = sample.iter().filter(|record| record.len() > 1).collect();
            let mostly =
                2 * split.len() >= sample.len() || split.iter().filter(|record| record.numbers() > 0).count() > 2;
            // Among texts, the right delimiter is the one that gives the most rows the same length.
            let even = split.windows(2).filter(|two| two[0].len() == two[1].len()).count();
            let numbers = split.iter().map(|record| record.numbers()).sum::<usize>();
            let score = mostly.then_some((numbers, if numbers == 0 { even } else { 0 }));
            if score > best.1 {
                best = (dialect, score);
            }
        }
        Ok(best.0)
    }

    fn records(self, text: &str) -> Records<'_> {
        Records::new(text, self, Stretch::WHOLE)
    }

    /// The first records, from which the table's shape is worked out.
    pub fn sample(self, text: &str) -> Parsed<Vec<Record>> {
        // Counted before the line is split, which takes several times its size.
        let mut lines = (1..).zip(text.lines().take(SAMPLE_RECORDS));
        let too_wide = |line: &str| line.split(char::from(self.delimiter)).nth(16 * MAX_FEATURES).is_some();
        if let Some((number, _)) = lines.find(|(_, line)| line.len() > 16 * MAX_FEATURES && too_wide(line)) {
            return Err(format!("line {number}: the row is past the limit of {MAX_FEATURES} features"));
        }
        let (mut records, mut record) = (self.records(text), Record::default());
        let (mut sample, mut cells) = (Vec::new(), 0);
        while sample.len() < SAMPLE_RECORDS
            && (cells < SAMPLE_CELLS || sample.len() < 20)
            && records.read(&mut record)?
        {
            cells += record.len();
            sample.push(record.clone());
        }
        Ok(sample)
    }
}
