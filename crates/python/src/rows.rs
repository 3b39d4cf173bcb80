//! Rows of features, as the caller gave them.

use std::path::PathBuf;
use std::sync::Arc;

use nonvac::data::{Column, Csr, Dataset, Inputs, TextLabel};
use nonvac::run::{FinishedRun, Record};
use nonvac::verify::Options;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::values::{bad_input, exception};

/// A copy, so that other Python threads cannot change it while a call has released the GIL.
#[pyclass(frozen, module = "nonvac._native")]
pub struct Rows(Form);

enum Form {
    Dense { values: Vec<f32>, axes: Vec<usize>, test: Option<TestSet> },
    Sparse(Sparse),
    Columns(Vec<(String, Column)>),
    File(PathBuf),
}

/// Rows of the same shape as the training rows, and their labels.
struct TestSet {
    values: Vec<f32>,
    labels: Vec<String>,
}

struct Sparse {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f32>,
    features: usize,
}

impl Sparse {
    fn view(&self) -> Csr<'_> {
        Csr { starts: &self.starts, columns: &self.columns, values: &self.values, features: self.features }
    }
}

#[derive(FromPyObject)]
enum GivenColumn {
    Numbers(PyBuffer<f64>),
    Text(Vec<Option<String>>),
}

#[pymethods]
impl Rows {
    #[staticmethod]
    #[pyo3(signature = (values, test = None))]
    fn dense(py: Python, values: PyBuffer<f32>, test: Option<(PyBuffer<f32>, Vec<String>)>) -> PyResult<Self> {
        let [_, axes @ ..] = values.shape() else { return Err(bad_input("X must have rows and features")) };
        let test = match test {
            Some((values, labels)) => Some(TestSet { values: values.to_vec(py)?, labels }),
            None => None,
        };
        Ok(Self(Form::Dense { values: values.to_vec(py)?, axes: axes.to_vec(), test }))
    }

    #[staticmethod]
    fn sparse(
        py: Python,
        starts: PyBuffer<u64>,
        columns: PyBuffer<u32>,
        values: PyBuffer<f32>,
        features: usize,
    ) -> PyResult<Self> {
        let starts = starts.to_vec(py)?.into_iter().map(|start| start as usize).collect();
        Ok(Self(Form::Sparse(Sparse { starts, columns: columns.to_vec(py)?, values: values.to_vec(py)?, features })))
    }

    /// Each column's name, its values, and what its texts are. Those of no stated kind are read as a CSV file's cells.
    #[staticmethod]
    fn columns(py: Python, columns: Vec<(String, GivenColumn, Option<String>)>) -> PyResult<Self> {
        let named = |(name, given, kind): (String, GivenColumn, Option<String>)| {
            let column = match (given, kind.as_deref()) {
                (GivenColumn::Numbers(numbers), _) => Column::Numbers(numbers.to_vec(py)?),
                (GivenColumn::Text(texts), Some("categories")) => Column::Categories(texts),
                (GivenColumn::Text(texts), Some("strings")) => Column::Strings(texts),
                (GivenColumn::Text(texts), Some("dates")) => Column::Dates(texts),
                (GivenColumn::Text(texts), _) => Column::Text(texts),
            };
            Ok((name, column))
        };
        Ok(Self(Form::Columns(columns.into_iter().map(named).collect::<PyResult<_>>()?)))
    }

    #[staticmethod]
    fn file(path: PathBuf) -> Self {
        Self(Form::File(path))
    }
}

impl Rows {
    pub fn labelled(&self, labels: &[String], groups: Option<&[String]>) -> PyResult<Dataset> {
        // The package has given each number one spelling.
        let labels = &labels.iter().map(TextLabel::new).collect::<Vec<_>>();
        let data = match &self.0 {
            Form::Dense { values, axes, test: None } => Dataset::from_images(values.clone(), axes, labels),
            Form::Dense { values, axes, test: Some(test) } => {
                let data = Dataset::from_images(values.clone(), axes, labels).map_err(exception)?;
                let test_labels: Vec<_> = test.labels.iter().map(TextLabel::new).collect();
                data.with_test(test.values.clone(), &test_labels)
            }
            Form::Sparse(sparse) => Dataset::from_sparse(sparse.view(), labels),
            Form::Columns(columns) => Dataset::from_columns(columns, labels),
            Form::File(_) => return Err(bad_input("a file brings its own labels")),
        };
        groups.into_iter().fold(data, |data, groups| data?.with_groups(groups)).map_err(exception)
    }

    /// The rows as `run`'s nets take them.
    pub fn inputs_of(&self, run: &FinishedRun) -> PyResult<Inputs> {
        let Record { config, layout, preprocessing, .. } = run.record();
        let inputs = match &self.0 {
            Form::Dense { values, axes, .. } => {
                let convolution = config.convolution().filter(|_| axes.len() > 1);
                convolution.map_or(Ok(()), |it| it.image.check_axes(axes)).map_err(bad_input)?;
                run.check_axes(axes).map_err(exception)?;
                Inputs::from_arrays(values.clone(), axes.iter().product(), layout, preprocessing)
            }
            Form::Sparse(sparse) => Inputs::from_sparse(sparse.view(), layout, preprocessing),
            Form::Columns(columns) => Inputs::from_columns(columns, layout, preprocessing),
            Form::File(path) => return run.read_inputs(path).map_err(exception),
        };
        inputs.map_err(exception)
    }
}

/// Where a stored run's data is, if not where its record says.
#[pyclass(frozen, module = "nonvac._native")]
pub struct Place {
    data: Option<PathBuf>,
    label: Option<String>,
    drop: Vec<String>,
    group: Option<String>,
    in_memory: Option<InMemory>,
}

/// Rows, their labels, and any groups.
type InMemory = (Py<Rows>, Vec<String>, Option<Vec<String>>);

#[pymethods]
impl Place {
    #[new]
    fn new(
        data: Option<PathBuf>,
        label: Option<String>,
        drop: Vec<String>,
        group: Option<String>,
        in_memory: Option<InMemory>,
    ) -> Self {
        Self { data, label, drop, group, in_memory }
    }
}

impl Place {
    pub fn options(&self) -> PyResult<Options> {
        let mut options = Options::default();
        options.data = self.data.clone();
        options.label = self.label.clone();
        options.group = self.group.clone();
        options.drop = self.drop.clone();
        options.dataset = self
            .in_memory
            .as_ref()
            .map(|(rows, labels, groups)| rows.get().labelled(labels, groups.as_deref()).map(Arc::new))
            .transpose()?;
        Ok(options)
    }
}
