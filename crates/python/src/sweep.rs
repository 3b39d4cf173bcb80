//! Experiments, and their results as tidy rows.

use std::path::PathBuf;

use nonvac::certificate::{Kind, Subject};
use nonvac::settings::Settings;
use nonvac::summary;
use nonvac::sweep::{Entry, Options, Results, State, Sweep, Table};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::call::stoppable;
use crate::run::runner;
use crate::values::{Assignments, assigned, exception, workers};

/// What became of the runs, and their summary or table.
#[pyfunction]
pub fn sweep(
    file: Option<PathBuf>,
    settings: Assignments,
    out: PathBuf,
    jobs: Option<i128>,
    threads: Option<i128>,
    force: bool,
    listener: &Bound<PyAny>,
) -> PyResult<(String, String)> {
    let settings = assigned(file.map(Settings::from_file).unwrap_or_default(), settings);
    let runner = runner()?.threads(workers("threads", threads)?);
    let mut options = Options::default();
    (options.jobs, options.force) = (workers("jobs", jobs)?, force);
    stoppable(listener.py(), Some(listener), |monitor, _| {
        let mut sweep = Sweep::open(&settings, out, monitor).map_err(exception)?;
        sweep.run(&runner, &options, monitor).map_err(exception)?;
        Ok((outcome(&sweep.results).to_string(), words(&sweep.results)))
    })
}

fn outcome(results: &Results) -> Value {
    let problem = |entry: &Entry| match &entry.state {
        State::Failed(reason) => Some(format!("run {} {} failed: {reason}", entry.run.id, results.label(&entry.run))),
        State::Damaged(problem) => Some(problem.clone()),
        _ => None,
    };
    let entries = results.entries();
    json!({
        "finished": results.finished().map(|(run, _)| &run.id).collect::<Vec<_>>(),
        "warnings": results.finished().flat_map(|(_, record)| &record.warnings).collect::<Vec<_>>(),
        "problems": entries.iter().filter_map(problem).collect::<Vec<_>>(),
        "rows": entries.iter().flat_map(|entry| rows(entry, results.axes())).collect::<Vec<_>>(),
    })
}

/// One row for each certificate, or one for a run without any. A row is a list of pairs, which keeps their order.
fn rows<'a>(entry: &Entry, axes: &'a [String]) -> Vec<Vec<(&'a str, Value)>> {
    let mut run = vec![("id", json!(entry.run.id))];
    run.extend(axes.iter().map(|key| (key.as_str(), json!(entry.run.config.get(key)))));
    run.push(("state", json!(entry.state.name())));
    let Some(record) = entry.record() else { return vec![run] };
    let row = |kind: Kind| {
        let certificate = record.certificates.get(&kind)?;
        // Only the run's own net has its training error measured.
        let is_own_net = match certificate.certifies {
            Subject::Twin => record.config.twin.delivered,
            other => other == Subject::Net,
        };
        let own = [
            ("kind", json!(kind)),
            ("bound", json!(certificate.bound)),
            ("confidence", json!(certificate.confidence)),
            ("certifies", json!(certificate.certifies)),
            ("assumes", json!(certificate.assumes.join(", "))),
            ("may_be_void", json!(record.may_be_void())),
            ("test_error", json!(record.test_error_of(certificate.certifies))),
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
