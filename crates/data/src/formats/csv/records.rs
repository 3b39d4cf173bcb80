//! Finds the delimiter, and splits text into records that know their line.

use csv::{Reader, ReaderBuilder, StringRecord};

use super::number::is_number;
use crate::error::Parsed;
use crate::limits::MAX_FEATURES;

const SAMPLE_RECORDS: usize = 200;
const SAMPLE_CELLS: usize = 200_000;

#[derive(Clone, Default)]
pub(super) struct Record {
    pub line: usize,
    cells: StringRecord,
}

impl Record {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// Trimmed, and empty past the end.
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.cells.get(column).unwrap_or_default();
        if let [b'0'..=b'9'] | [b'0'..=b'9', .., b'0'..=b'9'] = cell.as_bytes() {
            return cell;
        }
        // The csv crate leaves the quotes on a cell that has a space before it.
        let cell =
            cell.trim_matches(|letter: char| letter.is_whitespace() || ['\u{feff}', '\u{200b}'].contains(&letter));
        cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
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

    /// A row of numbers is never a comment, since its label may start with `#`.
    pub fn is_comment(&self) -> bool {
        let first = self.cell(0);
        first.starts_with('#') && (first == "#" || 2 * self.numbers() < self.extent())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Dialect {
    /// A space stands for any run of spaces.
    pub delimiter: u8,
    /// Whether the first line is Excel's `sep=;`.
    declared: bool,
}

impl Dialect {
    /// Takes the delimiter that finds the most numbers, which tells `1,5;2,5` from `1,5,2`.
    pub fn detect(text: &str) -> Parsed<Self> {
        let first_line = text.lines().next().unwrap_or_default().trim_start_matches('"');
        if let [b's', b'e', b'p', b'=', delimiter @ (b',' | b';' | b'\t' | b'|'), ..] = *first_line.as_bytes() {
            return Ok(Self { delimiter, declared: true });
        }
        let mut best = (Self { delimiter: b' ', declared: false }, None);
        for delimiter in *b"\t;|," {
            let dialect = Self { delimiter, declared: false };
            let sample = dialect.sample(text)?;
            let split: Vec<_> = sample.iter().filter(|record| record.len() > 1).collect();
            let mostly =
                2 * split.len() >= sample.len() || split.iter().filter(|record| record.numbers() > 0).count() > 2;
            let score = mostly.then(|| split.iter().map(|record| record.numbers()).sum::<usize>());
            if score > best.1 {
                best = (dialect, score);
            }
        }
        Ok(best.0)
    }

    pub fn records(self, text: &str) -> Records<'_> {
        let mut builder = ReaderBuilder::new();
        let reader = builder.delimiter(self.delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
        Records { reader, text, dialect: self }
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

pub(super) struct Records<'a> {
    reader: Reader<&'a [u8]>,
    text: &'a str,
    dialect: Dialect,
}

impl Records<'_> {
    /// Reads the next record that is not blank, or gives `false` at the end.
    pub fn read(&mut self, record: &mut Record) -> Parsed<bool> {
        loop {
            let start = self.reader.position().clone();
            if !self.reader.read_record(&mut record.cells).map_err(|error| error.to_string())? {
                return Ok(false);
            }
            // The reader's position is before the line ends that it skips.
            let skipped =
                self.text.as_bytes()[start.byte() as usize..].iter().take_while(|byte| b"\r\n".contains(byte));
            record.line = start.line() as usize + skipped.filter(|&&byte| byte == b'\n').count();
            if self.dialect.delimiter == b' ' {
                record.cells = record.cells.iter().filter(|cell| !cell.is_empty()).collect();
            }
            if record.extent() > 0 && !(self.dialect.declared && record.line == 1) {
                return Ok(true);
            }
        }
    }
}
