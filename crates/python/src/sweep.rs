//! Experiments, and their results as tidy rows.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use nonvac::bound::{Declaration, Ledger, Reference, Stages, Term, Theorem};
use nonvac::certificate::{Kind, Subject};
use nonvac::error::Error;
use nonvac::settings::Settings;
use nonvac::summary;
use nonvac::summary::withheld;
use nonvac::sweep::{Entry, Figure, Options, Results, State, Sweep, Table, TableSpec};
use nonvac_plot::{PlotError, draw_figure, text_warning};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::call::stoppable;
use crate::run::{Run, runner};
use crate::values::{Assignments, assigned, bad_input, exception, workers};

/// An experiment whose runs have been carried out.
#[pyclass(module = "nonvac._native")]
pub struct Swept(Sweep);

#[pymethods]
impl Swept {
    /// What became of the runs, and their summary or table.
    fn outcome(&self) -> (String, String) {
        (outcome(&self.0.results).to_string(), words(&self.0.results))
    }

    /// `measure` takes a run, and gives a function from δ to the bound.
    fn add_bound(
        &mut self,
        name: &str,
        about: &str,
        reference: &str,
        assumes: Vec<String>,
        measure: &Bound<PyAny>,
    ) -> PyResult<()> {
        let subject = serde_json::from_value(json!(about)).map_err(|error| bad_input(format!("about: {error}")))?;
        let reference =
            serde_json::from_value(json!(reference)).map_err(|error| bad_input(format!("reference: {error}")))?;
        let declaration =
            assumes.iter().fold(Declaration::new(name, 1, subject, reference), |all, one| all.assuming(one));
        // With the δ of the unsure rows, the confidence around a twin is 96.5% too.
        let usual_delta = if reference == Reference::Twin { 0.015 } else { 0.035 };
        let failure = &RefCell::new(None);
        // The theorem cannot raise, so a bound whose function did is taken out again.
        let before = self.0.results.clone();
        let added = self
            .0
            .add_bound(&declaration, |run| Ok(OfDelta { function: measure.call1((Run(run),))?, usual_delta, failure }));
        match (failure.take(), added) {
            (None, Ok(())) => Ok(()),
            (Some(error), _) | (_, Err(Raised(error))) => {
                self.0.results = before;
                Err(error)
            }
        }
    }

    /// `measure` takes a run, and gives a number.
    fn add_measure(&mut self, name: &str, measure: &Bound<PyAny>) -> PyResult<()> {
        let added = self.0.add_measure(name, |run| Ok(measure.call1((Run(run),))?.extract::<f64>()?));
        added.map_err(|Raised(error)| error)
    }

    /// A measured number of each finished run, by its id.
    fn measured(&self, name: &str) -> PyResult<HashMap<String, Option<f64>>> {
        let quantity = self.0.results.quantity(name).map_err(bad_input)?;
        Ok(self.0.results.finished().map(|(run, record)| (run.id.clone(), quantity.of(record))).collect())
    }

    fn table(
        &self,
        format: &str,
        columns: Vec<String>,
        best: Option<&str>,
        correlation: Option<Correlation>,
    ) -> PyResult<Warned<String>> {
        let results = &self.0.results;
        let unknown = |name| bad_input(format!("best: these runs have no certificate {name:?}"));
        let kind_of = |name| results.kinds().into_iter().find(|kind| kind.name() == name).ok_or_else(|| unknown(name));
        let spec =
            TableSpec { best: best.is_some(), by: best.map(kind_of).transpose()?, columns, ..TableSpec::default() };
        let table = match correlation {
            Some((true, of, with)) => Table::granulated(results, &spec, &of, &with),
            Some((false, of, with)) => Table::correlations(results, &spec, &of, &with),
            None => Table::of(results, &spec),
        };
        let table = table.map_err(bad_input)?;
        match format {
            "md" => Ok((table.to_markdown(), None)),
            "csv" => Ok((table.to_csv(), None)),
            "json" => Ok((table.to_json(), None)),
            "latex" => Ok((table.to_latex(), table.latex_warning())),
            other => Err(bad_input(format!("format must be md, csv, json or latex, not {other:?}"))),
        }
    }

    /// `figure` has the keys of a `[[figure]]` table, as JSON.
    fn plot(&self, figure: &str, to: PathBuf) -> PyResult<Warned<Vec<PathBuf>>> {
        let figure: Figure = serde_json::from_str(figure).and_then(serde_json::from_value).map_err(bad_input)?;
        let Sweep { experiment, results, .. } = &self.0;
        let raised = |error| match error {
            PlotError::Write(error) => exception(Error::Write(error)),
            other => bad_input(other),
        };
        let paths = draw_figure(experiment, figure.clone(), results, &to).map_err(raised)?;
        Ok((paths, text_warning(experiment, figure, results).map_err(raised)?))
    }
}

/// Whether it is granulated, the numbers that get rows, and those that they are set against.
type Correlation = (bool, Vec<String>, Vec<String>);

/// With a warning of any text that it cannot show rightly.
type Warned<T> = (T, Option<String>);

struct Raised(PyErr);

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        Self(exception(error))
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

/// A user's theorem as a function of δ. Its first exception goes to `failure`.
struct OfDelta<'a, 'py> {
    function: Bound<'py, PyAny>,
    usual_delta: f64,
    failure: &'a RefCell<Option<PyErr>>,
}

impl OfDelta<'_, '_> {
    /// The library refuses a number under 1 that ignores δ. A larger one would pass there for a vacuous bound.
    fn bound_at(&self, delta: f64) -> PyResult<f64> {
        let at = |delta: f64| self.function.call1((delta,))?.extract::<f64>();
        let bound = at(delta)?;
        if bound > 1.0 && bound.is_finite() && at(delta * 1e-9)? == bound {
            return Err(bad_input("the theorem ignores the δ that it is given. A bound that is vacuous at any δ is 1"));
        }
        Ok(bound)
    }
}

impl Theorem for OfDelta<'_, '_> {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let delta = ledger.spend("the author's theorem", self.usual_delta).into_inner();
        let bound = self.bound_at(delta).unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error);
            1.0
        });
        vec![(Term::Confidence, bound)]
    }
}

#[pyfunction]
pub fn sweep(
    file: Option<PathBuf>,
    settings: Assignments,
    out: PathBuf,
    jobs: Option<i128>,
    threads: Option<i128>,
    force: bool,
    listener: &Bound<PyAny>,
) -> PyResult<Swept> {
    let settings = assigned(file.map(Settings::from_file).unwrap_or_default(), settings);
    let runner = runner()?.threads(workers("threads", threads)?);
    let mut options = Options::default();
    (options.jobs, options.force) = (workers("jobs", jobs)?, force);
    stoppable(listener.py(), Some(listener), |monitor, _| {
        let mut sweep = Sweep::open(&settings, out, monitor).map_err(exception)?;
        sweep.run(&runner, &options, monitor).map_err(exception)?;
        Ok(Swept(sweep))
    })
}

fn outcome(results: &Results) -> Value {
    let problem = |entry: &Entry| match &entry.state {
        State::Failed(reason) => Some(format!("run {} {} failed: {reason}", entry.run.id, results.label(&entry.run))),
        State::Damaged(problem) => Some(problem.clone()),
        _ => None,
    };
    let mut warnings = Vec::new();
    for (_, record) in results.finished() {
        warnings.extend(withheld(record));
        warnings.extend(record.warnings.iter().cloned());
    }
    let entries = results.entries();
    json!({
        "finished": results.finished().map(|(run, _)| &run.id).collect::<Vec<_>>(),
        "warnings": warnings,
        "problems": entries.iter().filter_map(problem).collect::<Vec<_>>(),
        "rows": entries.iter().flat_map(|entry| rows(entry, results.axes())).collect::<Vec<_>>(),
    })
}

/// One row for each certificate, or one for a run without any. A row is a list of pairs, which keeps their order.
fn rows<'a>(entry: &Entry, axes: &'a [String]) -> Vec<Vec<(&'a str, Value)>> {
    let mut run = vec![("id", json!(entry.run.id))];
    run.extend(axes.iter().map(|key| (key.as_str(), json!(entry.run.config.get(key)))));
    // The bounds rest on the user's word about the encoder, so it stands beside them even where it is no axis.
    if let Some(encoder) = &entry.run.config.data.encoder
        && !axes.iter().any(|key| key == "data.encoder")
    {
        run.push(("data.encoder", json!(encoder)));
    }
    run.push(("state", json!(entry.state.name())));
    let Some(record) = entry.record() else { return vec![run] };
    let row = |kind: Kind| {
        let (certificate, reason) = (record.certificates.get(&kind), record.withheld.get(&kind));
        let facts = (certificate.is_some() || reason.is_some()).then(|| record.config.certify.facts(kind))?;
        let subject = certificate.map_or(facts.subject, |it| it.certifies);
        // Only the run's own net has its training error measured.
        let is_own_net = [Subject::Net, record.config.own_net()].contains(&subject);
        let own = [
            ("kind", json!(kind)),
            ("bound", json!(certificate.map(|it| it.bound))),
            ("confidence", json!(certificate.map(|it| it.confidence))),
            ("certifies", json!(subject)),
            ("assumes", json!(certificate.map(|it| it.assumes.join(", ")))),
            ("withheld", json!(reason)),
            ("test_error", json!(record.test_error_of(subject))),
            ("train_error", json!(is_own_net.then_some(record.train_error))),
            ("epochs", json!(record.epochs)),
        ];
        Some([&run[..], &own].concat())
    };
    Kind::in_shown_order(record.certificates.keys().copied()).into_iter().filter_map(row).collect()
}

fn words(results: &Results) -> String {
    match results.entries() {
        [Entry { state: State::Finished(record), .. }] => summary::of(record).join("\n"),
        _ => Table::means(results).to_markdown().trim_end().to_owned(),
    }
}
