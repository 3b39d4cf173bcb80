//! Takes a raw row to the vector that a net sees.

use serde::{Deserialize, Serialize};

use crate::error::Parsed;
use crate::matrix::Row;

/// What is done to a raw row, in this order: scaling, standardising, the constant feature, and unit length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preprocessing {
    /// Fitted on the prefix, after scaling.
    pub standardisation: Option<Standardisation>,
    /// Appends a last feature of 1, which acts as a bias.
    pub constant_feature: bool,
    /// Whether the row is finally scaled to length 1.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub unit_length: bool,
    /// Multiplies every value. The product is rounded to `f32`.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub scale: f64,
}

fn yes() -> bool {
    true
}

fn one() -> f64 {
    1.0
}

fn is_one(scale: &f64) -> bool {
    *scale == 1.0
}

impl Default for Preprocessing {
    fn default() -> Self {
        Self { standardisation: None, constant_feature: false, unit_length: true, scale: 1.0 }
    }
}

pub(crate) fn check_scale(scale: f64) -> Parsed<()> {
    let fits = (1e-30..=1e30).contains(&scale);
    fits.then_some(()).ok_or_else(|| format!("data.scale is {scale}, but must be from 1e-30 to 1e30"))
}

/// The nearest finite `f32`.
fn clamped(value: f64) -> f32 {
    (value as f32).clamp(f32::MIN, f32::MAX)
}

/// Feature `j` becomes `(x[j] - mean[j]) / deviation[j]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standardisation {
    pub mean: Vec<f64>,
    /// The population standard deviation, or 1 for a feature that is constant in the prefix.
    pub deviation: Vec<f64>,
}

impl Standardisation {
    pub(crate) fn fit<'a>(rows: impl ExactSizeIterator<Item = Row<'a>> + Clone, features: usize, scale: f64) -> Self {
        let average = |term: &dyn Fn(usize, f64) -> f64| {
            let mut sums = vec![0.0; features];
            for row in rows.clone() {
                sums.iter_mut()
                    .enumerate()
                    .for_each(|(column, sum)| *sum += term(column, clamped(row.get(column) * scale).into()));
            }
            sums.into_iter().map(|sum| sum / rows.len() as f64).collect::<Vec<_>>()
        };
        let mean = average(&|_, value| value);
        let variance = average(&|column, value| (value - mean[column]) * (value - mean[column]));
        let deviation = variance.into_iter().map(|variance| if variance > 0.0 { variance.sqrt() } else { 1.0 });
        Self { deviation: deviation.collect(), mean }
    }
}

impl Preprocessing {
    pub(crate) fn is_fitted(&self) -> bool {
        self.standardisation.is_some()
    }

    /// Checks a stored value against rows of `features` raw features.
    pub(crate) fn check(&self, features: usize) -> Parsed<()> {
        check_scale(self.scale)?;
        let Some(Standardisation { mean, deviation }) = &self.standardisation else { return Ok(()) };
        // No fit to 32-bit floats leaves these ranges, and inside them no square overflows.
        let fits = mean.len() == features
            && deviation.len() == features
            && mean.iter().all(|mean| mean.abs() < 1e39)
            && deviation.iter().all(|deviation| (1e-100..1e39).contains(deviation));
        fits.then_some(()).ok_or_else(|| format!("the stored standardisation does not suit {features} features"))
    }

    /// Every step but the last.
    fn unnormalised(&self, row: Row) -> Vec<f64> {
        let mut values = row.to_vec();
        if self.scale != 1.0 {
            values.iter_mut().for_each(|value| *value = clamped(*value * self.scale).into());
        }
        if let Some(Standardisation { mean, deviation }) = &self.standardisation {
            for ((value, mean), deviation) in values.iter_mut().zip(mean).zip(deviation) {
                *value = (*value - mean) / deviation;
            }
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

    pub(crate) fn write_row(&self, row: Row, out: &mut [f32]) {
        if self.unit_length {
            return self.write_unit_row(row, out);
        }
        out.iter_mut().zip(self.unnormalised(row)).for_each(|(out, value)| *out = clamped(value));
    }

    pub(crate) fn unit_row_f64(&self, row: Row) -> Vec<f64> {
        let mut values = self.unnormalised(row);
        let norm = sum_of_squares(&values).sqrt();
        if norm > 0.0 {
            values.iter_mut().for_each(|value| *value /= norm);
        }
        values
    }

    pub(crate) fn write_unit_row(&self, row: Row, out: &mut [f32]) {
        if self.standardisation.is_some() || self.scale != 1.0 || !self.write_scaled(row, out) {
            out.iter_mut().zip(self.unit_row_f64(row)).for_each(|(out, value)| *out = value as f32);
        }
    }

    /// The fast path. It declines rows whose scale is no normal `f32`: zero, huge and tiny ones.
    /// Both sums of squares are exact for bytes, so the way in which a row is stored changes no bit.
    fn write_scaled(&self, row: Row, out: &mut [f32]) -> bool {
        let squares = match row {
            Row::Bytes(bytes) => f64::from(bytes.iter().map(|&byte| i32::from(byte).pow(2) as u32).sum::<u32>()),
            Row::Floats(floats) => sum_of_squares(floats),
        };
        let scale = (squares + f64::from(self.constant_feature)).sqrt().recip() as f32;
        if !scale.is_normal() {
            return false;
        }
        match row {
            Row::Bytes(bytes) => out.iter_mut().zip(bytes).for_each(|(out, &byte)| *out = f32::from(byte) * scale),
            Row::Floats(floats) => out.iter_mut().zip(floats).for_each(|(out, &float)| *out = float * scale),
        }
        if let (true, Some(last)) = (self.constant_feature, out.last_mut()) {
            *last = scale;
        }
        true
    }
}

/// Sums in fixed lanes, which vectorises and gives the same bits on every machine.
fn sum_of_squares<T: Copy + Into<f64>>(values: &[T]) -> f64 {
    let mut lanes = [0.0; 8];
    let mut add = |chunk: &[T]| lanes.iter_mut().zip(chunk).for_each(|(sum, &x)| *sum += x.into() * x.into());
    let (chunks, rest) = values.as_chunks::<8>();
    chunks.iter().for_each(|chunk| add(chunk));
    add(rest);
    lanes.iter().sum()
}
