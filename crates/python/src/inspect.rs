//! A run's training rows, and what is measured on them.

use nonvac::certificate::Kind;
use pyo3::prelude::*;
use serde_json::json;

use crate::call::detached;
use crate::rows::Place;
use crate::run::{Run, rows_as_bytes, runner};
use crate::values::{bad_input, exception};

#[pyclass(frozen, module = "nonvac._native")]
pub struct TrainingRows(nonvac::run::TrainingRows);

fn built_in(name: &str) -> PyResult<Kind> {
    Kind::from_name(name).ok_or_else(|| bad_input(format!("there is no built-in certificate {name:?}")))
}

#[pymethods]
impl TrainingRows {
    #[new]
    fn new(py: Python, run: &Run, place: &Place) -> PyResult<Self> {
        detached(py, || run.0.training_rows(&place.options()?).map(Self).map_err(exception))
    }

    fn inputs(&self, py: Python) -> (Vec<u8>, usize) {
        py.detach(|| rows_as_bytes(self.0.rows.inputs()))
    }

    fn labels_and_index(&self) -> (Vec<u32>, Vec<usize>) {
        (self.0.rows.labels().to_vec(), self.0.index.clone())
    }

    /// Those of the prefix, the held-out rows and the sure rows.
    fn masks(&self) -> (Vec<bool>, Option<Vec<bool>>, Option<Vec<bool>>) {
        (self.0.prefix.clone(), self.0.held_out.clone(), self.0.sure.clone())
    }

    fn leads(&self, py: Python, run: &Run, net: Option<&str>) -> PyResult<Vec<f64>> {
        detached(py, || runner()?.leads(&run.0, run.subject(net)?, &self.0).map_err(exception))
    }

    fn kl_by_layer(&self, py: Python, run: &Run, kind: &str) -> PyResult<Vec<f64>> {
        detached(py, || runner()?.kl_by_layer(&run.0, built_in(kind)?, &self.0).map_err(exception))
    }

    fn sigma_grid(&self, py: Python, run: &Run, kind: &str) -> PyResult<String> {
        let cells = detached(py, || runner()?.sigma_grid(&run.0, built_in(kind)?, &self.0).map_err(exception))?;
        Ok(json!(cells).to_string())
    }
}
