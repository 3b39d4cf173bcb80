//! Puts the leaves' values together as rows.

use std::borrow::Cow;
use std::ops::Range;

use nonvac_core::reading::{Parsed, quote};
use parquet::file::reader::FileReader;
use parquet::record::Field;

use super::footer::Reader;
use super::form::Form;
use super::leaf::{Leaf, Value};
use crate::charset::byte_encoding;
use crate::formats::sheet::{HeldFile, Record, Visitor};
use crate::guards::guarded;

/// One of the file's fields.
pub(super) struct Column {
    pub name: String,
    pub form: Form,
    /// The numbers of the leaves that are read for it.
    pub leaves: Vec<usize>,
}

/// Visits the rows at these positions in the file.
pub(super) fn visit(reader: &Reader, columns: &[Column], rows: Range<usize>, visitor: &mut Visitor) -> Parsed<()> {
    let mut record = Record::at(rows.start);
    let mut group_end = 0;
    for (group, description) in reader.metadata().row_groups().iter().enumerate() {
        let group_start = group_end;
        group_end += description.num_rows() as usize;
        let wanted = rows.start.max(group_start)..rows.end.min(group_end);
        if wanted.is_empty() {
            continue;
        }
        let open = |column: &Column| column.leaves.iter().map(|&leaf| Leaf::open(reader, group, leaf)).collect();
        let mut leaves: Vec<Vec<Leaf>> = columns.iter().map(open).collect::<Parsed<_>>()?;
        leaves.iter_mut().flatten().try_for_each(|leaf| leaf.skip(wanted.start - group_start))?;
        for _ in wanted {
            record.start_next();
            for (column, leaves) in columns.iter().zip(&mut leaves) {
                push_column(&mut record, column, leaves)?;
            }
            visitor(&record)?;
        }
    }
    Ok(())
}

fn push_column(record: &mut Record, column: &Column, leaves: &mut [Leaf]) -> Parsed<()> {
    match &column.form {
        Form::Plain => push_value(record, leaves[0].next_value()?),
        Form::Time => match leaves[0].next_value()? {
            Value::Number(nanoseconds) => record.push_text(&format!("{nanoseconds}ns")),
            Value::Other(field) if matches!(**field, Field::Long(_)) => record.push_text(&format!("{field}ns")),
            other => push_value(record, other),
        },
        Form::Class(names) => {
            let name = class_name(leaves[0].next_value()?, names);
            let place = |cause| format!("row {}, column {}: {cause}", record.line, quote(&column.name));
            let name = name.map_err(place)?;
            record.push_text(name);
        }
        Form::List(length) => {
            let values = leaves[0].next_row()?.values;
            // A null list has a single null.
            for item in 0..*length {
                push_value(record, values.get(item).unwrap_or(&Value::Null));
            }
        }
        Form::Image => {
            let path = text(&leaves[1].next_row()?.values[0]).into_owned();
            if let Value::Other(field) = &leaves[0].next_row()?.values[0]
                && let Field::Bytes(bytes) = &**field
            {
                record.files.push(HeldFile { column: record.len(), path, bytes: bytes.data().to_vec() });
            }
            record.push_text("");
        }
        Form::Nested => record.push_text(""),
    }
    Ok(())
}

/// It is empty for a row that has no class.
fn class_name<'a>(value: &Value, names: &'a [String]) -> Parsed<&'a str> {
    let number = text(value);
    if number.is_empty() || number == "-1" {
        return Ok("");
    }
    match number.parse().ok().and_then(|position: usize| names.get(position)) {
        Some(name) => Ok(name),
        None => Err(format!("there is no class {number}: the file names {} classes, counted from 0", names.len())),
    }
}

#[inline]
fn push_value(record: &mut Record, value: &Value) {
    match *value {
        Value::Number(number) => record.push_number(number),
        _ => record.push_text(&text(value)),
    }
}

/// The text that a CSV file of the same table would have.
fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::Number(number) => number.to_string().into(),
        Value::Other(field) => match &**field {
            Field::Str(text) => text.into(),
            Field::Bytes(bytes) => byte_encoding(bytes.data()).decode_without_bom_handling(bytes.data()).0,
            other => guarded(|| Parsed::Ok(other.to_string())).unwrap_or_else(|_| format!("{other:?}")).into(),
        },
    }
}
