//! Raw feature values, held as bytes whenever they fit.

use crate::error::Parsed;
use crate::limits::check_shape;

/// `Floats` holds at least one value that is no byte, and never -0, so equal numbers are always stored alike.
#[derive(Clone, PartialEq)]
pub(crate) enum Values {
    Bytes(Vec<u8>),
    Floats(Vec<f32>),
}

impl Values {
    pub fn new() -> Self {
        Self::Bytes(Vec::new())
    }

    fn len(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Floats(floats) => floats.len(),
        }
    }

    pub fn push(&mut self, value: f64) -> Parsed<()> {
        let single = to_single(value)? + 0.0;
        match self {
            Self::Bytes(bytes) if f32::from(single as u8) == single => bytes.push(single as u8),
            Self::Bytes(bytes) => *self = Self::Floats(bytes.iter().map(|&byte| byte.into()).chain([single]).collect()),
            Self::Floats(floats) => floats.push(single),
        }
        Ok(())
    }
}

pub(crate) fn to_single(value: f64) -> Parsed<f32> {
    if (value as f32).is_finite() {
        Ok(value as f32)
    } else if value.is_nan() {
        Err("the value is missing (NaN)".into())
    } else if value.is_infinite() {
        Err("the value is infinite".into())
    } else {
        Err(format!("the value {value:e} is too large for a 32-bit float"))
    }
}

/// A row-major table with at least one row and one column.
#[derive(Clone, PartialEq)]
pub(crate) struct Matrix {
    values: Values,
    columns: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Row<'a> {
    Bytes(&'a [u8]),
    Floats(&'a [f32]),
}

impl Matrix {
    pub fn new(mut values: Values, columns: usize) -> Parsed<Self> {
        let count = values.len();
        if columns == 0 {
            return Err("there are no features".into());
        } else if count == 0 {
            return Err("there are no rows".into());
        } else if !count.is_multiple_of(columns) {
            return Err(format!("{count} values do not make whole rows of {columns} features"));
        }
        check_shape(count / columns, columns)?;
        match &mut values {
            Values::Bytes(bytes) => bytes.shrink_to_fit(),
            Values::Floats(floats) => floats.shrink_to_fit(),
        }
        Ok(Self { values, columns })
    }

    /// Takes the values row by row. An error names the place of a value that is not finite.
    pub fn collect(numbers: impl IntoIterator<Item = f64>, columns: usize) -> Parsed<Self> {
        let mut values = Values::new();
        let width = columns.max(1);
        for (index, number) in numbers.into_iter().enumerate() {
            let place = |cause| format!("row {}, feature {}: {cause}", index / width + 1, index % width + 1);
            values.push(number).map_err(place)?;
        }
        Self::new(values, columns)
    }

    /// Adds columns of zeros: `left` before the present ones, and enough after them to make `columns`.
    pub fn widen(&mut self, left: usize, columns: usize) -> Parsed<()> {
        fn pad<T: Copy + Default>(values: &mut Vec<T>, old: usize, left: usize, new: usize) {
            let rows = values.len() / old;
            values.resize(rows * new, T::default());
            // From the end, so that no row is overwritten before it has moved.
            for row in (0..rows).rev() {
                values.copy_within(row * old..(row + 1) * old, row * new + left);
                values[row * new..][..left].fill(T::default());
                values[row * new..][left + old..new].fill(T::default());
            }
        }
        check_shape(self.rows(), columns)?;
        match &mut self.values {
            Values::Bytes(bytes) => pad(bytes, self.columns, left, columns),
            Values::Floats(floats) => pad(floats, self.columns, left, columns),
        }
        self.columns = columns;
        Ok(())
    }

    pub fn select(&self, rows: &[usize]) -> Parsed<Self> {
        Self::collect(rows.iter().flat_map(|&row| self.row(row).to_vec()), self.columns)
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        let range = index * self.columns..(index + 1) * self.columns;
        match &self.values {
            Values::Bytes(bytes) => Row::Bytes(&bytes[range]),
            Values::Floats(floats) => Row::Floats(&floats[range]),
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        match &self.values {
            Values::Bytes(bytes) => bytes,
            Values::Floats(floats) => bytemuck::cast_slice(floats),
        }
    }
}

impl<'a> Row<'a> {
    pub fn get(self, column: usize) -> f64 {
        match self {
            Self::Bytes(bytes) => bytes[column].into(),
            Self::Floats(floats) => floats[column].into(),
        }
    }

    pub fn to_vec(self) -> Vec<f64> {
        match self {
            Self::Bytes(bytes) => bytes.iter().map(|&byte| byte.into()).collect(),
            Self::Floats(floats) => floats.iter().map(|&float| float.into()).collect(),
        }
    }

    pub fn as_bytes(self) -> &'a [u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Floats(floats) => bytemuck::cast_slice(floats),
        }
    }
}
