//! Reads every row into numbers, words and labels.

use std::collections::BTreeMap;

use nonvac_core::reading::{Cells, Labels, Matrix, Parsed, Values, Verbatim, check_shape, quote};

use super::columns::{Columns, Label};
use super::head::{Head, Sheet, Stated};
use super::number::{self, Numbers};
use super::record::Record;
use super::text_column::TextColumn;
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
    let text_column = |(feature, column): (usize, &usize)| {
        texts.contains(column).then(|| TextColumn::new(head, *column, feature, request.like))
    };
    let mut text_columns: Vec<Option<TextColumn>> = columns.features.iter().enumerate().map(text_column).collect();
    // Beside labels that are bare numbers, quotes state nothing.
    let has_bare_labels =
        label.columns().iter().any(|&column| head.sample.iter().any(|row| row.has_bare_number(column)));
    let (mut values, mut labels) = (Values::new(), no_labels_yet(head, label));
    let mut numbers = Numbers::new(head.semicolons, head.width);
    let (mut rows, mut last_line) = (0, 0);
    // The first row whose first cell is a word such as "Total".
    let mut summary = None;
    (sheet.visit)(&mut |record| {
        (rows, last_line) = (rows + 1, record.line);
        check_shape(rows, columns.features.len())?;
        // A row to predict may well be the only one with a category such as "average".
        let first = if record.stored_number(0).is_some() { "" } else { record.cell(0) };
        let may_be_summary = !request.ignore_labels || (request.every_row && first.to_lowercase().contains("total"));
        if summary.is_none() && may_be_summary && is_summary(first) {
            summary = Some((record.line, summary_row(first)));
        }
        let place = |column, cause| format!("{}: {cause}", head.place(record.line, column));
        for (&column, text) in columns.features.iter().zip(&mut text_columns) {
            let value = match (text, record.stored_number(column)) {
                (Some(text), _) => text.read(record),
                (None, Some(number)) => Ok(number),
                (None, None) => (numbers.read(record.cell(column), record.line, column))
                    .map_err(|why| why + head.header_hint(record.line)),
            };
            value.and_then(|value| values.push(value)).map_err(|cause| place(column, cause))?;
        }
        if let Some(&column) = columns.empty.iter().find(|&&column| !record.cell(column).is_empty()) {
            let cell = quote(record.cell(column));
            return Err(place(column, format!("{cell} is in a column that is otherwise empty")));
        }
        let pushed = match label {
            Label::At(column) => push_label(&mut labels, head, record, *column, has_bare_labels),
            Label::OneHot(group) => group.class_of(record).and_then(|class| labels.push(class)),
            Label::Absent | Label::Unknown => Ok(()),
        };
        pushed.map_err(|cause| place(label.columns()[0], cause))
    })?;
    numbers.check_marks(|line, column| head.place(line, column))?;
    check_last_label(&labels, &sheet.unended_line).map_err(|cause| format!("{}: {cause}", head.row(last_line)))?;
    if let Some((line, cause)) = summary.filter(|&(line, _)| line == last_line && rows >= MIN_SUMMED_ROWS) {
        return Err(format!("{}: {cause}", head.row(line)));
    }
    let mut cells = Cells { matrix: Matrix::new(values, columns.features.len())?.into(), texts: BTreeMap::new() };
    let mut verbatim = Vec::new();
    for (feature, text) in text_columns.into_iter().enumerate().filter_map(|(feature, text)| Some((feature, text?))) {
        let (words, kept) = text.finish(feature);
        cells.texts.insert(feature, words);
        verbatim.extend(kept);
    }
    Ok(Rows { cells, labels: (!label.columns().is_empty()).then_some(labels), verbatim })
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
