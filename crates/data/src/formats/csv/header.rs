//! Works out a table's width, and where its title, its header and its data start. A row of data is never dropped.

use std::collections::BTreeMap;

use super::columns::is_label_name;
use super::number::{is_number, is_text, value};
use super::records::Record;
use crate::error::{Parsed, quote};
use crate::formats::Request;
use crate::limits::check_shape;

pub(super) struct Head {
    /// Without the empty cells that trailing delimiters make.
    pub width: usize,
    pub names: Option<Vec<String>>,
    /// The line of the first row of data.
    pub first_line: usize,
    /// The first rows of data.
    pub sample: Vec<Record>,
    pub notes: Vec<String>,
}

impl Head {
    pub fn find(mut records: Vec<Record>, request: Request) -> Parsed<Self> {
        let width = usual_width(&records);
        check_shape(1, width.saturating_sub(2))?;
        let start = table_start(&records, width).ok_or("there are no rows")?;
        let mut sample = records.split_off(start);
        let first = sample.remove(0);
        sample.retain(|record| !record.is_comment());

        let mut head = Self { width, names: None, first_line: first.line, sample, notes: Vec::new() };
        if request.header.map_or_else(|| head.is_header(&first, request), Ok)? {
            head.first_line = head.sample.first().ok_or("there is a header but no rows")?.line;
            head.take_names(&first)?;
        } else {
            // With no header between them and the data, rows with a number or a label may be short rows of data.
            let has_label = |record: &Record| (0..width).any(|column| head.recurs(record.cell(column), column));
            let short =
                records.iter().find(|record| !record.is_comment() && (record.numbers() > 0 || has_label(record)));
            short.map_or(Ok(()), |record| Err(ragged(record, width)))?;
            head.sample.insert(0, first);
        }
        if let Some(title) = records.iter().rfind(|record| !record.is_comment()) {
            head.notes.push(format!("title skipped up to line {}", title.line));
        }
        Ok(head)
    }

    fn take_names(&mut self, header: &Record) -> Parsed<()> {
        let mut names: Vec<String> = header.cells().map(String::from).collect();
        // numpy.savetxt puts "# " before its header.
        if names[0] == "#" && names.len() > self.width {
            names.remove(0);
        } else if let Some(name) = names[0].strip_prefix("# ") {
            names[0] = name.trim().into();
        }
        let extent = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        // R gives no name to its column of row numbers.
        let numbered = (1..).zip(&self.sample).all(|(row, record)| record.cell(0) == row.to_string());
        if names.len() + 1 == self.width && numbered {
            names.insert(0, String::new());
        } else if names.len() < self.width || self.sample[0].len() < extent {
            let (line, found, next) = (header.line, names.len(), &self.sample[0]);
            return Err(format!(
                "line {line}: the header has {found} cells, but line {} has {}",
                next.line,
                next.len()
            ));
        }
        // A named column stays even if it is empty, as the label's may be in a file to predict.
        self.width = self.width.max(extent);
        names.truncate(self.width);
        self.names = Some(names);
        Ok(())
    }

    fn is_header(&self, first: &Record, request: Request) -> Parsed<bool> {
        let cells: Vec<&str> = first.cells().take(self.width).collect();
        let known_names = request.like.and_then(|like| like.columns.as_ref());
        let given_label = request.label.or(request.like.and_then(|like| like.label_name.as_deref()));
        let repeats_names = known_names.is_some_and(|names| {
            let same = |cells: &[&str]| cells.iter().take(names.len()).eq(names);
            names.len() > 1 && (0..cells.len().min(3)).any(|skipped| same(&cells[skipped..]))
        });
        let (texts, numbers) = (cells.iter().filter(|cell| is_text(cell)).count(), first.numbers());
        if repeats_names || first.is_comment() {
            return Ok(true);
        } else if self.sample.is_empty() {
            return Ok(numbers == 0 && texts > 0);
        }

        let text_columns = || (0..cells.len()).filter(|&column| is_text(cells[column]));
        let over_numbers = text_columns().filter(|&column| !self.is_text_column(column)).count();
        let names_label = |cell: &str| (is_label_name(cell) && cell.len() > 1) || Some(cell) == given_label;
        if numbers == 0 && over_numbers >= texts.clamp(1, 2) {
            Ok(true)
        } else if text_columns().any(|column| self.recurs(cells[column], column)) {
            Ok(false)
        } else if over_numbers > numbers || text_columns().any(|column| names_label(cells[column])) {
            Ok(true)
        } else if !counts_columns(&cells)
            || self.sample.iter().all(|row| counts_columns(&row.cells().collect::<Vec<_>>()))
        {
            Ok(false)
        } else if cells.len() > 16
            || (cells.len() > 3 && (over_numbers > 0 || cells[0].is_empty() || self.has_number_over_text(&cells)))
        {
            Ok(true)
        } else if request.like.is_some_and(|like| like.label_position.is_some()) {
            // The training file was a table, and had no such header.
            Ok(false)
        } else {
            Err(format!(
                "line {}: the row counts up, so it is ambiguous: it may be data, or column numbers as pandas writes \
                 them. Set data.header to false or true, or name the columns",
                first.line
            ))
        }
    }

    fn recurs(&self, cell: &str, column: usize) -> bool {
        !cell.is_empty() && self.sample.iter().any(|record| record.cell(column) == cell)
    }

    fn has_number_over_text(&self, cells: &[&str]) -> bool {
        (0..cells.len()).any(|column| is_number(cells[column]) && self.is_text_column(column))
    }

    pub fn is_text_column(&self, column: usize) -> bool {
        2 * self.sample.iter().filter(|record| is_text(record.cell(column))).count() > self.sample.len()
    }

    pub fn name(&self, column: usize) -> Option<&str> {
        self.names.as_ref().map(|names| names[column].as_str()).filter(|name| !name.is_empty())
    }

    pub fn describe(&self, column: usize) -> String {
        format!(
            "column {}{}",
            column + 1,
            self.name(column).map_or(String::new(), |name| format!(" ({})", quote(name)))
        )
    }

    /// Advice to add to an error about `cell` on `line`.
    pub fn hint(&self, cell: &str, line: usize) -> &'static str {
        if is_text(cell) && line == self.first_line && self.names.is_none() {
            ". If this row is a header, set data.header = true"
        } else {
            ""
        }
    }

    pub fn check_width(&self, record: &Record) -> Parsed<()> {
        if record.len() < self.width || record.extent() > self.width { Err(ragged(record, self.width)) } else { Ok(()) }
    }
}

fn ragged(record: &Record, width: usize) -> String {
    let found = record.extent();
    format!("line {}: the row is ragged or truncated: it has {found} cells, where others have {width}", record.line)
}

/// The commonest extent among rows with numbers. Of equally common ones it takes the one that is seen last.
fn usual_width(records: &[Record]) -> usize {
    let mut counts = BTreeMap::new();
    for record in records.iter().filter(|record| !record.is_comment()) {
        let (with_numbers, all, line) = counts.entry(record.extent()).or_insert((0, 0, 0));
        (*with_numbers, *all, *line) = (*with_numbers + usize::from(record.numbers() > 0), *all + 1, record.line);
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(extent, _)| extent)
}

/// The position of the header, or of the first row of data. Titles and comments come before it.
fn table_start(records: &[Record], width: usize) -> Option<usize> {
    let is_data = |record: &Record| !record.is_comment() && 2 * record.numbers() >= width;
    (0..records.len()).find(|&position| {
        let record = &records[position];
        let before_data = records.get(position + 1).is_some_and(is_data);
        let filled = record.filled() - usize::from(record.cell(0) == "#");
        if record.is_comment() {
            return before_data && filled == width && width > 1;
        }
        is_data(record) || filled >= width || (filled > 1 && 2 * filled > width && (before_data || filled + 1 == width))
    })
}

/// Whether the cells run 0, 1, 2, ... or 1, 2, 3, ..., apart from an index column and a label at either end.
fn counts_columns(cells: &[&str]) -> bool {
    let run = |cells: &[&str], from: u32| {
        let counts =
            |(expected, cell): (u32, &&str)| value(cell) == Some(expected.into()) && !cell.contains(['.', ',']);
        cells.len() > 1 && (from..).zip(cells).all(counts)
    };
    let cells = cells.strip_prefix(&[""]).unwrap_or(cells);
    let Some(last) = cells.len().checked_sub(1) else { return false };
    let is_spare = |cell: &str| !is_number(cell) || (cell == "0" && last > 2);
    [0, 1].into_iter().any(|from| {
        run(cells, from)
            || (is_spare(cells[0]) && run(&cells[1..], from))
            || (is_spare(cells[last]) && run(&cells[..last], from))
    })
}
