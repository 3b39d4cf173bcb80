//! Splits text into records that know their line.

use std::io::{Cursor, SeekFrom};

use csv::{Position, Reader, ReaderBuilder, StringRecord};
use memchr::{memchr, memchr_iter, memchr2};
use nonvac_core::reading::Parsed;

use super::dialect::Dialect;
use crate::formats::sheet::{Record, Stretch};

/// The records of one stretch of a text, whose lines end in LF or CRLF.
pub(super) struct Records<'a> {
    text: &'a str,
    dialect: Dialect,
    /// The first byte that has not been read.
    position: usize,
    /// The line of that byte.
    line: usize,
    /// The line feed at which the next stretch starts, or the end of the text.
    end: usize,
    /// For records with quotes. It is made at the first of them.
    reader: Option<Reader<Cursor<&'a str>>>,
    unquoted: StringRecord,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, dialect: Dialect, stretch: Stretch) -> Self {
        let bytes = text.as_bytes();
        let cut_at = |share: usize| match share {
            0 => 0,
            _ => memchr(b'\n', &bytes[share..]).map_or(bytes.len(), |length| share + length),
        };
        let share = stretch.of(bytes.len());
        let (position, end) = (cut_at(share.start), cut_at(share.end));
        let line = 1 + line_feeds(&bytes[..position]);
        Self { text, dialect, position, line, end, reader: None, unquoted: StringRecord::new() }
    }

    /// Reads the next record that has a filled cell, or gives `false` at the end.
    pub fn read(&mut self, record: &mut Record) -> Parsed<bool> {
        while self.read_any(record)? {
            if record.extent() > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Like `read`, but skips only empty lines.
    pub fn read_any(&mut self, record: &mut Record) -> Parsed<bool> {
        let bytes = self.text.as_bytes();
        loop {
            let line_ends = bytes[self.position..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
            let start = self.position + line_ends.clone().count();
            if start >= self.end {
                return Ok(false);
            }
            record.start_next();
            record.line = self.line + line_ends.filter(|&&byte| byte == b'\n').count();
            let stop = memchr2(b'\n', b'"', &bytes[start..]).map_or(bytes.len(), |length| start + length);
            if bytes.get(stop) == Some(&b'"') {
                self.read_with_quotes(record)?;
            } else {
                let line = &self.text[start..stop];
                record.split_line(line.strip_suffix('\r').unwrap_or(line), self.dialect.delimiter);
                (self.position, self.line) = (stop, record.line);
            }
            if !(self.dialect.declared && record.line == 1) {
                record.is_comment = self.dialect.is_comment(record);
                return Ok(true);
            }
        }
    }

    fn read_with_quotes(&mut self, record: &mut Record) -> Parsed<()> {
        let (text, delimiter) = (self.text, self.dialect.delimiter);
        let reader = self.reader.get_or_insert_with(|| {
            ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(Cursor::new(text))
        });
        let mut start = Position::new();
        start.set_byte(self.position as u64);
        if reader.position().byte() != start.byte() {
            reader.seek_raw(SeekFrom::Start(start.byte()), start).map_err(|error| error.to_string())?;
        }
        reader.read_record(&mut self.unquoted).map_err(|error| error.to_string())?;
        let written = &text.as_bytes()[self.position..reader.position().byte() as usize];
        self.position += written.len();
        self.line += line_feeds(written);
        // The next stretch has then started inside this record.
        if self.position > self.end + 1 {
            return Err(format!("line {}: a quote runs past the end of the stretch", record.line));
        }

        find_quotes(written, delimiter, &mut record.quoted);
        if delimiter == b' ' {
            let cells = self.unquoted.iter().enumerate().map(|(column, cell)| (cell, record.is_quoted(column)));
            (self.unquoted, record.quoted) =
                cells.filter(|&(cell, is_quoted)| is_quoted || !cell.is_empty()).unzip::<_, _, StringRecord, _>();
        }
        self.unquoted.iter().for_each(|cell| record.push_text(cell));
        Ok(())
    }
}

fn line_feeds(bytes: &[u8]) -> usize {
    memchr_iter(b'\n', bytes).count()
}

/// Notes which cells of a record start with a quote, which the csv crate does not tell.
fn find_quotes(record: &[u8], delimiter: u8, quoted: &mut Vec<bool>) {
    let mut is_open = false;
    for piece in record.split(|&byte| byte == delimiter) {
        let starts_quoted = piece.trim_ascii_start().starts_with(b"\"");
        quoted.extend((!is_open).then_some(starts_quoted));
        is_open ^= (is_open || starts_quoted) && piece.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &[&str] = &["1", "-2.5", "e3", "nan", "é", "\u{feff}", ",", ",", "\"", "\n", "\n", "\r\n"];

    /// Each record's line and cells.
    fn read(text: &str, stretch: Stretch) -> Parsed<Vec<(usize, Vec<String>)>> {
        let mut records = Records::new(text, Dialect::detect("", Some(b','))?, stretch);
        let (mut record, mut all) = (Record::default(), Vec::new());
        while records.read_any(&mut record)? {
            for column in 0..record.len() {
                assert!(record.known_number(column).is_none_or(|number| record.cell(column).parse() == Ok(number)));
            }
            all.push((record.line, record.cells().map(String::from).collect()));
        }
        Ok(all)
    }

    fn read_by_the_csv_crate(text: &str) -> Vec<(usize, Vec<String>)> {
        let mut reader = ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
        let with_line = |raw: csv::Result<StringRecord>| {
            let raw = raw.unwrap();
            let from_start = text[raw.position().unwrap().byte() as usize..].trim_start_matches(['\r', '\n']);
            let mut record = Record::at(1 + text[..text.len() - from_start.len()].matches('\n').count());
            raw.iter().for_each(|cell| record.push_text(cell));
            (record.line, record.cells().map(String::from).collect())
        };
        reader.records().map(with_line).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_cut_fails_or_gives_the_records_of_the_csv_crate(pieces in prop::collection::vec(select(PIECES), 0..40)) {
            let text = pieces.concat();
            let text = text.trim_start_matches('\u{feff}');
            let expected = read_by_the_csv_crate(text);
            for count in 1..=8 {
                match Stretch::all(count).into_iter().map(|stretch| read(text, stretch)).collect::<Parsed<Vec<_>>>() {
                    Ok(stretches) => prop_assert_eq!(&stretches.concat(), &expected),
                    Err(_) => prop_assert!(count > 1 && text.contains('"')),
                }
            }
        }
    }
}
