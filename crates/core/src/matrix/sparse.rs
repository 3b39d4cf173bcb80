//! Rows of which only the values that are not zero are stored.

use super::values::{Values, is_byte, to_single};
use crate::error::Parsed;
use crate::limits::check_sparse_shape;

#[derive(Clone, PartialEq)]
pub struct SparseRows {
    /// Where each row starts in `entries`, and where the last one ends.
    starts: Vec<usize>,
    /// Columns and values. Within a row the columns ascend.
    pub(super) entries: Vec<(u32, f32)>,
}

impl SparseRows {
    pub fn new() -> Self {
        Self { starts: vec![0], entries: Vec::new() }
    }

    /// Takes each value's row and column, in any order. Values in the same place are added, as SciPy does.
    pub fn from_triples([rows, columns]: [usize; 2], mut triples: Vec<(usize, usize, f64)>) -> Parsed<Self> {
        check_sparse_shape(rows, columns)?;
        if let Some((row, column, _)) = triples.iter().find(|&&(row, column, _)| row >= rows || column >= columns) {
            return Err(format!("the index ({row}, {column}) is outside the shape ({rows}, {columns})"));
        }
        triples.sort_by_key(|&(row, column, _)| (row, column));
        let mut places = triples.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).peekable();
        let mut sparse = Self::new();
        for row in 0..rows {
            let in_row = std::iter::from_fn(|| places.next_if(|place| place[0].0 == row));
            let entries = in_row.map(|place| {
                let (column, sum) = (place[0].1, place.iter().map(|&(_, _, value)| value).sum());
                let located = |cause| format!("row {}, feature {}: {cause}", row + 1, column + 1);
                Ok((column as u32, to_single(sum).map_err(located)?))
            });
            sparse.push(entries.collect::<Parsed<Vec<_>>>()?);
        }
        Ok(sparse)
    }

    /// Adds a row, whose columns must ascend. Zeros are left out.
    pub fn push(&mut self, entries: impl IntoIterator<Item = (u32, f32)>) {
        self.entries.extend(entries.into_iter().filter(|&(_, value)| value != 0.0));
        self.starts.push(self.entries.len());
    }

    /// Takes `by` from every column.
    pub fn shift_left(&mut self, by: u32) {
        self.entries.iter_mut().for_each(|(column, _)| *column -= by);
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn row(&self, index: usize) -> &[(u32, f32)] {
        &self.entries[self.starts[index]..self.starts[index + 1]]
    }

    pub(super) fn holds_bytes(&self) -> bool {
        self.entries.iter().all(|&(_, value)| is_byte(value))
    }

    pub(super) fn to_dense(&self, columns: usize) -> Parsed<Values> {
        Ok(if self.holds_bytes() {
            Values::Bytes(self.scatter(columns, |value| value as u8)?)
        } else {
            Values::Floats(self.scatter(columns, |value| value)?)
        })
    }

    fn scatter<T: Copy + Default>(&self, columns: usize, convert: fn(f32) -> T) -> Parsed<Vec<T>> {
        let (mut values, count) = (Vec::new(), self.rows() * columns);
        values.try_reserve_exact(count).map_err(|_| format!("there is not enough memory for {count} values"))?;
        values.resize(count, T::default());
        for (index, row) in values.chunks_mut(columns).enumerate() {
            self.row(index).iter().for_each(|&(column, value)| row[column as usize] = convert(value));
        }
        Ok(values)
    }

    /// Calls `visit` with each row in full.
    pub(super) fn each_dense<T: Copy + Default>(
        &self,
        columns: usize,
        convert: fn(f32) -> T,
        mut visit: impl FnMut(&[T]),
    ) {
        let mut dense = vec![T::default(); columns];
        for row in (0..self.rows()).map(|index| self.row(index)) {
            row.iter().for_each(|&(column, value)| dense[column as usize] = convert(value));
            visit(&dense);
            row.iter().for_each(|&(column, _)| dense[column as usize] = T::default());
        }
    }
}

/// For each value of a compressed sparse matrix, the row or column that it lies in.
pub fn expand_starts(starts: &[usize], lines: usize, values: usize) -> Parsed<Vec<usize>> {
    if starts.len().checked_sub(1) != Some(lines) || starts[0] != 0 || starts[lines] != values || !starts.is_sorted() {
        return Err(format!("the {} index pointers do not divide {values} values into {lines} lines", starts.len()));
    }
    Ok(starts.windows(2).enumerate().flat_map(|(line, two)| std::iter::repeat_n(line, two[1] - two[0])).collect())
}
