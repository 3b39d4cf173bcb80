//! Raw feature values. The values alone decide how they are stored, so that a file's format changes nothing.

mod row;
mod sparse;
mod values;

use sha2::{Digest, Sha256};

pub use self::row::Row;
pub use self::sparse::{SparseRows, expand_starts};
pub use self::values::{Values, to_single};
use crate::branchless::is_any_true;
use crate::error::Parsed;
use crate::limits::{check_shape, check_sparse_shape};

/// Narrower and smaller matrices are fast enough in full.
const SPARSE_FROM_COLUMNS: usize = 2048;
const SPARSE_FROM_CELLS: usize = 1 << 26;
/// At most one value in this many is not zero.
const SPARSE_FROM_SHARE: usize = 20;

/// A row-major table with at least one row and one column. A missing value is NaN.
#[derive(Clone, PartialEq)]
pub struct Matrix {
    storage: Storage,
    columns: usize,
    has_gaps: bool,
    /// The shape of a row, if it had several axes.
    axes: Vec<usize>,
}

#[derive(Clone, PartialEq)]
enum Storage {
    Dense(Values),
    Sparse(SparseRows),
}

/// `set` counts the values that are not zero.
pub(crate) fn is_worth_sparse(rows: usize, columns: usize, set: impl FnOnce() -> usize) -> bool {
    let cells = rows.saturating_mul(columns);
    (columns >= SPARSE_FROM_COLUMNS || cells > SPARSE_FROM_CELLS) && set() <= cells / SPARSE_FROM_SHARE
}

fn check_filled(rows: usize, columns: usize) -> Parsed<()> {
    match (rows, columns) {
        (_, 0) => Err("there are no features".into()),
        (0, _) => Err("there are no rows".into()),
        _ => Ok(()),
    }
}

impl Matrix {
    pub fn new(mut values: Values, columns: usize) -> Parsed<Self> {
        let count = values.len();
        check_filled(count, columns)?;
        if !count.is_multiple_of(columns) {
            return Err(format!("{count} values do not make whole rows of {columns} features"));
        }
        check_shape(count / columns, columns)?;
        match &mut values {
            Values::Bytes(bytes) => bytes.shrink_to_fit(),
            Values::Floats(floats) => floats.shrink_to_fit(),
        }
        let has_gaps = match &values {
            Values::Bytes(_) => false,
            Values::Floats(floats) => is_any_true(floats.iter().map(|float| float.is_nan())),
        };
        let stay_sparse = is_worth_sparse(count / columns, columns, || match &values {
            Values::Bytes(bytes) => bytes.iter().filter(|&&byte| byte != 0).count(),
            Values::Floats(floats) => floats.iter().filter(|&&float| float != 0.0).count(),
        });
        let matrix = Self { storage: Storage::Dense(values), columns, has_gaps, axes: Vec::new() };
        if stay_sparse { matrix.rebuilt(0..matrix.rows(), 0, columns) } else { Ok(matrix) }
    }

    pub fn from_sparse(mut sparse: SparseRows, columns: usize) -> Parsed<Self> {
        let rows = sparse.rows();
        check_filled(rows, columns)?;
        check_sparse_shape(rows, columns)?;
        sparse.entries.shrink_to_fit();
        let has_gaps = sparse.entries.iter().any(|(_, value)| value.is_nan());
        let stay_sparse =
            check_shape(rows, columns).is_err() || is_worth_sparse(rows, columns, || sparse.entries.len());
        let storage = if stay_sparse { Storage::Sparse(sparse) } else { Storage::Dense(sparse.to_dense(columns)?) };
        Ok(Self { storage, columns, has_gaps, axes: Vec::new() })
    }

    /// Takes the values row by row. An error names the place of a value that is infinite or too large.
    pub fn collect(numbers: impl IntoIterator<Item = f64>, columns: usize) -> Parsed<Self> {
        let mut values = Values::new();
        let width = columns.max(1);
        for (index, number) in numbers.into_iter().enumerate() {
            let place = |cause| format!("row {}, feature {}: {cause}", index / width + 1, index % width + 1);
            values.push(number).map_err(place)?;
        }
        Self::new(values, columns)
    }

    /// Like [`Matrix::collect`], but it keeps the memory of `floats` and makes no copy.
    pub fn from_floats(floats: Vec<f32>, columns: usize) -> Parsed<Self> {
        if is_any_true(floats.iter().map(|float| float.is_infinite())) {
            // This fails, and names the place.
            return Self::collect(floats.into_iter().map(f64::from), columns);
        }
        Self::new(Values::from_floats(floats), columns)
    }

    /// Notes the shape that each row had. One axis is no shape.
    pub fn with_axes(self, axes: Vec<usize>) -> Self {
        Self { axes: if axes.len() > 1 { axes } else { Vec::new() }, ..self }
    }

    pub fn axes(&self) -> &[usize] {
        &self.axes
    }

    /// Adds columns of zeros: `left` before the present ones, and enough after them to make `columns`.
    pub fn widen(&mut self, left: usize, columns: usize) -> Parsed<()> {
        if columns != self.columns {
            *self = self.rebuilt(0..self.rows(), left as u32, columns)?;
        }
        Ok(())
    }

    pub fn select(&self, rows: &[usize]) -> Parsed<Self> {
        match self.storage {
            Storage::Dense(_) => Self::collect(rows.iter().flat_map(|&row| self.row(row).to_vec()), self.columns),
            Storage::Sparse(_) => self.rebuilt(rows.iter().copied(), 0, self.columns),
        }
    }

    fn rebuilt(&self, rows: impl Iterator<Item = usize>, left: u32, columns: usize) -> Parsed<Self> {
        let mut sparse = SparseRows::new();
        for row in rows {
            sparse.push(self.row(row).entries().into_iter().map(|(column, value)| (column + left, value)));
        }
        Self::from_sparse(sparse, columns)
    }

    pub fn rows(&self) -> usize {
        match &self.storage {
            Storage::Dense(values) => values.len() / self.columns,
            Storage::Sparse(sparse) => sparse.rows(),
        }
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The row and the column of the first missing value.
    pub fn first_gap(&self) -> Option<(usize, usize)> {
        let gap_in = |row: usize| Some((row, self.row(row).to_vec().iter().position(|value| value.is_nan())?));
        self.has_gaps.then(|| (0..self.rows()).find_map(gap_in))?
    }

    /// Whether the values are stored as bytes.
    pub fn holds_bytes(&self) -> bool {
        matches!(self.storage, Storage::Dense(Values::Bytes(_)))
    }

    pub fn has_gaps(&self) -> bool {
        self.has_gaps
    }

    /// The number of values that are not zero, if only those are stored.
    pub fn stored_values(&self) -> Option<usize> {
        if let Storage::Sparse(sparse) = &self.storage { Some(sparse.entries.len()) } else { None }
    }

    #[inline]
    pub fn row(&self, index: usize) -> Row<'_> {
        let range = || index * self.columns..(index + 1) * self.columns;
        match &self.storage {
            Storage::Dense(Values::Bytes(bytes)) => Row::Bytes(&bytes[range()]),
            Storage::Dense(Values::Floats(floats)) => Row::Floats(&floats[range()]),
            Storage::Sparse(sparse) => Row::Sparse { entries: sparse.row(index), width: self.columns },
        }
    }

    /// Hashes the length and the bytes of the matrix in full. Run ids rest on this, so the zeros of a sparse matrix
    /// are only skipped where it could not be held in full.
    pub fn hash_into(&self, hasher: &mut Sha256) {
        let (rows, columns) = (self.rows(), self.columns);
        let length = |bytes: usize| (bytes as u64).to_le_bytes();
        match &self.storage {
            Storage::Dense(values) => {
                let bytes = match values {
                    Values::Bytes(bytes) => &bytes[..],
                    Values::Floats(floats) => bytemuck::cast_slice(floats),
                };
                hasher.update(length(bytes.len()));
                hasher.update(bytes);
            }
            Storage::Sparse(sparse) if check_shape(rows, columns).is_err() => {
                for row in (0..rows).map(|row| sparse.row(row)) {
                    hasher.update(length(row.len()));
                    let words = row.iter().flat_map(|(column, value)| [column.to_le_bytes(), value.to_le_bytes()]);
                    hasher.update(words.flatten().collect::<Vec<_>>());
                }
            }
            Storage::Sparse(sparse) if sparse.holds_bytes() => {
                hasher.update(length(rows * columns));
                sparse.each_dense(columns, |value| value as u8, |row| hasher.update(row));
            }
            Storage::Sparse(sparse) => {
                hasher.update(length(rows * columns * size_of::<f32>()));
                sparse.each_dense(columns, |value| value, |row| hasher.update(bytemuck::cast_slice::<f32, u8>(row)));
            }
        }
    }
}
