//! Works out a table's width, and where its title, its header and its data start. A row of data is never dropped.

use std::collections::{BTreeMap, HashSet};

use nonvac_core::reading::{Parsed, check_shape};

use crate::formats::sheet::number::{is_number, is_text, value};
use crate::formats::sheet::{Head, Record, caseless, is_label_name, is_same_name};
use crate::formats::table::Request;

/// A first line such as scikit-learn's `150,4,setosa,versicolor,virginica`.
pub(super) struct CountLine {
    pub line: usize,
    /// Whether it goes on to name the classes, whose numbers are then in the last column.
    pub names_classes: bool,
}

/// Removes a first line that gives the number of rows, and perhaps of features and classes. `total` counts all records.
pub(super) fn take_count_line(
    records: &mut Vec<Record>,
    total: impl Fn() -> usize,
    request: Request,
) -> Option<CountLine> {
    let (first, rest) = records.split_first().filter(|(_, rest)| rest.len() > 1)?;
    let (width, extent) = (usual_width(rest), first.extent());
    let count = |column: usize| first.cell(column).parse::<usize>().ok();
    let names_classes = extent > 3 && (2..extent).all(|column| is_text(first.cell(column)));
    let only_counts = extent < width && extent <= 3 && (0..extent).all(|column| count(column).is_some());
    let counts_features =
        extent == 1 || count(1).is_some_and(|features| features == width || Some(features) == width.checked_sub(1));
    let rows = count(0).filter(|_| counts_features && (names_classes || only_counts))?;
    // The line itself is a record, and so may a header be.
    let others = total().checked_sub(rows)?;
    let fits = others == 2 || (others == 1 && request.header != Some(true));
    fits.then(|| CountLine { line: records.remove(0).line, names_classes })
}

/// Also gives the line after the header or the title.
pub(super) fn find(mut records: Vec<Record>, request: Request) -> Parsed<(Head, usize)> {
    let width = usual_width(&records);
    check_shape(1, width.saturating_sub(2))?;
    let start = table_start(&records, width).ok_or("there are no rows")?;
    let mut sample = records.split_off(start);
    let first = sample.remove(0);
    sample.retain(|record| !record.is_comment);
    records.retain(|record| !record.is_comment);

    let mut head = Head { sample, ..Head::new(width, "line") };
    let header_line = first.line;
    if request.header.map_or_else(|| head.is_header(&first, request), Ok)? {
        head.sample.first().ok_or("there is a header but no rows")?;
        head.take_names(&first)?;
    } else {
        // With no header between them and the data, rows with a number or a label are data, or short rows of it.
        let has_label = |record: &Record| (0..width).any(|column| head.recurs(record.cell(column), column));
        let data_from = records.iter().position(|record| record.numbers() > 0 || has_label(record));
        let earlier = records.split_off(data_from.unwrap_or(records.len()));
        earlier.iter().find(|record| record.len() < width).map_or(Ok(()), |record| Err(ragged(record, width)))?;
        if let Some(title) = records.iter().find(|record| request.every_row && record.len() >= width) {
            return Err(format!("line {}: this is ambiguous, as it may be a title or a row. Add a header", title.line));
        }
        head.sample.splice(..0, earlier.into_iter().chain([first]));
    }
    head.notes.extend(records.last().map(|title| format!("title skipped up to line {}", title.line)));
    let data_line = match (&head.names, records.is_empty()) {
        (Some(_), _) => header_line + 1,
        (None, true) => 1,
        (None, false) => head.sample[0].line,
    };
    Ok((head, data_line))
}

impl Head {
    fn take_names(&mut self, header: &Record) -> Parsed<()> {
        let mut names: Vec<String> = header.cells().map(String::from).collect();
        // numpy.savetxt puts "# " before its header.
        if names[0] == "#" && names.len() > self.width {
            names.remove(0);
        } else if let Some(name) = names[0].strip_prefix("# ") {
            names[0] = name.trim().into();
        }
        let extent = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if names.len() + 1 == self.width && self.starts_with_row_names() {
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

    /// R gives no name to its column of row names, which never repeat. Without quotes, a few rows do not show that.
    fn starts_with_row_names(&self) -> bool {
        const MIN_ROWS: usize = 20;
        let cells = || self.sample.iter().map(|record| record.cell(0));
        let is_quantity = |cell: &str| cell.contains(['.', ',']) && is_number(cell);
        let are_names = self.sample.iter().all(|record| record.is_quoted(0))
            || (self.sample.len() >= MIN_ROWS && !cells().any(is_quantity))
            || cells().zip(1..).all(|(cell, row)| cell == row.to_string());
        are_names && cells().collect::<HashSet<_>>().len() == self.sample.len()
    }

    fn is_header(&self, first: &Record, request: Request) -> Parsed<bool> {
        let cells: Vec<&str> = first.cells().take(self.width).collect();
        let known_names = request.like.and_then(|like| like.columns.as_ref());
        let given_label = request.label.or(request.like.and_then(|like| like.label_name.as_deref()));
        let repeats_names = known_names.is_some_and(|names| {
            let same = |cells: &[&str]| {
                cells.len() >= names.len() && cells.iter().zip(names).all(|(cell, name)| is_same_name(cell, name))
            };
            names.len() > 1 && (0..cells.len().min(3)).any(|skipped| same(&cells[skipped..]))
        });
        let (texts, numbers) = (cells.iter().filter(|cell| is_text(cell)).count(), first.numbers());
        // Among texts, only the names can tell a short file's header from a row.
        let has_texts = request.like.is_some_and(|like| !like.texts.is_empty());
        let own_names: HashSet<String> = cells.iter().map(|cell| caseless(cell)).collect();
        let has_names = |names: &Vec<String>| names.iter().all(|name| own_names.contains(&caseless(name)));
        if repeats_names || first.is_comment || (has_texts && known_names.is_some_and(has_names)) {
            return Ok(true);
        } else if self.sample.is_empty() {
            return Ok(numbers == 0 && texts > 0 && !has_texts);
        }

        let text_columns = || (0..cells.len()).filter(|&column| is_text(cells[column]));
        let over_numbers = text_columns().filter(|&column| !self.is_text_column(column)).count();
        let names_label = |cell: &str| (is_label_name(cell) && cell.len() > 1) || Some(cell) == given_label;
        if (numbers == 0 && over_numbers >= texts.clamp(1, 2)) || self.heads_categories(&cells, over_numbers) {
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

    /// In a table with several columns of text, whether most of the cells are not among their column's categories.
    fn heads_categories(&self, cells: &[&str], over_numbers: usize) -> bool {
        let texts: Vec<usize> = (0..cells.len()).filter(|&column| self.is_text_column(column)).collect();
        let has_categories = |&&column: &&usize| {
            2 * self.sample.iter().map(|record| record.cell(column)).collect::<HashSet<_>>().len() <= self.sample.len()
        };
        // Files that were joined repeat the whole header.
        let others: Vec<_> =
            self.sample.iter().filter(|row| !row.cells().take(cells.len()).eq(cells.iter().copied())).collect();
        let in_other_rows = |column: usize| others.iter().any(|record| record.cell(column) == cells[column]);
        let (known, new): (Vec<usize>, Vec<usize>) =
            texts.iter().filter(has_categories).partition(|&&column| !is_text(cells[column]) || in_other_rows(column));
        let like_data = known.len() + cells.iter().filter(|cell| is_number(cell)).count();
        texts.len() > 1 && new.len() + over_numbers > like_data
    }

    fn recurs(&self, cell: &str, column: usize) -> bool {
        !cell.is_empty() && self.sample.iter().any(|record| record.cell(column) == cell)
    }

    fn has_number_over_text(&self, cells: &[&str]) -> bool {
        (0..cells.len()).any(|column| is_number(cells[column]) && self.is_text_column(column))
    }
}

pub(super) fn ragged(record: &Record, width: usize) -> String {
    let found = record.extent();
    format!("line {}: the row is ragged or truncated: it has {found} cells, where others have {width}", record.line)
}

/// The commonest extent among rows with numbers. Of equally common ones it takes the one that is seen last.
fn usual_width(records: &[Record]) -> usize {
    let mut counts = BTreeMap::new();
    for record in records.iter().filter(|record| !record.is_comment) {
        let (with_numbers, all, line) = counts.entry(record.extent()).or_insert((0, 0, 0));
        (*with_numbers, *all, *line) = (*with_numbers + usize::from(record.numbers() > 0), *all + 1, record.line);
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(extent, _)| extent)
}

/// The position of the header, or of the first row of data. Titles and comments come before it.
fn table_start(records: &[Record], width: usize) -> Option<usize> {
    let is_data = |record: &Record| !record.is_comment && 2 * record.numbers() >= width;
    (0..records.len()).find(|&position| {
        let record = &records[position];
        let before_data = records.get(position + 1).is_some_and(is_data);
        let filled = record.filled() - usize::from(record.cell(0) == "#");
        if record.is_comment {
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
