//! Opens a Parquet file by its footer, which describes the rest.

use bytes::Bytes;
use nonvac_core::reading::{Parsed, check_shape};
use parquet::basic::CompressionCodec;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::Value;

use crate::guards::{check_size, guarded};

pub(super) type Reader = SerializedFileReader<Bytes>;

pub(super) fn damaged(cause: impl ToString) -> String {
    format!("the Parquet file is truncated or damaged ({})", cause.to_string())
}

pub(super) fn open(bytes: Vec<u8>) -> Parsed<Reader> {
    let size = bytes.len() as u64;
    let reader = guarded(|| Reader::new(Bytes::from(bytes))).map_err(damaged)?;
    check_footer(reader.metadata(), size)?;
    Ok(reader)
}

/// The JSON that a library such as pandas left under `key`, or null.
pub(super) fn described_by(reader: &Reader, key: &str) -> Value {
    let entries = reader.metadata().file_metadata().key_value_metadata();
    let entry = entries.into_iter().flatten().find(|entry| entry.key == key);
    entry.and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok()).unwrap_or_default()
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
