//! Refuses lists that are too long to be features, before they are decoded as rows.
//!
//! Runs of one value take almost no room in a file, while a decoded row takes dozens of bytes for each value.

use nonvac_core::reading::{MAX_FEATURES, Parsed, quote};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::FileReader;
use parquet::record::Field;

use super::footer::{Reader, damaged};
use crate::guards::{check_size, guarded};

/// `size` is the file's. One that is large enough for its values is left to the usual limits.
pub(super) fn check(reader: &Reader, size: u64) -> Parsed<()> {
    let groups = reader.metadata().row_groups();
    let chunks = groups.iter().flat_map(|group| group.columns());
    let values = chunks.fold(0, |sum: u64, chunk| sum.saturating_add(chunk.num_values() as u64));
    if check_size(size, values.saturating_mul(size_of::<Field>() as u64)).is_ok() {
        return Ok(());
    }
    for (group_number, group) in groups.iter().enumerate() {
        for (column, chunk) in group.columns().iter().enumerate() {
            if chunk.column_descr().max_rep_level() == 0 {
                continue;
            }
            let is_long_on_average = chunk.num_values() / group.num_rows().max(1) > MAX_FEATURES as i64;
            let look = || has_long_list(reader.get_row_group(group_number)?.get_column_reader(column)?);
            if is_long_on_average || guarded(look).map_err(damaged)? {
                let name = chunk.column_path().parts().first().map_or("", String::as_str);
                return Err(format!(
                    "the column {} has a list that is past the limit of {MAX_FEATURES} features. Save the table \
                     without it",
                    quote(name)
                ));
            }
        }
    }
    Ok(())
}

fn has_long_list(column: ColumnReader) -> Result<bool, ParquetError> {
    match column {
        ColumnReader::BoolColumnReader(column) => scan(column),
        ColumnReader::Int32ColumnReader(column) => scan(column),
        ColumnReader::Int64ColumnReader(column) => scan(column),
        ColumnReader::Int96ColumnReader(column) => scan(column),
        ColumnReader::FloatColumnReader(column) => scan(column),
        ColumnReader::DoubleColumnReader(column) => scan(column),
        ColumnReader::ByteArrayColumnReader(column) => scan(column),
        ColumnReader::FixedLenByteArrayColumnReader(column) => scan(column),
    }
}

fn scan<T: DataType>(mut column: ColumnReaderImpl<T>) -> Result<bool, ParquetError> {
    let (mut defined, mut repeated, mut values) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        let (rows, _, length) = column.read_records(1, Some(&mut defined), Some(&mut repeated), &mut values)?;
        if rows == 0 || length > MAX_FEATURES {
            return Ok(length > MAX_FEATURES);
        }
        defined.clear();
        repeated.clear();
        values.clear();
    }
}
