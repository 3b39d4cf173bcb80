//! The steps after encoding, row by row. The way in which a row is stored changes no bit of the result.

use super::settings::{Preprocessing, Standardisation, clamped};
use crate::matrix::Row;

const LANES: usize = 8;

impl Preprocessing {
    /// Whether a value of 0 stays 0.
    pub(crate) fn keeps_zeros(&self) -> bool {
        self.standardisation.is_none() && self.shift == 0.0
    }

    /// A value's steps, for rows that are not standardised.
    fn scaled_and_shifted(&self, value: f64) -> f32 {
        let scaled = clamped(value * self.scale);
        if self.shift == 0.0 { scaled } else { clamped(f64::from(scaled) + self.shift) }
    }

    fn standardised(&self, value: f64, mean: f64, deviation: f64) -> f64 {
        (f64::from(clamped(value * self.scale)) - mean) / deviation
    }

    /// Every step but the last.
    fn unnormalised(&self, row: Row) -> Vec<f64> {
        let mut values = row.to_vec();
        if let Some(Standardisation { mean, deviation }) = &self.standardisation {
            for ((value, &mean), &deviation) in values.iter_mut().zip(mean).zip(deviation) {
                *value = self.standardised(*value, mean, deviation);
            }
        } else if self.scale != 1.0 || self.shift != 0.0 {
            values.iter_mut().for_each(|value| *value = self.scaled_and_shifted(*value).into());
        }
        values.extend(self.constant_feature.then_some(1.0));
        values
    }

    pub(crate) fn row_f64(&self, row: Row) -> Vec<f64> {
        if self.unit_length {
            return self.unit_row_f64(row);
        }
        self.unnormalised(row).into_iter().map(|value| clamped(value).into()).collect()
    }

    fn unit_row_f64(&self, row: Row) -> Vec<f64> {
        let mut values = self.unnormalised(row);
        let norm = sum_of_squares(&values).sqrt();
        if norm > 0.0 {
            values.iter_mut().for_each(|value| *value /= norm);
        }
        values
    }

    /// What each byte becomes, in rows that are neither standardised nor of unit length.
    pub(crate) fn byte_values(&self) -> [f32; 256] {
        std::array::from_fn(|byte| self.scaled_and_shifted(byte as f64))
    }

    /// `unit_length` stands in for the setting.
    pub(crate) fn write_row(&self, row: Row, unit_length: bool, byte_values: &[f32; 256], out: &mut [f32]) {
        if let Some(entries) = self.sparse_row(row, unit_length) {
            out.fill(0.0);
            entries.for_each(|(column, value)| out[column as usize] = value);
        } else if let (Row::Bytes(bytes), false, None) = (row, unit_length, &self.standardisation) {
            out.iter_mut().zip(bytes).for_each(|(out, &byte)| *out = byte_values[usize::from(byte)]);
            out[bytes.len()..].fill(1.0);
        } else if let (Row::Floats(floats), false) = (row, unit_length) {
            self.write_floats(floats, out);
        } else if !unit_length {
            out.iter_mut().zip(self.unnormalised(row)).for_each(|(out, value)| *out = clamped(value));
        } else if !self.keeps_zeros() || !self.write_scaled(row, out) {
            out.iter_mut().zip(self.unit_row_f64(row)).for_each(|(out, value)| *out = value as f32);
        }
    }

    /// For a row that is not scaled to length 1. It writes the values of `row_f64`, without a copy in double precision.
    fn write_floats(&self, floats: &[f32], out: &mut [f32]) {
        if let Some(Standardisation { mean, deviation }) = &self.standardisation {
            for ((out, &float), (&mean, &deviation)) in out.iter_mut().zip(floats).zip(mean.iter().zip(deviation)) {
                *out = clamped(self.standardised(float.into(), mean, deviation));
            }
        } else {
            out.iter_mut().zip(floats).for_each(|(out, &float)| *out = self.scaled_and_shifted(float.into()));
        }
        out[floats.len()..].fill(1.0);
    }

    /// The columns and values of a sparse row, unless its zeros are filled in. A value may underflow to 0.
    pub(crate) fn sparse_row(&self, row: Row, unit_length: bool) -> Option<impl Iterator<Item = (u32, f32)>> {
        let (Row::Sparse { entries, width }, true) = (row, self.keeps_zeros()) else { return None };
        let scaled = entries.iter().map(|&(column, value)| (column, clamped(f64::from(value) * self.scale)));
        let all = scaled.chain(self.constant_feature.then_some((width as u32, 1.0)));
        let factor = if unit_length { self.unit_factor(sparse_squares(entries.iter().copied())) } else { Some(1.0) };
        let norm = if factor.is_none() { sparse_squares(all.clone()).sqrt() } else { 0.0 };
        Some(all.map(move |(column, value)| match factor {
            Some(factor) => (column, value * factor),
            None if norm > 0.0 => (column, (f64::from(value) / norm) as f32),
            None => (column, value),
        }))
    }

    /// The fast way to unit length, for a raw row with this sum of squares. It declines rows whose factor is no normal
    /// `f32`: zero, huge and tiny ones.
    fn unit_factor(&self, squares: f64) -> Option<f32> {
        let factor = (squares + f64::from(self.constant_feature)).sqrt().recip() as f32;
        (self.scale == 1.0 && factor.is_normal()).then_some(factor)
    }

    /// The fast path for dense rows. Both sums of squares are exact for bytes.
    fn write_scaled(&self, row: Row, out: &mut [f32]) -> bool {
        let squares = match row {
            Row::Bytes(bytes) => f64::from(bytes.iter().map(|&byte| i32::from(byte).pow(2) as u32).sum::<u32>()),
            Row::Floats(floats) => sum_of_squares(floats),
            Row::Sparse { .. } => return false,
        };
        let Some(factor) = self.unit_factor(squares) else { return false };
        match row {
            Row::Bytes(bytes) => out.iter_mut().zip(bytes).for_each(|(out, &byte)| *out = f32::from(byte) * factor),
            Row::Floats(floats) => out.iter_mut().zip(floats).for_each(|(out, &float)| *out = float * factor),
            Row::Sparse { .. } => return false,
        }
        if let (true, Some(last)) = (self.constant_feature, out.last_mut()) {
            *last = factor;
        }
        true
    }
}

/// Sums in fixed lanes, which vectorises and gives the same bits on every machine.
fn sum_of_squares<T: Copy + Into<f64>>(values: &[T]) -> f64 {
    let mut lanes = [0.0; LANES];
    let mut add = |chunk: &[T]| lanes.iter_mut().zip(chunk).for_each(|(sum, &x)| *sum += x.into() * x.into());
    let (chunks, rest) = values.as_chunks::<LANES>();
    chunks.iter().for_each(|chunk| add(chunk));
    add(rest);
    lanes.iter().sum()
}

/// The same sum, without the zeros.
fn sparse_squares(entries: impl Iterator<Item = (u32, f32)>) -> f64 {
    let mut lanes = [0.0; LANES];
    entries.for_each(|(column, x)| lanes[column as usize % LANES] += f64::from(x) * f64::from(x));
    lanes.iter().sum()
}
