//! Carrying out runs side by side. One run's failure is reported at once, and the rest go on.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;

use nonvac_data::Dataset;
use nonvac_experiment::{Record, Run, State, Store};
use nonvac_pipeline::{Control, Engine};
use nonvac_report::wording::count;
use nonvac_resources::{Memory, Options, RunCost, jobs_that_fit_a_gpu};
use rayon::ThreadPool;

use crate::error::{Error, Result};
use crate::monitor::{Event, Monitor};
use crate::run::{Runner, without_panic};

/// What became of the runs of one call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Runs that were finished before.
    pub skipped: usize,
    /// Runs that were finished now.
    pub finished: usize,
    /// Runs that failed.
    pub failed: usize,
    /// Those among them that were refused as bad input.
    pub refused: usize,
    /// Runs that were left unfinished, by `fail_fast` or because the GPU failed.
    pub left: usize,
    /// Damaged runs, which were left alone.
    pub damaged: usize,
    /// Runs, finished now or before, that withhold some of their certificates.
    pub withheld: usize,
}

impl Tally {
    pub(super) fn counting(mut self, outcomes: &[Result<Record>]) -> Self {
        for outcome in outcomes {
            match outcome {
                Ok(record) => {
                    self.finished += 1;
                    self.withheld += usize::from(!record.withheld.is_empty());
                }
                Err(Error::Interrupted) => self.left += 1,
                Err(error) => {
                    self.failed += 1;
                    self.refused += usize::from(error.is_bad_input());
                }
            }
        }
        self
    }

    /// What went wrong, if some run has no result or withholds a part of it.
    pub fn problem(&self) -> Option<String> {
        let Self { finished, failed, left, damaged, withheld, .. } = *self;
        let problems = [
            (failed, format!("{failed} of {} failed", count(finished + failed + left, "run"))),
            (left, format!("the stop after a failure left {left} unfinished")),
            (damaged, format!("{} damaged; --force replaces such runs", count(damaged, "run"))),
            (withheld, format!("bounds are withheld in {}", count(withheld, "run"))),
        ];
        let problems: Vec<String> = problems.into_iter().filter(|pair| pair.0 > 0).map(|pair| pair.1).collect();
        (!problems.is_empty()).then(|| problems.join("; "))
    }
}

pub(super) fn stops_sweep(error: &Error, options: &Options) -> bool {
    match error {
        Error::Interrupted => false,
        // A GPU that has failed once would fail every later run too.
        Error::DeviceFault(_) => true,
        _ => options.fail_fast,
    }
}

pub(super) fn state_of(outcome: Result<Record>) -> State {
    match outcome {
        Ok(record) => State::Finished(record.into()),
        Err(Error::Interrupted) => State::ToDo,
        Err(error) => State::Failed(error.to_string()),
    }
}

pub(super) struct Assignment<'a> {
    pub position: usize,
    pub run: &'a Run,
    pub data: Arc<Dataset>,
    pub cost: RunCost,
    pub label: String,
}

pub(super) struct Workers<'a> {
    pub runner: &'a Runner,
    pub engine: &'a Engine,
    pub store: &'a Store,
    pub options: &'a Options,
    pub monitor: &'a Monitor<'a>,
    pub stop: &'a AtomicBool,
}

impl Workers<'_> {
    /// Starts the assignments in order, and returns the outcome of each.
    pub fn carry_out(&self, assignments: &[Assignment], wanted_jobs: usize) -> Result<Vec<Result<Record>>> {
        // Measured only now, when the data is in memory.
        let memory = Memory::here(2 * wanted_jobs * self.runner.threads_each(wanted_jobs));
        let mut jobs = memory.jobs_that_fit(assignments.iter().map(|assignment| &assignment.cost), wanted_jobs);
        let mut limit = (memory.free(), "free memory");
        if let Some(bytes) = self.runner.gpu_memory() {
            let fitting = jobs_that_fit_a_gpu(bytes, assignments.iter().map(|it| (it.run, &it.cost)), jobs);
            if fitting < jobs {
                (jobs, limit) = (fitting, (bytes as f64, "GPU memory"));
            }
        }
        if jobs < wanted_jobs {
            let ((bytes, name), runs) = (limit, count(jobs, "run"));
            let note = format!("{:.1} GB of {name} holds {runs} at a time, not {wanted_jobs}.", bytes / 1e9);
            self.monitor.tell(Event::Note(&note));
        }
        let pools: Vec<ThreadPool> = (0..jobs).map(|_| self.runner.pool(jobs)).collect::<Result<_>>()?;
        self.monitor.tell(Event::Scheduled {
            runs: assignments.len(),
            work: assignments.iter().map(|assignment| assignment.cost.seconds).sum(),
        });

        let outcomes: Vec<OnceLock<Result<Record>>> = assignments.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let work = |pool: &ThreadPool| {
            while !self.stop.load(Ordering::SeqCst) {
                let index = next.fetch_add(1, Ordering::SeqCst);
                let Some(assignment) = assignments.get(index) else { break };
                self.report(
                    assignment,
                    outcomes[index].get_or_init(|| pool.install(|| self.attempt(assignment, &memory))),
                );
            }
        };
        thread::scope(|scope| {
            // A job whose thread cannot start leaves its share to the others.
            pools[1..].iter().for_each(|pool| drop(thread::Builder::new().spawn_scoped(scope, || work(pool))));
            work(&pools[0]);
        });
        Ok(outcomes.into_iter().map(|outcome| outcome.into_inner().unwrap_or(Err(Error::Interrupted))).collect())
    }

    fn attempt(&self, Assignment { run, data, cost, .. }: &Assignment, memory: &Memory) -> Result<Record> {
        // Another process that shares the folder may have got here first.
        if let Some(State::Finished(record)) = (!self.options.force).then(|| self.store.state(&run.id)) {
            return Ok(*record);
        }
        memory.admit(cost)?;
        let control = Control {
            force: self.options.force,
            checkpoint_every: self.options.checkpoint_every,
            stop: self.stop,
            progress: &self.monitor.follow(Some(run)),
            ..Control::default()
        };
        without_panic(|| Ok(self.engine.run(run, data, self.store, &control)?))
    }

    fn report(&self, Assignment { run, label, cost, .. }: &Assignment, outcome: &Result<Record>) {
        self.monitor.tell(Event::Ended { run, label, work: cost.seconds, outcome: outcome.as_ref() });
        let Some(error) = outcome.as_ref().err().filter(|error| !matches!(error, Error::Interrupted)) else { return };
        if let Err(unsaved) = self.store.fail(run, &error.to_string()) {
            self.monitor.tell(Event::Warning(&format!("the failure was not recorded: {unsaved}")));
        }
        if let State::Finished(_) = self.store.state(&run.id) {
            self.monitor.tell(Event::Note(&format!("The earlier result of run {} is still in its folder.", run.id)));
        }
        if stops_sweep(error, self.options) {
            self.stop.store(true, Ordering::SeqCst);
        }
    }
}
