//! `nonvac run`

use std::sync::{Mutex, PoisonError};

use nonvac_report::wording::count;

use super::arguments::{Execution, SummaryArgs};
use super::dry_run;
use super::failure::{Failure, Outcome};
use super::progress::Display;
use super::selection::Selection;
use super::signals::Signals;
use super::terminal::{note, print, print_json, print_lines};
use crate::error::Error;
use crate::monitor::{Event, Monitor};
use crate::run::Record;
use crate::summary::{self, Detail};
use crate::sweep::{Options, Shard, Sweep, Table};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    execution: Execution,
    /// Do only part I of N, counted from 0. The parts cost about the same
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// List what is done and what is to do, with a time estimate, and stop
    #[arg(long)]
    dry_run: bool,
    /// Compute every run again, and replace its record
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    summary: SummaryArgs,
    /// Print each run's record as one line, and everything else on standard error. With --dry-run, print its `id`,
    /// `state`, `estimated_seconds`, `estimated_bytes` and `config`
    #[arg(long)]
    json: bool,
    /// Stop at the first run that fails. Runs under way save a checkpoint
    #[arg(long)]
    fail_fast: bool,
}

/// What has been printed of the runs that have ended.
#[derive(Default)]
struct Printed {
    scheduled: usize,
    ended: usize,
    failure: Option<Failure>,
}

impl Args {
    pub fn execute(self) -> Outcome {
        let signals = Signals::catch()?;
        let (runner, options) = (self.execution.runner()?, self.options());
        let mut sweep = Display::default().watch(|monitor| self.selection.open(&monitor))?;
        if self.dry_run {
            let workload = Display::default().watch(|monitor| sweep.workload(&runner, &options, &monitor));
            return dry_run::list(&sweep, &workload, self.json);
        }

        let planned = sweep.plan.runs().len();
        let (display, printed) = (Display::of_runs(planned), Mutex::new(Printed::default()));
        let listener = |event: Event| {
            display.show(event);
            if let Event::Scheduled { .. } = event {
                signals.save_before_exit();
            }
            if !matches!(event, Event::Step(_)) {
                let mut printed = printed.lock().unwrap_or_else(PoisonError::into_inner);
                display.pause(|| self.announce(event, planned == 1, &mut printed));
            }
        };
        let tally = sweep.run(&runner, &options, &Monitor::new().on_event(&listener).stopped_by(signals.stop()))?;
        drop(display);

        if !self.json && self.shard.is_none() {
            show(&sweep, self.summary.detail())?;
        }
        match tally.problem() {
            None => printed.into_inner().unwrap_or_else(PoisonError::into_inner).failure.map_or(Ok(()), Err),
            Some(problem) if tally.refused > 0 && tally.finished == 0 => Err(Failure::BadInput(problem)),
            Some(problem) => Err(Failure::Failed(problem)),
        }
    }

    fn options(&self) -> Options {
        let mut options = self.execution.options();
        (options.shard, options.force, options.fail_fast) = (self.shard, self.force, self.fail_fast);
        options
    }

    fn announce(&self, event: Event, is_lone: bool, printed: &mut Printed) {
        let outcome = match event {
            Event::Skipped(records) => {
                note(&format!("{} finished earlier; --force computes again.", count(records.len(), "run")));
                records.iter().filter(|_| self.json).try_for_each(print_json)
            }
            Event::Scheduled { runs, .. } => return printed.scheduled = runs,
            Event::Ended { outcome: Err(Error::Interrupted), .. } => return,
            Event::Ended { run, label, outcome, .. } => {
                printed.ended += 1;
                let name = format!("[{}/{}] {} {label}", printed.ended, printed.scheduled, run.id);
                match outcome {
                    Ok(record) => self.print_finished(name.trim_end(), record, is_lone),
                    Err(error) => return note(&format!("{}: FAILED: {error}", name.trim_end())),
                }
            }
            _ => return,
        };
        printed.failure = printed.failure.take().or(outcome.err());
    }

    fn print_finished(&self, name: &str, record: &Record, is_lone: bool) -> Outcome {
        let line = format!("{name}: {}", summary::in_brief(record));
        if self.json {
            note(&line);
            print_json(record)
        } else if is_lone && self.shard.is_none() {
            // Its whole summary follows.
            Ok(())
        } else {
            print_lines([line])
        }
    }
}

/// A lone run's summary, or a sweep's table.
fn show(Sweep { experiment, store, results, .. }: &Sweep, detail: Detail) -> Outcome {
    let Some((run, record)) = results.finished().next() else { return Ok(()) };
    let [entry] = results.entries() else { return print(&format!("\n{}", Table::means(results).to_markdown())) };
    let place = match experiment.results().filter(|_| entry.exported_only) {
        Some(file) => format!("Read from {}", file.display()),
        None => format!("Saved in {}", store.run_dir(&run.id).display()),
    };
    // The same content may have been certified under another path.
    let summary = summary::in_detail(&Record { config: run.config.clone(), ..record.clone() }, &[], detail);
    print_lines(summary.into_iter().chain([String::new(), place]))
}
