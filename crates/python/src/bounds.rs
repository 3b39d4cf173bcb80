//! The bare bounds. The library answers a senseless argument with 1, and here it is an error.

use nonvac::certificate::{self, Certificate};
use pyo3::prelude::*;

use crate::values::{bad_input, count, require, share};

fn rate(name: &str, value: f64) -> PyResult<f64> {
    require((0.0..=1.0).contains(&value), name, "from 0 to 1", value)
}

fn not_negative(name: &str, value: f64) -> PyResult<f64> {
    require(value >= 0.0, name, "0 or more", value)
}

/// The largest p with kl(q ‖ p) ≤ c, rounded up.
#[pyfunction]
pub fn kl_inverse_upper(q: f64, c: f64) -> PyResult<f64> {
    Ok(certificate::kl_inverse_upper(rate("q", q)?, not_negative("c", c)?))
}

/// The one-sided upper limit of an error rate, which fails with probability at most delta. It is rounded up.
#[pyfunction]
pub fn clopper_pearson_upper(py: Python, errors: i128, rows: i128, delta: f64) -> PyResult<f64> {
    require(errors <= rows, "errors", "at most rows", errors)?;
    let (errors, rows, delta) = (count("errors", errors, 0)?, count("rows", rows, 0)?, share("delta", delta)?);
    Ok(py.detach(|| certificate::clopper_pearson_upper(errors, rows, delta)))
}

/// kl⁻¹(loss, (kl + ln(2√rows / delta)) / rows), rounded up. It is 1 for fewer than 8 rows.
#[pyfunction]
pub fn pac_bayes_upper(loss: f64, kl: f64, rows: i128, delta: f64) -> PyResult<f64> {
    let (loss, kl) = (rate("loss", loss)?, not_negative("kl", kl)?);
    Ok(certificate::pac_bayes_upper(loss, kl, count("rows", rows, 0)?, share("delta", delta)?))
}

#[pyfunction]
pub fn among(certificate: &str, compared: i128) -> PyResult<f64> {
    let certificate: Certificate = serde_json::from_str(certificate).map_err(bad_input)?;
    Ok(certificate.among(count("compared", compared, 1)?))
}

#[pyfunction]
pub fn round_up(bound: f64) -> String {
    nonvac::round_up(bound, 3)
}
