//! Apache Parquet: flat columns, lists of numbers, and the classes and images of Hugging Face's `datasets`.

mod footer;
mod form;
mod leaf;
mod long_lists;
mod rows;

use std::collections::HashSet;

use nonvac_core::reading::{Parsed, check_shape};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::file::reader::FileReader;
use parquet::schema::types::Type;

use self::footer::{Reader, described_by};
use self::form::Form;
use self::rows::Column;
use super::sheet::{Head, SAMPLE_RECORDS, Sheet, Stated, Stretch, Visitor};
use super::table::Request;

const NESTED: &str = "holds lists or structures, other than lists of numbers of one length. Give each value a column";

pub(super) fn open(bytes: Vec<u8>, request: Request) -> Parsed<Sheet<'static>> {
    let size = bytes.len() as u64;
    let reader = footer::open(bytes)?;
    long_lists::check(&reader, size)?;
    let columns = columns(&reader, request)?;
    let mut head = head(&reader, &columns)?;
    rows::visit(&reader, &columns, 0..SAMPLE_RECORDS, &mut |record| {
        head.sample.push(record.clone());
        Ok(())
    })?;
    let rows: usize = reader.metadata().row_groups().iter().map(|group| group.num_rows() as usize).sum();
    let cells = rows * head.width;
    let visit =
        move |stretch: Stretch, visitor: &mut Visitor| rows::visit(&reader, &columns, stretch.of(rows), visitor);
    Ok(Sheet::in_stretches(head, cells, visit))
}

fn columns(reader: &Reader, request: Request) -> Parsed<Vec<Column>> {
    let schema = reader.metadata().file_metadata().schema_descr();
    let fields = schema.root_schema().get_fields();
    let mut leaves_of_field = vec![Vec::new(); fields.len()];
    for leaf in 0..schema.num_columns() {
        leaves_of_field[schema.get_column_root_idx(leaf)].push(leaf);
    }
    let hugging_face = described_by(reader, "huggingface");
    let mut columns = Vec::new();
    for (field, mut leaves) in fields.iter().zip(leaves_of_field) {
        let form = form::of(reader, field, &leaves, &hugging_face["info"]["features"][field.name()], request)?;
        if matches!(form, Form::Nested) {
            leaves.clear();
        }
        columns.push(Column { name: field.name().trim().into(), form, leaves });
    }
    Ok(columns)
}

/// The columns' names, and what the file states of each.
fn head(reader: &Reader, columns: &[Column]) -> Parsed<Head> {
    let file = reader.metadata().file_metadata();
    let pandas = described_by(reader, "pandas");
    let listed = |key: &str| pandas[key].as_array().into_iter().flatten();
    let categorical = listed("columns").filter(|column| column["pandas_type"] == "categorical");
    let categorical: HashSet<&str> = categorical.filter_map(|column| column["field_name"].as_str()).collect();

    let mut head = Head::new(0, "row");
    let mut names = Vec::new();
    for (field, Column { name, form, .. }) in file.schema().get_fields().iter().zip(columns) {
        let position = names.len();
        let stated = match form {
            Form::List(length) => {
                check_shape(file.num_rows() as usize, position + length - 1)?;
                names.extend((0..*length).map(|item| format!("{name}_{item}")));
                continue;
            }
            Form::Class(classes) => {
                head.listed_classes.insert(position, classes.clone());
                Some(Stated::Categories)
            }
            Form::Image => Some(Stated::Images),
            Form::Nested => Some(Stated::Unreadable(NESTED.into())),
            Form::Plain | Form::Time => stated(field).or(categorical.contains(field.name()).then_some(Stated::Text)),
        };
        if let Some(stated) = stated {
            head.stated.insert(position, stated);
        }
        if listed("index_columns").any(|index| index == field.name()) {
            head.index.push(position);
        }
        names.push(name.clone());
    }
    head.width = names.len();
    head.names = Some(names);
    Ok(head)
}

fn stated(field: &Type) -> Option<Stated> {
    use ConvertedType::{DATE, ENUM, TIMESTAMP_MICROS, TIMESTAMP_MILLIS, UTF8};
    let info = field.get_basic_info();
    match (info.converted_type(), info.logical_type_ref()) {
        (UTF8 | ENUM, _) => Some(Stated::Text),
        (DATE | TIMESTAMP_MILLIS | TIMESTAMP_MICROS, _) | (_, Some(LogicalType::Timestamp { .. })) => {
            Some(Stated::Dates)
        }
        _ => (field.get_physical_type() == Physical::INT96).then_some(Stated::Dates),
    }
}
