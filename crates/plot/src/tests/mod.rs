//! Tests from an experiment file and stored records to the finished picture or page.

mod colours;
mod figures;
mod labels;
mod legibility;
mod made_up;
mod measured;
mod output;
mod outside;
mod zero;

use std::fs;

use nonvac_core::{Facts, Named, Origin, Source};
use nonvac_experiment::{Experiment, Registry, Results, Run, State, Store};
use tempfile::TempDir;

use crate::PlotError;
use crate::figure::{self, Chart};

/// An experiment in a folder of its own, with the results that a test chose for it.
struct Fixture {
    folder: TempDir,
    experiment: Experiment,
    results: Results,
}

impl Fixture {
    fn new(toml: &str, outcome: impl Fn(&Run) -> State) -> Self {
        Self::knowing(&Registry::new(&nonvac_bounds::ActivationFacts::PAPER), toml, outcome)
    }

    fn knowing(registry: &Registry, toml: &str, outcome: impl Fn(&Run) -> State) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("sweep.toml");
        fs::write(&path, toml).unwrap();
        let experiment = Experiment::read_knowing(Some(&path), &[], registry).unwrap();
        let plan = experiment.plan(|source| Ok(facts(source))).unwrap();
        let store = Store::create(folder.path().join("runs")).unwrap();
        for run in plan.runs() {
            match outcome(run) {
                State::Finished(record) => store.finish(&record, &[]).unwrap(),
                State::Failed(reason) => store.fail(run, &reason).unwrap(),
                State::Damaged(_) | State::ToDo => {}
            }
        }
        let results = Results::gather(&experiment, &plan, &store).unwrap();
        Self { folder, experiment, results }
    }

    fn charts(&self) -> Result<Vec<Chart<'_>>, PlotError> {
        figure::charts(&self.experiment, &self.results)
    }

    fn chart(&self) -> Chart<'_> {
        self.charts().unwrap().remove(0)
    }
}

/// Any path stands for its own data, of MNIST's size.
fn facts(source: &Source) -> Facts {
    match &source.origin {
        Origin::Named(named) => named.facts(),
        Origin::Path(path) => Facts { hash: path.display().to_string(), ..Named::Mnist.facts() },
    }
}

fn finished(run: &Run, error: f64) -> State {
    State::Finished(Box::new(made_up::record(run, error)))
}

/// Test errors of 0.04, 0.05, 0.06 and so on, by seed.
fn by_seed(run: &Run) -> State {
    finished(run, 0.04 + 0.01 * run.config.train.seed as f64)
}
