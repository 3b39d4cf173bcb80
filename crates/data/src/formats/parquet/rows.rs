//! Puts the leaves' values together as rows.

use nonvac_core::reading::{Parsed, quote};
use parquet::file::reader::FileReader;
use parquet::record::Field;

use super::footer::Reader;
use super::form::Form;
use super::leaf::Leaf;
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

/// Visits the first `most` rows.
pub(super) fn visit(reader: &Reader, columns: &[Column], most: usize, visitor: &mut Visitor) -> Parsed<()> {
    let mut record = Record::default();
    for (group, description) in reader.metadata().row_groups().iter().enumerate() {
        let open = |column: &Column| column.leaves.iter().map(|&leaf| Leaf::open(reader, group, leaf)).collect();
        let mut leaves: Vec<Vec<Leaf>> = columns.iter().map(open).collect::<Parsed<_>>()?;
        for _ in 0..description.num_rows() {
            if record.line == most {
                return Ok(());
            }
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
        Form::Plain => push_value(record, next_value(&mut leaves[0])?),
        Form::Time => match next_value(&mut leaves[0])? {
            Field::Long(nanoseconds) => record.push_text(&format!("{nanoseconds}ns")),
            other => push_value(record, other),
        },
        Form::Class(names) => {
            let name = class_name(next_value(&mut leaves[0])?, names);
            let place = |cause| format!("row {}, column {}: {cause}", record.line, quote(&column.name));
            let name = name.map_err(place)?;
            record.push_text(name);
        }
        Form::List(length) => {
            let values = leaves[0].next_row()?.values;
            // A null list has a single null.
            for item in 0..*length {
                push_value(record, values.get(item).unwrap_or(&Field::Null));
            }
        }
        Form::Image => {
            let path = text(next_value(&mut leaves[1])?);
            if let Field::Bytes(bytes) = next_value(&mut leaves[0])? {
                record.files.push(HeldFile { column: record.len(), path, bytes: bytes.data().to_vec() });
            }
            record.push_text("");
        }
        Form::Nested => record.push_text(""),
    }
    Ok(())
}

fn next_value(leaf: &mut Leaf) -> Parsed<&Field> {
    Ok(&leaf.next_row()?.values[0])
}

/// It is empty for a row that has no class.
fn class_name<'a>(value: &Field, names: &'a [String]) -> Parsed<&'a str> {
    let number = text(value);
    if number.is_empty() || number == "-1" {
        return Ok("");
    }
    match number.parse().ok().and_then(|position: usize| names.get(position)) {
        Some(name) => Ok(name),
        None => Err(format!("there is no class {number}: the file names {} classes, counted from 0", names.len())),
    }
}

fn push_value(record: &mut Record, value: &Field) {
    /// Larger integers would lose digits as floats.
    const EXACT: u64 = 1 << 53;
    match *value {
        Field::Float16(number) => record.push_number(number.to_f64()),
        Field::Float(number) => record.push_number(number.into()),
        Field::Double(number) => record.push_number(number),
        Field::UByte(number) => record.push_number(number.into()),
        Field::Int(number) => record.push_number(number.into()),
        Field::Long(number) if number.unsigned_abs() < EXACT => record.push_number(number as f64),
        _ => record.push_text(&text(value)),
    }
}

/// The text that a CSV file of the same table would have.
fn text(value: &Field) -> String {
    match value {
        Field::Null => String::new(),
        Field::Str(text) => text.clone(),
        Field::Bytes(bytes) => byte_encoding(bytes.data()).decode_without_bom_handling(bytes.data()).0.into(),
        Field::Float(number) => number.to_string(),
        Field::Double(number) => number.to_string(),
        other => guarded(|| Parsed::Ok(other.to_string())).unwrap_or_else(|_| format!("{other:?}")),
    }
}
