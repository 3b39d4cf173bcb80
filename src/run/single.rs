//! The calls that do one run, and write no file.

use std::slice;
use std::sync::{Arc, OnceLock};

use nonvac_data::Dataset;
use nonvac_experiment::{Experiment, IN_MEMORY, Run, Standalone};
use nonvac_pipeline::{Control, Engine, Outcome, Progress};
use nonvac_resources::{Memory, RunCost};
use serde_json::Value;

use super::finished::FinishedRun;
use super::runner::Runner;
use crate::datasets::Datasets;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::settings::Settings;

/// Up to this many rows, `fit` also searches for copies before its pilot, so that a refusal comes early.
const MOST_ROWS_CHECKED_TWICE: usize = 100_000;

/// Settings that describe one run, with their data read.
pub(super) struct Single {
    pub experiment: Experiment,
    pub run: Run,
    pub data: Arc<Dataset>,
    is_in_memory: bool,
    /// Measured once, since what a pilot frees stays with the allocator, and would look taken.
    memory: OnceLock<Memory>,
}

impl Single {
    pub fn new(runner: &Runner, settings: &Settings, monitor: &Monitor) -> Result<Self> {
        let experiment = settings.experiment(&runner.extensions.registry()?)?;
        let mut datasets = Datasets::new(settings);
        let plan = datasets.plan(&experiment, monitor)?;
        let [run] = plan.runs() else { return Err(Error::SeveralRuns(plan.axes().to_vec())) };
        let (data, is_in_memory) = (datasets.of_run(run, monitor)?, settings.data_in_memory().is_some());
        Ok(Self { experiment, run: run.clone(), data, is_in_memory, memory: OnceLock::new() })
    }

    /// Running out of memory would end the caller's whole process.
    pub fn admit(&self, run: &Run) -> Result<()> {
        let memory = self.memory.get_or_init(|| Memory::here(rayon::current_num_threads()));
        Ok(memory.admit(&RunCost::of(run, self.data.stored_values()))?)
    }

    fn execute(&self, engine: &Engine, run: &Run, monitor: &Monitor) -> Result<Outcome> {
        self.admit(run)?;
        Ok(engine.execute(run, &self.data, None, &control(monitor, &monitor.follow(Some(run))))?)
    }

    pub fn finish(&self, mut outcome: Outcome, chosen: Vec<(String, Value)>) -> FinishedRun {
        if self.is_in_memory {
            IN_MEMORY.clone_into(&mut outcome.record.config.data.source);
        }
        outcome.standalone = Some(Standalone { facts: self.data.facts(), chosen });
        FinishedRun::new(outcome)
    }
}

pub(super) fn control<'a>(monitor: &Monitor<'a>, progress: &'a (dyn Fn(Progress) + Sync)) -> Control<'a> {
    let usual = Control::default();
    Control { stop: monitor.stop().unwrap_or(usual.stop), progress, ..usual }
}

impl Runner {
    /// Trains the net that `settings` describe, and certifies it. For checkpoints or several runs, use a
    /// [`Sweep`](crate::sweep::Sweep).
    pub fn run(&self, settings: &Settings, monitor: &Monitor) -> Result<FinishedRun> {
        let single = Single::new(self, settings, monitor)?;
        let runner = self.suited_to(slice::from_ref(&single.run));
        runner.compute(monitor, |engine| Ok(single.finish(single.execute(engine, &single.run, monitor)?, Vec::new())))
    }

    /// Lets a pilot choose whatever `settings` leave open, without seeing the held-out rows, and then trains and
    /// certifies. The run's net is the twin.
    pub fn fit(&self, settings: &Settings, monitor: &Monitor) -> Result<FinishedRun> {
        let single = Single::new(self, settings, monitor)?;
        // Each of the pilot's trials trains one net, and certifies nothing.
        let mut trial = single.run.clone();
        trial.config.certify.kinds.clear();
        self.suited_to(slice::from_ref(&single.run)).compute(monitor, |engine| {
            single.admit(&trial)?;
            // The run checks its rows in any case.
            let looks_dependent = || !trial.config.data.independent && single.data.dependence().is_some();
            if trial.facts.rows <= MOST_ROWS_CHECKED_TWICE || looks_dependent() {
                engine.checked_rows(&trial.config, &single.data)?;
            }
            let pilot = engine.pilot(&single.experiment, &single.data, &control(monitor, &monitor.follow(None)))?;
            Ok(single.finish(single.execute(engine, &pilot.run, monitor)?, pilot.chosen))
        })
    }
}
