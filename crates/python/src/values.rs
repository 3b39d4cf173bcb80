//! From Python's values to the library's, and from the library's errors to exceptions.

use std::fmt::Display;

use nonvac::data::{Layer, Parameters};
use nonvac::error::Error;
use nonvac::settings::{Settings, Value};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub fn exception(error: impl Into<Error>) -> PyErr {
    match error.into() {
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        error @ Error::Write(_) => PyOSError::new_err(error.to_string()),
        error @ Error::Memory(_) => PyMemoryError::new_err(error.to_string()),
        error if error.is_bad_input() => bad_input(error),
        error => PyRuntimeError::new_err(error.to_string()),
    }
}

pub fn bad_input(message: impl Display) -> PyErr {
    PyValueError::new_err(message.to_string())
}

/// Write `holds` so that it is false for NaN.
pub fn require<T: Display>(holds: bool, name: &str, wanted: &str, value: T) -> PyResult<T> {
    if holds { Ok(value) } else { Err(bad_input(format!("{name} must be {wanted}, not {value}"))) }
}

/// Python's integers are taken wide, so that a negative one is a `ValueError` and not an overflow.
pub fn count(name: &str, value: i128, least: u64) -> PyResult<u64> {
    let is_in_range = (i128::from(least)..=i128::from(i64::MAX)).contains(&value);
    require(is_in_range, name, &format!("a whole number from {least} to 2^63 − 1"), value).map(|value| value as u64)
}

pub fn workers(name: &str, value: Option<i128>) -> PyResult<Option<usize>> {
    let checked = |value| require((1..=4096).contains(&value), name, "from 1 to 4096", value);
    value.map(|value| Ok(checked(value)? as usize)).transpose()
}

pub fn share(name: &str, value: f64) -> PyResult<f64> {
    require(value > 0.0 && value < 1.0, name, "above 0 and below 1", value)
}

#[derive(FromPyObject)]
pub enum Setting {
    Flag(bool),
    Whole(i128),
    Real(f64),
    Text(String),
    List(Vec<Setting>),
}

impl From<Setting> for Value {
    fn from(setting: Setting) -> Self {
        match setting {
            Setting::Flag(flag) => Self::Flag(flag),
            Setting::Whole(whole) => Self::Whole(whole),
            Setting::Real(real) => Self::Real(real),
            Setting::Text(text) => Self::Text(text),
            Setting::List(items) => items.into(),
        }
    }
}

pub type Assignments = Vec<(String, Setting)>;

pub fn assigned(settings: Settings, assignments: Assignments) -> Settings {
    assignments.into_iter().fold(settings, |settings, (key, value)| settings.set(&key, value))
}

/// The weight matrix, or the filters, and the bias of each layer.
pub type Layers = Vec<(PyBuffer<f32>, Option<PyBuffer<f32>>)>;

pub fn parameters(py: Python, role: &str, layers: Layers) -> PyResult<Parameters> {
    let layer = |(weight, bias): (PyBuffer<f32>, Option<PyBuffer<f32>>)| {
        let &[outputs, _, ..] = weight.shape() else { return Err(bad_input("a layer's weights must be a matrix")) };
        let inputs = weight.shape()[1..].iter().product();
        Ok(Layer { weight: weight.to_vec(py)?, bias: bias.map(|bias| bias.to_vec(py)).transpose()?, inputs, outputs })
    };
    let has_filters = layers.first().is_some_and(|(weights, _)| weights.dimensions() > 2);
    let net = Parameters { layers: layers.into_iter().map(layer).collect::<PyResult<_>>()? };
    if !has_filters {
        net.check().map_err(|error| bad_input(format!("the {role}'s {error}")))?;
    }
    if net.values().all(f32::is_finite) {
        Ok(net)
    } else {
        Err(bad_input(format!("the {role} has a weight that is not finite, so its training diverged")))
    }
}
