//! Dense values, held as bytes whenever they fit.

use crate::error::Parsed;

/// `Floats` holds at least one value that is no byte, and never -0, so equal numbers are always stored alike.
/// A missing value is NaN.
#[derive(Clone, PartialEq)]
pub enum Values {
    Bytes(Vec<u8>),
    Floats(Vec<f32>),
}

impl Values {
    pub fn new() -> Self {
        Self::Bytes(Vec::new())
    }

    /// Takes NaN as a missing value. None of the `floats` may be infinite.
    pub(super) fn from_floats(mut floats: Vec<f32>) -> Self {
        if floats.iter().all(|&float| is_byte(float)) {
            return Self::Bytes(floats.iter().map(|&float| float as u8).collect());
        }
        for float in &mut floats {
            *float = if float.is_nan() { f32::NAN } else { *float + 0.0 };
        }
        Self::Floats(floats)
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Floats(floats) => floats.len(),
        }
    }

    /// Takes NaN as a missing value.
    #[inline(always)]
    pub fn push(&mut self, value: f64) -> Parsed<()> {
        let single = if value.is_nan() { f32::NAN } else { to_single(value)? + 0.0 };
        match self {
            Self::Bytes(bytes) if is_byte(single) => bytes.push(single as u8),
            Self::Bytes(bytes) => *self = Self::Floats(as_floats(bytes, &[single])),
            Self::Floats(floats) => floats.push(single),
        }
        Ok(())
    }

    pub fn get(&self, index: usize) -> f64 {
        match self {
            Self::Bytes(bytes) => bytes[index].into(),
            Self::Floats(floats) => floats[index].into(),
        }
    }

    pub fn append(&mut self, later: Self) {
        match (&mut *self, later) {
            (Self::Bytes(bytes), Self::Bytes(later)) => bytes.extend(later),
            (Self::Bytes(bytes), Self::Floats(later)) => *self = Self::Floats(as_floats(bytes, &later)),
            (Self::Floats(floats), Self::Bytes(later)) => floats.extend(later.into_iter().map(f32::from)),
            (Self::Floats(floats), Self::Floats(later)) => floats.extend(later),
        }
    }
}

#[cold]
fn as_floats(bytes: &[u8], later: &[f32]) -> Vec<f32> {
    bytes.iter().map(|&byte| byte.into()).chain(later.iter().copied()).collect()
}

#[inline]
pub(super) fn is_byte(value: f32) -> bool {
    f32::from(value as u8) == value
}

#[inline]
pub fn to_single(value: f64) -> Parsed<f32> {
    if (value as f32).is_finite() { Ok(value as f32) } else { Err(why_no_single(value)) }
}

#[cold]
fn why_no_single(value: f64) -> String {
    if value.is_nan() {
        "the value is missing (NaN)".into()
    } else if value.is_infinite() {
        "the value is infinite".into()
    } else {
        format!("the value {value:e} is too large for a 32-bit float")
    }
}
