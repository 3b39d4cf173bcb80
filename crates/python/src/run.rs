//! One run: making it, opening it, applying it and checking it.

use std::path::PathBuf;

use nonvac::certificate::Subject;
use nonvac::data::{Inputs, Layer};
use nonvac::run::{Claim, Files, FinishedRun, Runner};
use nonvac::settings::Settings;
use nonvac::summary::Detail;
use nonvac::verify::Check;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use serde_json::json;

use crate::call::{abandonable, detached, stoppable};
use crate::rows::{Place, Rows};
use crate::values::{Assignments, Layers, assigned, bad_input, exception, parameters, workers};

#[pyclass(frozen, module = "nonvac._native")]
pub struct Run(pub FinishedRun);

/// Rows as one run's nets take them.
#[pyclass(frozen, module = "nonvac._native")]
pub struct Prepared(Inputs);

#[pymethods]
impl Prepared {
    fn values(&self, py: Python) -> (Vec<u8>, usize) {
        py.detach(|| rows_as_bytes(&self.0))
    }
}

/// The bytes of a layer's weights and of its bias, and the length of its input.
type LayerBytes = (Vec<u8>, Option<Vec<u8>>, usize);

/// A tensor's name, its shape and its bytes.
type TensorBytes = (String, Vec<usize>, Vec<u8>);

pub fn runner() -> PyResult<Runner> {
    Runner::new(None).map_err(exception)
}

fn bytes_of(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_ne_bytes()).collect()
}

/// The bytes of the rows as a net sees them, and their length.
pub fn rows_as_bytes(inputs: &Inputs) -> (Vec<u8>, usize) {
    let (mut row, mut bytes) = (vec![0.0; inputs.features()], Vec::new());
    for index in 0..inputs.len() {
        inputs.write_row(index, &mut row);
        bytes.extend(bytes_of(&row));
    }
    (bytes, row.len())
}

#[pymethods]
impl Run {
    #[staticmethod]
    fn open(py: Python, run_dir: PathBuf) -> PyResult<Self> {
        detached(py, || FinishedRun::open(run_dir).map(Self).map_err(exception))
    }

    #[staticmethod]
    fn from_parts(record: &str, files: Files) -> PyResult<Self> {
        FinishedRun::from_parts(serde_json::from_str(record).map_err(bad_input)?, files).map(Self).map_err(exception)
    }

    fn record(&self) -> PyResult<String> {
        serde_json::to_string(self.0.record()).map_err(bad_input)
    }

    fn withholding(&self, reason: &str) -> Self {
        Self(self.0.clone().withholding(reason))
    }

    /// A sentence for each reason why bounds are withheld.
    fn withheld(&self) -> Vec<String> {
        nonvac::summary::withheld(self.0.record())
    }

    fn files(&self) -> Files {
        self.0.files().clone()
    }

    #[pyo3(signature = (all_certificates = false))]
    fn summary(&self, all_certificates: bool) -> String {
        let detail = if all_certificates { Detail::AllCertificates } else { Detail::Brief };
        self.0.summary_in(detail).join("\n")
    }

    /// As a fragment and as a document.
    fn page(&self) -> (String, String) {
        let page = nonvac::summary::page::of_run(self.0.record(), None);
        (page.fragment(), page.document())
    }

    fn chosen(&self) -> String {
        json!(self.0.chosen()).to_string()
    }

    fn nets(&self) -> Vec<&'static str> {
        self.0.nets().into_iter().map(Subject::name).collect()
    }

    fn save(&self, py: Python, out: PathBuf) -> PyResult<PathBuf> {
        detached(py, || self.0.save(out).map_err(exception))
    }

    /// What multiplies the first layer, and the layers.
    fn layers(&self, net: Option<&str>) -> PyResult<(f64, Vec<LayerBytes>)> {
        let layers = self.0.net(self.predictor(net)?).map_err(exception)?.layers;
        let bytes = |layer: &Layer| (bytes_of(&layer.weight), layer.bias.as_deref().map(bytes_of), layer.inputs);
        Ok((self.0.record().config.model.stored_beta(), layers.iter().map(bytes).collect()))
    }

    /// Those of a net, or of "init".
    fn weights(&self, net: Option<&str>) -> PyResult<Vec<TensorBytes>> {
        let weights = match net {
            Some("init") => self.0.init().ok_or_else(|| bad_input("this run was given no initialisation"))?,
            _ => self.0.weights(self.subject(net)?).map_err(exception)?,
        };
        Ok(weights.iter().map(|(name, it)| (name.to_owned(), it.shape().to_vec(), bytes_of(it.values()))).collect())
    }

    /// The rows as this run's nets take them, and how they are unlike its training rows.
    fn prepare(&self, py: Python, rows: &Rows) -> PyResult<(Prepared, Vec<String>)> {
        detached(py, || {
            let inputs = rows.inputs_of(&self.0)?;
            let doubts = self.0.unfamiliar(&inputs);
            Ok((Prepared(inputs), doubts))
        })
    }

    /// Each row's class as a `u32`. A tie has the number after the last class.
    fn predict<'py>(&self, py: Python<'py>, rows: &Prepared, net: Option<&str>) -> PyResult<Bound<'py, PyByteArray>> {
        let classes = detached(py, || runner()?.predict(&self.0, self.predictor(net)?, &rows.0).map_err(exception))?;
        let tie = self.0.record().classes.len() as u32;
        let numbers: Vec<u32> = classes.into_iter().map(|class| class.unwrap_or(tie)).collect();
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&numbers)))
    }

    /// Rows × classes, in `f64`.
    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        rows: &Prepared,
        net: Option<&str>,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let compute = || runner()?.probabilities(&self.0, self.predictor(net)?, &rows.0).map_err(exception);
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&detached(py, compute)?)))
    }
}

impl Run {
    fn predictor(&self, name: Option<&str>) -> PyResult<Subject> {
        if name.is_some() { self.subject(name) } else { Ok(self.0.default_net()) }
    }

    /// The net of this name. By default it is the trained net, or the twin where there is none.
    pub fn subject(&self, name: Option<&str>) -> PyResult<Subject> {
        let Some(name) = name else { return Ok(self.0.nets().first().copied().unwrap_or(Subject::Net)) };
        let known = Subject::STORED.iter().copied().find(|subject| subject.name() == name);
        known.ok_or_else(|| bad_input(format!("there is no net {name:?}; this run has {}", self.nets().join(", "))))
    }
}

#[pyfunction]
pub fn fit(
    rows: &Rows,
    labels: Vec<String>,
    groups: Option<Vec<String>>,
    settings: Assignments,
    threads: Option<i128>,
    listener: &Bound<PyAny>,
) -> PyResult<Run> {
    // An estimator that refused its rows would fail scikit-learn's checks, which repeat rows.
    let runner = runner()?.threads(workers("n_jobs", threads)?).training_on_dependent_rows();
    stoppable(listener.py(), Some(listener), |monitor, _| {
        let settings = assigned(Settings::new().data(rows.labelled(&labels, groups.as_deref())?), settings);
        runner.fit(&settings, monitor).map(Run).map_err(exception)
    })
}

#[pyfunction]
pub fn certify_net(
    rows: &Rows,
    labels: Vec<String>,
    net: Layers,
    prior: Layers,
    init: Option<Layers>,
    settings: Assignments,
    listener: &Bound<PyAny>,
) -> PyResult<Run> {
    let py = listener.py();
    let (net, prior) = (parameters(py, "net", net)?, parameters(py, "prior", prior)?);
    let init = init.map(|init| parameters(py, "initialisation", init)).transpose()?;
    stoppable(py, Some(listener), |monitor, _| {
        let settings = assigned(Settings::new().data(rows.labelled(&labels, None)?), settings);
        let claim = Claim { net: &net, prior: Some(&prior), init: init.as_ref() };
        runner()?.certify(claim, &settings, monitor).map(Run).map_err(exception)
    })
}

/// The fields of the package's `Verification`.
#[pyfunction]
pub fn verify(run_dir: PathBuf, replay: bool, place: &Place, listener: &Bound<PyAny>) -> PyResult<String> {
    let mut options = detached(listener.py(), || place.options())?;
    options.replay = replay;
    abandonable(listener, move |monitor, _| {
        let found = nonvac::verify::verify(run_dir, &options, monitor).map_err(exception)?;
        let mut checks = Vec::new();
        for Check { term, verdict, detail } in &found.checks {
            let verdict = format!("{verdict:?}").to_lowercase();
            checks.push(json!({ "term": term, "verdict": verdict, "detail": detail }));
        }
        let warnings: Vec<String> = found.warnings.iter().map(ToString::to_string).collect();
        let lines: Vec<_> = found.summary().into_iter().chain((!found.passed()).then(|| found.conclusion())).collect();
        let (passed, summary) = (found.passed(), lines.join("\n"));
        Ok(json!({ "passed": passed, "checks": checks, "warnings": warnings, "summary": summary }).to_string())
    })
}
