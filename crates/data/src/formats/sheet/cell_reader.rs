//! Reads every row into numbers, words and labels.

use nonvac_core::reading::{
    Cells, Labels, Matrix, Parsed, Values, WordCoder, category, check_shape, is_missing, quote,
};

use super::columns::{Columns, Label};
use super::head::Sheet;
use super::number::{self, Numbers};
use crate::formats::table::Request;

/// In fewer rows, a category such as "average" may well appear first in the last.
const MIN_SUMMED_ROWS: usize = 20;

/// The features in the columns `texts` may hold any text, and the others only numbers.
pub(super) fn read_rows(
    sheet: &Sheet,
    columns: &Columns,
    texts: &[usize],
    request: Request,
) -> Parsed<(Cells, Option<Labels>)> {
    let head = &sheet.head;
    let label = if request.ignore_labels { &Label::Absent } else { &columns.label };
    let coder = |column| texts.contains(column).then(|| WordCoder::new(head.categories.contains(column)));
    let mut coders: Vec<Option<WordCoder>> = columns.features.iter().map(coder).collect();
    let (mut values, mut labels) = (Values::new(), Labels::default());
    let mut numbers = Numbers::new(head.semicolons, head.width);
    let (mut rows, mut last_line) = (0, 0);
    // The first row whose first cell is a word such as "Total".
    let mut summary = None;
    (sheet.visit)(&mut |record| {
        (rows, last_line) = (rows + 1, record.line);
        check_shape(rows, columns.features.len())?;
        if summary.is_none() && !request.ignore_labels && is_summary(record.cell(0)) {
            summary = Some((record.line, summary_row(record.cell(0))));
        }
        let place = |column, cause| format!("{}: {cause}", head.place(record.line, column));
        for (&column, coder) in columns.features.iter().zip(&mut coders) {
            let cell = record.cell(column);
            let value = match coder {
                Some(_) if is_missing(cell) => Ok(f64::NAN),
                Some(coder) => coder.code(&category(cell)),
                None => numbers.read(cell, record.line, column).map_err(|why| why + head.header_hint(record.line)),
            };
            value.and_then(|value| values.push(value)).map_err(|cause| place(column, cause))?;
        }
        if let Some(&column) = columns.empty.iter().find(|&&column| !record.cell(column).is_empty()) {
            let cell = quote(record.cell(column));
            return Err(place(column, format!("{cell} is in a column that is otherwise empty")));
        }
        let pushed = match label {
            Label::At(column) => push_label(&mut labels, record.cell(*column)),
            Label::OneHot(group) => group.class_of(record).and_then(|class| labels.push(class)),
            Label::Absent | Label::Unknown => Ok(()),
        };
        pushed.map_err(|cause| place(label.columns()[0], cause))
    })?;
    numbers.check_marks(|line, column| head.place(line, column))?;
    check_last_label(&labels, sheet.text).map_err(|cause| format!("{} {last_line}: {cause}", head.unit))?;
    if let Some((line, cause)) = summary.filter(|&(line, _)| line == last_line && rows >= MIN_SUMMED_ROWS) {
        return Err(format!("{} {line}: {cause}", head.unit));
    }
    let cells = Cells {
        matrix: Matrix::new(values, columns.features.len())?.into(),
        texts: coders.into_iter().enumerate().filter_map(|(at, coder)| Some((at, coder?.words))).collect(),
    };
    Ok((cells, (!label.columns().is_empty()).then_some(labels)))
}

fn push_label(labels: &mut Labels, cell: &str) -> Parsed<()> {
    if cell.contains('\n') {
        Err("the label runs over several lines. Is a quote left open?".into())
    } else if cell.contains([',', '\u{2212}']) && number::is_number(cell) {
        labels.push(&number::normalise(cell))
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
