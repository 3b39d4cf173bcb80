//! Apache Parquet, with flat columns.

use bytes::Bytes;
use nonvac_core::reading::{Parsed, byte_encoding, check_shape, check_size, guarded, quote};
use parquet::basic::{CompressionCodec, LogicalType, Repetition};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use parquet::schema::types::{BasicTypeInfo, ColumnDescPtr};

use super::sheet::{self, Head, Record, SAMPLE_RECORDS, Sheet, Visitor};
use super::table::{Request, Table};

fn damaged(cause: impl ToString) -> String {
    format!("the Parquet file is truncated or damaged ({})", cause.to_string())
}

pub(super) fn parse(bytes: Vec<u8>, request: Request) -> Parsed<Table> {
    let size = bytes.len() as u64;
    let reader = guarded(|| SerializedFileReader::new(Bytes::from(bytes))).map_err(damaged)?;
    let names = column_names(reader.metadata(), size)?;
    let is_time = |column: &ColumnDescPtr| {
        matches!(column.logical_type_ref(), Some(LogicalType::Timestamp { .. } | LogicalType::Time { .. }))
    };
    let times: Vec<bool> = reader.metadata().file_metadata().schema_descr().columns().iter().map(is_time).collect();
    let visit_first = |count: usize, visitor: &mut Visitor| {
        let mut rows = guarded(|| reader.get_row_iter(None)).map_err(damaged)?;
        for number in 1..=count {
            let Some(row) = guarded(|| rows.next().transpose()).map_err(damaged)? else { break };
            visitor(&record(number, &row, &times))?;
        }
        Ok(())
    };
    let mut head = Head::named(names, "row");
    visit_first(SAMPLE_RECORDS, &mut |record| {
        head.sample.push(record.clone());
        Ok(())
    })?;
    sheet::read(Sheet { head, visit: &|visitor| visit_first(usize::MAX, visitor), text: "" }, request)
}

/// Checks what the footer says against the limits, before anything is unpacked.
fn column_names(metadata: &ParquetMetaData, size: u64) -> Parsed<Vec<String>> {
    let fields = metadata.file_metadata().schema().get_fields();
    let is_repeated = |info: &BasicTypeInfo| info.has_repetition() && info.repetition() == Repetition::REPEATED;
    if let Some(nested) = fields.iter().find(|field| field.is_group() || is_repeated(field.get_basic_info())) {
        return Err(format!("column {} holds lists or structures. Give each value a column", quote(nested.name())));
    }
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
    check_size(size, rows.saturating_mul(fields.len() as u64))?;
    if chunks().any(|chunk| matches!(chunk.compression_codec(), CompressionCodec::BROTLI | CompressionCodec::LZO)) {
        return Err("it is compressed with Brotli or LZO. Save it with snappy, zstd, gzip or lz4".into());
    }
    Ok(fields.iter().map(|field| field.name().trim().into()).collect())
}

fn record(line: usize, row: &Row, times: &[bool]) -> Record {
    let cells = row.get_column_iter().zip(times).map(|((_, field), &is_time)| cell(field, is_time));
    Record { line, raw: cells.collect(), is_comment: false }
}

/// The text that a CSV file of the same table would have. Dates and times are text, as they are there.
fn cell(field: &Field, is_time: bool) -> String {
    match field {
        Field::Null => String::new(),
        // The decoder gives times in nanoseconds as plain numbers.
        Field::Long(nanoseconds) if is_time => format!("{nanoseconds}ns"),
        Field::Str(text) => text.clone(),
        Field::Bytes(bytes) => byte_encoding(bytes.data()).decode_without_bom_handling(bytes.data()).0.into(),
        Field::Float16(number) => format!("{:?}", number.to_f64()),
        Field::Float(number) => format!("{:?}", f64::from(*number)),
        Field::Double(number) => format!("{number:?}"),
        other => guarded(|| Parsed::Ok(other.to_string())).unwrap_or_else(|_| format!("{other:?}")),
    }
}
