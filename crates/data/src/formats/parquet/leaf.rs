//! Reads one leaf: a column of plain values, which is a whole field or lies inside a list or a structure.
//!
//! Parquet gives each value two levels. Its repetition level is 0 if it starts a row. Its definition level counts how
//! many of the lists and optional fields around it are there, so a value is null unless that level is the highest.

use nonvac_core::reading::Parsed;
use parquet::basic::Type as Physical;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::FileReader;
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use super::footer::{Reader, damaged};
use crate::guards::guarded;

/// So many rows are decoded at once. A row may hold an image, or a long list.
const BATCH_ROWS: usize = 64;
/// Rows of plain numbers come in larger batches, with up to this many values in all leaves together.
const BATCH_NUMBERS: usize = 8192;

const TOO_FEW_ROWS: &str = "a column has too few rows";

/// Far smaller than the decoder's own `Field`, which a table of numbers would spend most of its time moving.
pub(super) enum Value {
    Null,
    Number(f64),
    Other(Box<Field>),
}

impl Value {
    #[inline]
    fn of(field: Field) -> Self {
        /// Larger integers would lose digits as floats.
        const EXACT: u64 = 1 << 53;
        match field {
            Field::Float16(number) => Self::Number(number.to_f64()),
            Field::Byte(number) => Self::Number(number.into()),
            Field::UByte(number) => Self::Number(number.into()),
            Field::Short(number) => Self::Number(number.into()),
            Field::UShort(number) => Self::Number(number.into()),
            Field::Int(number) => Self::Number(number.into()),
            Field::UInt(number) => Self::Number(number.into()),
            Field::Long(number) if number.unsigned_abs() < EXACT => Self::Number(number as f64),
            other => Self::Other(Box::new(other)),
        }
    }
}

/// One row's values in a leaf. A null, or a list that is null or empty, has one null value.
pub(super) struct Entries<'a> {
    pub values: &'a [Value],
    pub definitions: &'a [i16],
    pub repetitions: &'a [i16],
}

#[derive(Default)]
struct Batch {
    /// The most rows that it holds.
    rows: usize,
    values: Vec<Value>,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

/// Goes through a leaf's rows in one row group.
pub(super) struct Leaf {
    reader: ColumnReader,
    description: ColumnDescPtr,
    batch: Batch,
    /// Where in the batch the next row starts.
    next: usize,
}

impl Leaf {
    pub fn open(file: &Reader, group: usize, leaf: usize) -> Parsed<Self> {
        let reader = guarded(|| file.get_row_group(group)?.get_column_reader(leaf)).map_err(damaged)?;
        let schema = file.metadata().file_metadata().schema_descr();
        let description = schema.column(leaf);
        let has_short_rows = description.max_rep_level() == 0
            && !matches!(description.physical_type(), Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY);
        let rows = if has_short_rows { BATCH_ROWS.max(BATCH_NUMBERS / schema.num_columns()) } else { BATCH_ROWS };
        Ok(Self { reader, description, batch: Batch { rows, ..Batch::default() }, next: 0 })
    }

    /// Leaves out the first `rows` rows of a leaf that has just been opened.
    pub fn skip(&mut self, rows: usize) -> Parsed<()> {
        let skip = || match &mut self.reader {
            ColumnReader::BoolColumnReader(it) => it.skip_records(rows),
            ColumnReader::Int32ColumnReader(it) => it.skip_records(rows),
            ColumnReader::Int64ColumnReader(it) => it.skip_records(rows),
            ColumnReader::Int96ColumnReader(it) => it.skip_records(rows),
            ColumnReader::FloatColumnReader(it) => it.skip_records(rows),
            ColumnReader::DoubleColumnReader(it) => it.skip_records(rows),
            ColumnReader::ByteArrayColumnReader(it) => it.skip_records(rows),
            ColumnReader::FixedLenByteArrayColumnReader(it) => it.skip_records(rows),
        };
        if guarded(skip).map_err(damaged)? == rows { Ok(()) } else { Err(damaged(TOO_FEW_ROWS)) }
    }

    /// The next row's value, in a leaf that lies in no list.
    #[inline]
    pub fn next_value(&mut self) -> Parsed<&Value> {
        if self.next == self.batch.values.len() {
            self.next_batch()?;
        }
        self.next += 1;
        Ok(&self.batch.values[self.next - 1])
    }

    #[inline]
    pub fn next_row(&mut self) -> Parsed<Entries<'_>> {
        if self.next == self.batch.values.len() {
            self.next_batch()?;
        }
        let Batch { values, definitions, repetitions, .. } = &self.batch;
        let start = self.next;
        self.next += 1 + repetitions[start + 1..].iter().take_while(|&&level| level > 0).count();
        let row = start..self.next;
        Ok(Entries {
            values: &values[row.clone()],
            definitions: &definitions[row.clone()],
            repetitions: &repetitions[row],
        })
    }

    fn next_batch(&mut self) -> Parsed<()> {
        self.next = 0;
        guarded(|| self.decode_batch()).map_err(damaged)?;
        if self.batch.values.is_empty() { Err(damaged(TOO_FEW_ROWS)) } else { Ok(()) }
    }

    fn decode_batch(&mut self) -> Result<(), ParquetError> {
        let Self { reader, description: leaf, batch, .. } = self;
        let highest = leaf.max_def_level();
        match reader {
            ColumnReader::BoolColumnReader(it) => {
                batch.refill(it, highest, |x| Ok(Value::of(Field::convert_bool(leaf, x))))
            }
            ColumnReader::Int32ColumnReader(it) => {
                batch.refill(it, highest, |x| Ok(Value::of(Field::convert_int32(leaf, x))))
            }
            ColumnReader::Int64ColumnReader(it) => {
                batch.refill(it, highest, |x| Ok(Value::of(Field::convert_int64(leaf, x))))
            }
            ColumnReader::Int96ColumnReader(it) => {
                batch.refill(it, highest, |x| Ok(Value::of(Field::convert_int96(leaf, x))))
            }
            ColumnReader::FloatColumnReader(it) => batch.refill(it, highest, |x| Ok(Value::Number(x.into()))),
            ColumnReader::DoubleColumnReader(it) => batch.refill(it, highest, |x| Ok(Value::Number(x))),
            ColumnReader::ByteArrayColumnReader(it) => {
                batch.refill(it, highest, |x| Field::convert_byte_array(leaf, x).map(Value::of))
            }
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                batch.refill(it, highest, |x| Field::convert_byte_array(leaf, x.into()).map(Value::of))
            }
        }
    }
}

impl Batch {
    fn refill<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        highest_definition: i16,
        convert: impl Fn(T::T) -> Result<Value, ParquetError>,
    ) -> Result<(), ParquetError> {
        self.values.clear();
        self.definitions.clear();
        self.repetitions.clear();
        let mut stored = Vec::new();
        let (_, _, count) =
            reader.read_records(self.rows, Some(&mut self.definitions), Some(&mut self.repetitions), &mut stored)?;
        // Levels that can only be 0 are not stored, and nor are nulls.
        self.definitions.resize(count, 0);
        self.repetitions.resize(count, 0);
        let mut stored = stored.into_iter();
        for &definition in &self.definitions {
            let value = if definition == highest_definition { stored.next() } else { None };
            self.values.push(match value {
                Some(value) => convert(value)?,
                None => Value::Null,
            });
        }
        Ok(())
    }
}
