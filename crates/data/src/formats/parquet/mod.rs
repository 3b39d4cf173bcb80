//! Apache Parquet, with flat columns and lists of numbers.

mod long_lists;

use std::collections::HashSet;

use bytes::Bytes;
use nonvac_core::reading::{Parsed, check_shape};
use parquet::basic::{CompressionCodec, ConvertedType, LogicalType, Repetition, Type as Physical};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use parquet::schema::types::Type;
use serde_json::Value;

use super::sheet::{Head, Record, SAMPLE_RECORDS, Sheet, Stated, Visitor, is_same_name};
use super::table::Request;
use crate::charset::byte_encoding;
use crate::guards::{check_size, guarded};

type Reader = SerializedFileReader<Bytes>;

const NESTED: &str = "holds lists or structures, other than lists of numbers of one length. Give each value a column";

fn damaged(cause: impl ToString) -> String {
    format!("the Parquet file is truncated or damaged ({})", cause.to_string())
}

/// How one of the file's columns becomes cells.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Plain,
    /// The decoder gives times in nanoseconds as plain numbers.
    Time,
    /// Numbers, as many in each row, which get a column each.
    List(usize),
    /// Anything else with several values. It is one empty cell.
    Nested,
}

pub(super) fn open(bytes: Vec<u8>, request: Request) -> Parsed<Sheet<'static>> {
    let size = bytes.len() as u64;
    let reader = guarded(|| Reader::new(Bytes::from(bytes))).map_err(damaged)?;
    check_footer(reader.metadata(), size)?;
    long_lists::check(&reader, size)?;
    let file = reader.metadata().file_metadata();
    let pandas = file.key_value_metadata().into_iter().flatten().find(|entry| entry.key == "pandas");
    let pandas: Value = pandas.and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok()).unwrap_or_default();
    let listed = |key: &str| pandas[key].as_array().into_iter().flatten();
    let categorical = listed("columns").filter(|column| column["pandas_type"] == "categorical");
    let categorical: HashSet<&str> = categorical.filter_map(|column| column["field_name"].as_str()).collect();

    let mut head = Head::new(0, "row");
    let mut names = Vec::new();
    let mut shapes = Vec::new();
    for (position, field) in file.schema().get_fields().iter().enumerate() {
        let name = field.name().trim();
        let shape = shape(&reader, position, field, request)?;
        shapes.push(shape);
        if let Shape::List(length) = shape {
            check_shape(file.num_rows() as usize, names.len() + length - 1)?;
            names.extend((0..length).map(|item| format!("{name}_{item}")));
            continue;
        }
        let stated = match shape {
            Shape::Nested => Some(Stated::Unreadable(NESTED.into())),
            _ => stated(field).or(categorical.contains(field.name()).then_some(Stated::Text)),
        };
        head.stated.extend(stated.map(|stated| (names.len(), stated)));
        head.index.extend(listed("index_columns").any(|index| index == field.name()).then_some(names.len()));
        names.push(name.into());
    }
    head.width = names.len();
    head.names = Some(names);
    each_row(&reader, SAMPLE_RECORDS, |line, row| {
        head.sample.push(record(line, row, &shapes));
        Ok(())
    })?;
    let visit =
        move |visitor: &mut Visitor| each_row(&reader, usize::MAX, |line, row| visitor(&record(line, row, &shapes)));
    Ok(Sheet::new(head, visit))
}

fn each_row(reader: &Reader, most: usize, mut visit: impl FnMut(usize, &Row) -> Parsed<()>) -> Parsed<()> {
    let mut rows = guarded(|| reader.get_row_iter(None)).map_err(damaged)?;
    for number in 1..=most {
        let Some(row) = guarded(|| rows.next().transpose()).map_err(damaged)? else { break };
        visit(number, &row)?;
    }
    Ok(())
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

fn shape(reader: &Reader, position: usize, field: &Type, request: Request) -> Parsed<Shape> {
    let info = field.get_basic_info();
    if field.is_primitive() && !(info.has_repetition() && info.repetition() == Repetition::REPEATED) {
        let is_time = matches!(info.logical_type_ref(), Some(LogicalType::Timestamp { .. } | LogicalType::Time { .. }));
        return Ok(if is_time { Shape::Time } else { Shape::Plain });
    }
    let dropped_before = request.like.iter().flat_map(|like| &like.dropped).flat_map(|dropped| &dropped.name);
    if request.drop.iter().chain(dropped_before).any(|name| is_same_name(name.trim(), field.name().trim())) {
        return Ok(Shape::Nested);
    }
    let mut found = None;
    each_row(reader, usize::MAX, |_, row| {
        let own = match row.get_column_iter().nth(position) {
            Some((_, Field::Null)) => return Ok(()),
            Some((_, Field::ListInternal(list))) if list.len() > 0 && list.elements().iter().all(is_number) => {
                Shape::List(list.len())
            }
            _ => Shape::Nested,
        };
        found = Some(if found.is_none_or(|earlier| earlier == own) { own } else { Shape::Nested });
        Ok(())
    })?;
    Ok(found.unwrap_or(Shape::Nested))
}

fn is_number(field: &Field) -> bool {
    field.is_primitive() && !matches!(field, Field::Str(_) | Field::Bytes(_))
}

/// Checks what the footer says against the limits, before anything is unpacked.
fn check_footer(metadata: &ParquetMetaData, size: u64) -> Parsed<()> {
    let fields = metadata.file_metadata().schema().get_fields();
    let total = |sizes: &mut dyn Iterator<Item = i64>| sizes.fold(0, |sum: u64, size| sum.saturating_add(size as u64));
    let groups = metadata.row_groups();
    let chunks = || groups.iter().flat_map(|group| group.columns());
    let starts = |chunk: &ColumnChunkMetaData| chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
    if chunks().any(|chunk| ![starts(chunk), chunk.compressed_size()].iter().all(|at| (0..=size as i64).contains(at))) {
        return Err(damaged("a column lies outside the file"));
    }
    let rows = total(&mut groups.iter().map(|group| group.num_rows()));
    check_shape(rows as usize, fields.len().saturating_sub(1))?;
    check_size(size, total(&mut chunks().map(|chunk| chunk.uncompressed_size())))?;
    // Runs of one value take almost no room in the file, but at least a byte each here.
    check_size(
        size,
        rows.saturating_mul(fields.len() as u64).max(total(&mut chunks().map(|chunk| chunk.num_values()))),
    )?;
    if chunks().any(|chunk| matches!(chunk.compression_codec(), CompressionCodec::BROTLI | CompressionCodec::LZO)) {
        return Err("it is compressed with Brotli or LZO. Save it with snappy, zstd, gzip or lz4".into());
    }
    Ok(())
}

fn record(line: usize, row: &Row, shapes: &[Shape]) -> Record {
    let mut record = Record { line, ..Record::default() };
    for ((_, field), &shape) in row.get_column_iter().zip(shapes) {
        match (shape, field) {
            (Shape::List(_), Field::ListInternal(list)) => {
                record.raw.extend(list.elements().iter().map(|item| cell(item, false)))
            }
            (Shape::List(length), _) => record.raw.extend(vec![""; length]),
            (Shape::Nested, _) => record.raw.push_field(""),
            _ => record.raw.push_field(&cell(field, shape == Shape::Time)),
        }
    }
    record
}

/// The text that a CSV file of the same table would have.
fn cell(field: &Field, is_time: bool) -> String {
    match field {
        Field::Null => String::new(),
        Field::Long(nanoseconds) if is_time => format!("{nanoseconds}ns"),
        Field::Str(text) => text.clone(),
        Field::Bytes(bytes) => byte_encoding(bytes.data()).decode_without_bom_handling(bytes.data()).0.into(),
        Field::Float16(number) => number.to_f64().to_string(),
        Field::Float(number) => f64::from(*number).to_string(),
        Field::Double(number) => number.to_string(),
        other => guarded(|| Parsed::Ok(other.to_string())).unwrap_or_else(|_| format!("{other:?}")),
    }
}
