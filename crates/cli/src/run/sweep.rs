//! Carrying out runs side by side. One run's failure is reported at once, and the rest go on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use nonvac_data::Dataset;
use nonvac_experiment::wording::count;
use nonvac_experiment::{Record, Results, Run, State, Store};
use nonvac_pipeline::{Control, Engine, RunError};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::progress::Display;
use super::{Args, print_json};
use crate::failure::{Failure, Outcome};
use crate::memory::Memory;
use crate::terminal::{note, print_lines};
use crate::{cost, summary};

pub(super) struct Sweep<'a> {
    pub args: &'a Args,
    pub engine: &'a Engine,
    pub store: &'a Store,
    pub results: &'a Results,
    pub memory: Memory,
    pub threads: usize,
    pub stop: &'a AtomicBool,
}

/// What became of the runs that were started.
#[derive(Default)]
pub(super) struct Tally {
    pub finished: usize,
    failed: usize,
    had_bad_input: bool,
    output_failure: Option<Failure>,
}

impl Tally {
    pub fn verdict(self, planned: usize, damaged: usize) -> Outcome {
        let left = planned - self.finished - self.failed;
        let problems = [
            (self.failed, format!("{} of {} failed", self.failed, count(planned, "run"))),
            (left, format!("--fail-fast left {left} unfinished")),
            (damaged, format!("{} could not be read; --force replaces such records", count(damaged, "record"))),
        ];
        let problems: Vec<String> = problems.into_iter().filter(|pair| pair.0 > 0).map(|pair| pair.1).collect();
        match problems.join("; ") {
            message if message.is_empty() => self.output_failure.map_or(Ok(()), Err),
            message if self.had_bad_input && self.finished == 0 => Err(Failure::BadInput(message)),
            message => Err(Failure::Failed(message)),
        }
    }
}

impl Sweep<'_> {
    /// Does `runs` in order, `jobs` at a time. `data` holds each run's data set.
    pub fn run(&self, runs: &[&Run], data: &[Arc<Dataset>], jobs: usize) -> Outcome<Tally> {
        let pools = (0..jobs).map(|_| ThreadPoolBuilder::new().num_threads(self.threads).build());
        let pools: Vec<ThreadPool> = pools
            .collect::<Result<_, _>>()
            .map_err(|error| Failure::Failed(format!("cannot start threads ({error}); lower --jobs or --threads")))?;
        let display = Display::new(runs, self.is_lone());
        let next = AtomicUsize::new(0);
        let tally = Mutex::new(Tally::default());
        let work = |pool: &ThreadPool| {
            while !self.stop.load(Ordering::SeqCst) {
                let index = next.fetch_add(1, Ordering::SeqCst);
                let Some(run) = runs.get(index) else { break };
                let outcome = pool.install(|| self.attempt(run, &data[index], &display));
                let mut tally = tally.lock().unwrap_or_else(PoisonError::into_inner);
                display.pause(|| self.settle(run, outcome, runs.len(), &mut tally));
            }
        };
        thread::scope(|scope| pools.iter().for_each(|pool| drop(scope.spawn(|| work(pool)))));
        Ok(tally.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn attempt(&self, run: &Run, data: &Arc<Dataset>, display: &Display) -> Result<Record, RunError> {
        let watcher = display.watch(run);
        // Another process that shares the folder may have got here first.
        if let (false, State::Finished(record)) = (self.args.force, self.store.state(&run.id)) {
            return Ok(*record);
        }
        // Running out of memory would end the whole process, not just this run.
        if cost::working_bytes(run) > self.memory.total {
            return Err(RunError::Failed(format!(
                "it needs about {:.1} GB of memory, and there is {:.1} GB; lower model.width or train.batch_size",
                cost::working_bytes(run) / 1e9,
                self.memory.total / 1e9
            )));
        }
        let control = Control {
            threads: self.threads,
            force: self.args.force,
            checkpoint_every: self.args.how.checkpoint_seconds,
            stop: self.stop,
            progress: &|event| watcher.hear(event),
        };
        failing_on_panic(|| self.engine.run(run, data, self.store, &control))
    }

    fn settle(&self, run: &Run, outcome: Result<Record, RunError>, planned: usize, tally: &mut Tally) {
        let position = tally.finished + tally.failed + 1;
        let name = format!("[{position}/{planned}] {} {}", run.id, self.results.label(run));
        let name = name.trim_end();
        match outcome {
            Ok(record) => {
                tally.finished += 1;
                if let Err(failure) = self.announce(&record, format!("{name}: {}", summary::in_brief(&record))) {
                    tally.output_failure = Some(failure);
                }
            }
            Err(RunError::Interrupted) => {}
            Err(error) => {
                tally.failed += 1;
                tally.had_bad_input |= error.is_bad_input();
                note(&format!("{name}: FAILED: {error}"));
                if let Err(unsaved) = self.store.fail(run, &error.to_string()) {
                    note(&format!("warning: the failure was not recorded: {unsaved}"));
                }
                self.stop.fetch_or(self.args.fail_fast, Ordering::SeqCst);
            }
        }
    }

    fn announce(&self, record: &Record, line: String) -> Outcome {
        if self.args.json {
            note(&line);
            print_json(record)
        } else if self.is_lone() && self.args.shard.is_none() {
            // Its whole summary follows.
            Ok(())
        } else {
            print_lines([line])
        }
    }

    fn is_lone(&self) -> bool {
        self.results.entries().len() == 1
    }
}

fn failing_on_panic<T>(work: impl FnOnce() -> Result<T, RunError>) -> Result<T, RunError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(RunError::Failed(format!("internal error, which is a bug in nonvac: {}", message.unwrap_or("a panic"))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_any_thread_of_a_run_is_that_runs_failure() {
        let outcome = failing_on_panic(|| Ok(rayon::join(|| (), || panic!("shape {}", 7))));
        assert!(matches!(outcome, Err(RunError::Failed(reason)) if reason.ends_with("shape 7")));
    }
}
