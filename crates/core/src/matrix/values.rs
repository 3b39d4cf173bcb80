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

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Floats(floats) => floats.len(),
        }
    }

    /// Takes NaN as a missing value.
    #[inline]
    pub fn push(&mut self, value: f64) -> Parsed<()> {
        let single = if value.is_nan() { f32::NAN } else { to_single(value)? + 0.0 };
        match self {
            Self::Bytes(bytes) if is_byte(single) => bytes.push(single as u8),
            Self::Bytes(bytes) => *self = Self::Floats(as_floats(bytes, single)),
            Self::Floats(floats) => floats.push(single),
        }
        Ok(())
    }
}

#[cold]
fn as_floats(bytes: &[u8], next: f32) -> Vec<f32> {
    bytes.iter().map(|&byte| byte.into()).chain([next]).collect()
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
