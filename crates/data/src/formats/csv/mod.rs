//! Delimited text: CSV, TSV and their relatives.

mod columns;
mod guess;
mod header;
mod number;
mod records;

use self::columns::{Columns, Label};
use self::header::Head;
use self::number::Numbers;
use self::records::{Dialect, Record};
use super::{Request, Table};
use crate::error::{Parsed, quote};
use crate::labels::Labels;
use crate::limits::check_shape;
use crate::matrix::{Matrix, Values};

pub(super) fn parse(text: &str, request: Request) -> Parsed<Table> {
    let dialect = Dialect::detect(text)?;
    let head = Head::find(dialect.sample(text)?, request)?;
    let mut columns = Columns::assign(&head, request)?;
    let read = |columns: &Columns| read_rows(text, dialect, &head, columns, request);
    if columns.label == Label::Unknown {
        let position = guess::label_position(&read(&columns)?.0, |position| head.describe(columns.features[position]))?;
        columns.label = Label::At(columns.features.remove(position));
        columns.notes.push("label column told by its values".into());
    }
    let (matrix, labels) = read(&columns)?;
    let layout = columns.layout(&head);
    Ok(Table { matrix, labels, layout, notes: [head.notes, columns.notes].concat() })
}

fn read_rows(
    text: &str,
    dialect: Dialect,
    head: &Head,
    columns: &Columns,
    request: Request,
) -> Parsed<(Matrix, Option<Labels>)> {
    let label_column = columns.label.column().filter(|_| !request.ignore_labels);
    let (mut values, mut labels) = (Values::new(), Labels::default());
    let mut numbers = Numbers::new(dialect, head.width);
    let (mut records, mut record) = (dialect.records(text), Record::default());
    let (mut rows, mut last_line) = (0, 0);
    while records.read(&mut record)? {
        if record.line < head.first_line || record.is_comment() {
            continue;
        }
        (rows, last_line) = (rows + 1, record.line);
        check_shape(rows, columns.features.len())?;
        head.check_width(&record)?;
        let place = |column, cause| format!("line {}, {}: {cause}", record.line, head.describe(column));
        for &column in &columns.features {
            let pushed = numbers.read(record.cell(column), record.line, column).and_then(|value| values.push(value));
            pushed.map_err(|cause| place(column, cause + head.hint(record.cell(column), record.line)))?;
        }
        if let Some(&column) = columns.empty.iter().find(|&&column| !record.cell(column).is_empty()) {
            return Err(place(
                column,
                format!("{} is in a column that is otherwise empty", quote(record.cell(column))),
            ));
        }
        if let Some(column) = label_column {
            push_label(&mut labels, record.cell(column)).map_err(|cause| place(column, cause))?;
        }
    }
    numbers.check_marks(|column| head.describe(column))?;
    check_last_label(&labels, text).map_err(|cause| format!("line {last_line}: {cause}"))?;
    Ok((Matrix::new(values, columns.features.len())?, label_column.map(|_| labels)))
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

/// A last row with a class of its own is often no row of data.
fn check_last_label(labels: &Labels, text: &str) -> Parsed<()> {
    const SUMMARIES: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
    let Some((last, others)) = labels.lone_last() else { return Ok(()) };
    let is_word = last.parse::<f64>().is_err();
    if SUMMARIES.contains(&last.to_lowercase().trim_end_matches(':')) {
        Err(format!("the row {} looks like a summary of the others. Remove it", quote(last)))
    } else if is_word && text.ends_with(last) && others.iter().any(|other| other.starts_with(last)) {
        Err(format!("the file looks truncated inside the label {}. If it is whole, end the line", quote(last)))
    } else {
        Ok(())
    }
}
