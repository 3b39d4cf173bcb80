//! Delimited text: CSV, TSV and their relatives.

mod dialect;
mod header;
mod records;

use std::borrow::Cow;

use nonvac_core::reading::{Parsed, quote};

use self::dialect::Dialect;
use self::header::{CountLine, ragged};
use self::records::Records;
use super::sheet::{self, Record, Sheet, Stretch, Visitor};
use super::table::Request;

const USUAL_CELL_BYTES: usize = 8;

pub(super) fn open<'a>(text: Cow<'a, str>, delimiter: Option<u8>, request: Request) -> Parsed<Sheet<'a>> {
    let dialect = Dialect::detect(&text, delimiter)?;
    let mut sample = dialect.sample(&text)?;
    let counts = header::take_count_line(&mut sample, || dialect.count(&text), request);
    let (mut head, mut data_line) = header::find(sample, request)?;
    head.semicolons = dialect.delimiter == b';';
    if let Some(CountLine { line, names_classes }) = counts {
        head.notes.push(format!("counts on line {line} skipped"));
        head.label_is_last = names_classes;
        data_line = data_line.max(line + 1);
    }
    let checks = RowChecks {
        width: head.width,
        delimiter: dialect.delimiter.into(),
        names: head.names.clone().filter(|names| names.iter().any(|name| sheet::number::is_text(name))),
        first_cells: head.sample.iter().map(|record| record.cell(0).to_owned()).collect(),
    };
    let first_line = head.sample[0].line;
    let every_row = request.every_row;
    if every_row && head.width == 1 {
        refuse_empty_lines(&text, data_line)?;
    }
    let unended_line = text.rsplit('\n').next().unwrap_or_default().into();
    let cells = text.len() / USUAL_CELL_BYTES;
    let visit = move |stretch: Stretch, visitor: &mut Visitor| {
        let (mut records, mut record) = (Records::new(&text, dialect, stretch), Record::default());
        while records.read_any(&mut record)? {
            let is_row = match record.extent() {
                0 => every_row && record.line >= data_line && record.len() >= checks.width,
                _ => record.line >= first_line && !record.is_comment,
            };
            if is_row {
                checks.check(&record)?;
                visitor(&record)?;
            }
        }
        Ok(())
    };
    let mut sheet = Sheet::in_stretches(head, cells, visit);
    sheet.unended_line = unended_line;
    Ok(sheet)
}

/// With one column, a row whose cell is empty looks like an empty line.
fn refuse_empty_lines(text: &str, data_line: usize) -> Parsed<()> {
    match (1..).zip(text.trim_end().lines()).find(|&(number, line)| number >= data_line && line.is_empty()) {
        Some((number, _)) => Err(format!(
            "line {number} is empty, which is ambiguous in a table of one column. Write NA if it is a row, or remove it"
        )),
        None => Ok(()),
    }
}

/// Catches rows that are no data, but that columns of text would take.
struct RowChecks {
    width: usize,
    delimiter: char,
    names: Option<Vec<String>>,
    first_cells: Vec<String>,
}

impl RowChecks {
    fn check(&self, record: &Record) -> Parsed<()> {
        let swallows_rows = |cell: &&str| {
            cell.contains('\n')
                && cell.matches(self.delimiter).count() + 1 >= self.width.max(2)
                && self.delimiter != ' '
        };
        let commented = record.cell(0).strip_prefix('#').map(str::trim).filter(|rest| !rest.is_empty());
        let cause = if record.has_quotes()
            && let Some(cell) = record.cells().find(swallows_rows)
        {
            format!("the cell {} runs over whole rows. Is a quote left open?", quote(cell))
        } else if record.len() < self.width || record.extent() > self.width {
            return Err(ragged(record, self.width));
        } else if self.names.as_ref().is_some_and(|names| record.cells().take(self.width).eq(names)) {
            "the header is repeated here. Remove it".into()
        } else if commented.is_some_and(|rest| self.first_cells.iter().any(|cell| cell == rest)) {
            "the row looks commented out. Remove the row, or its #".into()
        } else {
            return Ok(());
        };
        Err(format!("line {}: {cause}", record.line))
    }
}
