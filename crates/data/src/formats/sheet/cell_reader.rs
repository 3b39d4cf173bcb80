//! Reads every row into numbers, words and labels.

use nonvac_core::reading::{Cells, Labels, Matrix, Parsed, Values, Verbatim, check_shape, in_parallel, quote};

use super::columns::{Columns, Label};
use super::head::{Head, Stated};
use super::number::{self, Numbers};
use super::record::Record;
use super::text_column::TextColumn;
use super::visiting::{Sheet, Stretch};
use crate::formats::table::Request;

/// In fewer rows, a category such as "average" may well appear first in the last.
const MIN_SUMMED_ROWS: usize = 20;

pub(super) struct Rows {
    pub cells: Cells,
    pub labels: Option<Labels>,
    pub verbatim: Vec<Verbatim>,
}

/// The features in the columns `texts` may hold any text, and the others only numbers.
pub(super) fn read_rows(sheet: &Sheet, columns: &Columns, texts: &[usize], request: Request) -> Parsed<Rows> {
    let head = &sheet.head;
    let label = if request.ignore_labels { &Label::Absent } else { &columns.label };
    for &column in columns.features.iter().chain(label.columns()) {
        if let Some(Stated::Unreadable(cause)) = head.stated.get(&column) {
            return Err(format!("{} {cause}, or drop it", head.describe(column)));
        }
    }
    let read = |stretch: &Stretch| {
        let mut reader = RowReader::new(head, columns, label, texts, request);
        sheet.visit_stretch(*stretch, &mut |record| reader.read(record))?;
        Ok(reader)
    };
    let stretches = sheet.stretches();
    let reader = match joined(in_parallel(&stretches, read)) {
        // Only a pass from the start tells which fault comes first, and whether it was one of the cut alone.
        Err(_) if stretches.len() > 1 => read(&Stretch::WHOLE),
        reader => reader,
    };
    reader?.finish(&sheet.unended_line)
}

fn joined(stretches: Vec<Parsed<RowReader>>) -> Parsed<RowReader> {
    let mut readers = stretches.into_iter().collect::<Parsed<Vec<_>>>()?;
    let mut whole = readers.remove(0);
    for later in readers {
        whole.append(later)?;
    }
    Ok(whole)
}

/// Gathers the rows of one stretch.
struct RowReader<'a> {
    head: &'a Head,
    columns: &'a Columns,
    label: &'a Label,
    request: Request<'a>,
    /// Beside labels that are bare numbers, quotes state nothing.
    has_bare_labels: bool,
    values: Values,
    /// For each feature, its words if it holds text.
    text_columns: Vec<Option<TextColumn<'a>>>,
    numbers: Numbers,
    labels: Labels,
    rows: usize,
    last_line: usize,
    /// The line of the first row whose first cell is a word such as "Total", and that word.
    summary: Option<(usize, String)>,
}

impl<'a> RowReader<'a> {
    fn new(head: &'a Head, columns: &'a Columns, label: &'a Label, texts: &[usize], request: Request<'a>) -> Self {
        let text_column = |(feature, column): (usize, &usize)| {
            texts.contains(column).then(|| TextColumn::new(head, *column, feature, request.like))
        };
        let has_bare_number = |&column: &usize| head.sample.iter().any(|row| row.has_bare_number(column));
        Self {
            head,
            columns,
            label,
            request,
            has_bare_labels: label.columns().iter().any(has_bare_number),
            values: Values::new(),
            text_columns: columns.features.iter().enumerate().map(text_column).collect(),
            numbers: Numbers::new(head.semicolons, head.width),
            labels: no_labels_yet(head, label),
            rows: 0,
            last_line: 0,
            summary: None,
        }
    }

    fn read(&mut self, record: &Record) -> Parsed<()> {
        let Self { head, columns, label, .. } = *self;
        (self.rows, self.last_line) = (self.rows + 1, record.line);
        check_shape(self.rows, columns.features.len())?;
        if self.summary.is_none() && self.may_be_summary(record) {
            self.summary = Some((record.line, record.cell(0).to_owned()));
        }
        let place = |column, cause| format!("{}: {cause}", head.place(record.line, column));
        for (&column, text) in columns.features.iter().zip(&mut self.text_columns) {
            let value = if let Some(text) = text {
                text.read(record).map_err(|cause| place(column, cause))?
            } else if let Some(number) = self.numbers.settled(record, column) {
                number
            } else {
                let number = self.numbers.read(record.cell(column), record.line, column);
                number.map_err(|cause| place(column, cause + head.header_hint(record.line)))?
            };
            self.values.push(value).map_err(|cause| place(column, cause))?;
        }
        if let Some(&column) = columns.empty.iter().find(|&&column| !record.cell(column).is_empty()) {
            let cell = quote(record.cell(column));
            return Err(place(column, format!("{cell} is in a column that is otherwise empty")));
        }
        let pushed = match label {
            Label::At(column) => push_label(&mut self.labels, head, record, *column, self.has_bare_labels),
            Label::OneHot(group) => group.class_of(record).and_then(|class| self.labels.push(class)),
            Label::Absent | Label::Unknown => Ok(()),
        };
        pushed.map_err(|cause| place(label.columns()[0], cause))
    }

    fn may_be_summary(&self, record: &Record) -> bool {
        if record.known_number(0).is_some() || !is_summary(record.cell(0)) {
            return false;
        }
        // A row to predict may well be the only one with a category such as "average".
        !self.request.ignore_labels || (self.request.every_row && record.cell(0).to_lowercase().contains("total"))
    }

    /// Adds the stretch that follows this one.
    fn append(&mut self, later: Self) -> Parsed<()> {
        self.rows += later.rows;
        check_shape(self.rows, self.columns.features.len())?;
        self.last_line = self.last_line.max(later.last_line);
        self.summary = self.summary.take().or(later.summary);
        self.numbers.append(later.numbers);
        self.labels.append(&later.labels)?;
        if self.text_columns.iter().all(Option::is_none) {
            self.values.append(later.values);
            return Ok(());
        }
        // Each stretch has numbered the words in the order in which it met them.
        let mut new_codes = Vec::new();
        for (own, later) in self.text_columns.iter_mut().zip(&later.text_columns) {
            new_codes.push(own.as_mut().zip(later.as_ref()).map(|(own, later)| own.append(later)).transpose()?);
        }
        for (index, codes) in (0..later.values.len()).zip(new_codes.iter().cycle()) {
            let value = later.values.get(index);
            self.values.push(match codes {
                Some(codes) if !value.is_nan() => codes[value as usize],
                _ => value,
            })?;
        }
        Ok(())
    }

    /// Makes the checks that need every row.
    fn finish(self, unended_line: &str) -> Parsed<Rows> {
        let Self { head, columns, label, labels, last_line, .. } = self;
        self.numbers.check_marks(|line, column| head.place(line, column))?;
        check_last_label(&labels, unended_line).map_err(|cause| format!("{}: {cause}", head.row(last_line)))?;
        if let Some((line, word)) = self.summary.filter(|&(line, _)| line == last_line && self.rows >= MIN_SUMMED_ROWS)
        {
            return Err(format!("{}: {}", head.row(line), summary_row(&word)));
        }
        let mut cells = Cells::from(Matrix::new(self.values, columns.features.len())?);
        let mut verbatim = Vec::new();
        for (feature, text) in self.text_columns.into_iter().enumerate() {
            let Some(text) = text else { continue };
            let (words, kept) = text.finish(feature);
            cells.texts.insert(feature, words);
            verbatim.extend(kept);
        }
        Ok(Rows { cells, labels: (!label.columns().is_empty()).then_some(labels), verbatim })
    }
}

pub(super) fn no_labels_yet(head: &Head, label: &Label) -> Labels {
    let mut labels = Labels::default();
    if let Label::At(column) = label
        && let Some(names) = head.listed_classes.get(column)
    {
        labels.set_listed_names(names.clone());
    }
    labels
}

pub(super) fn push_label(
    labels: &mut Labels,
    head: &Head,
    record: &Record,
    column: usize,
    has_bare_labels: bool,
) -> Parsed<()> {
    if let Some(number) = record.stored_number(column).filter(|_| !head.stated.contains_key(&column)) {
        return labels.push_number(number);
    }
    let cell = record.cell(column);
    if cell.is_empty() && head.listed_classes.contains_key(&column) {
        Err("the label is missing, which Hugging Face writes as -1. Remove the rows that have none".into())
    } else if cell.contains('\n') {
        Err("the label runs over several lines. Is a quote left open?".into())
    } else if head.listed_classes.contains_key(&column) {
        labels.push_text(cell)
    } else if cell.contains([',', '\u{2212}']) && number::is_number(cell) {
        labels.push(&number::normalise(cell))
    } else if matches!(head.stated.get(&column), Some(Stated::Text | Stated::Categories))
        || (record.is_quoted(column) && !has_bare_labels)
    {
        labels.push_text(cell)
    } else {
        labels.push(cell)
    }
}

fn is_summary(cell: &str) -> bool {
    const SUMMARIES: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
    SUMMARIES.iter().any(|word| cell.trim_end_matches(':').eq_ignore_ascii_case(word))
}

fn summary_row(name: &str) -> String {
    format!("the row {} looks like a summary of the others. Remove it", quote(name))
}

/// A last row with a class of its own is often no row of data.
fn check_last_label(labels: &Labels, text: &str) -> Parsed<()> {
    let Some((last, others)) = labels.lone_last() else { return Ok(()) };
    let is_word = last.parse::<f64>().is_err();
    if is_summary(last) {
        Err(summary_row(last))
    } else if is_word && text.ends_with(last) && others.iter().any(|other| other.starts_with(last)) {
        Err(format!("the file looks truncated inside the label {}. If it is whole, end the line", quote(last)))
    } else {
        Ok(())
    }
}
