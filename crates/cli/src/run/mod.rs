//! `nonvac run`

mod dry;
mod estimate;
mod progress;
mod signals;
mod sweep;

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::ValueEnum;
use nonvac_experiment::wording::count;
use nonvac_experiment::{Entry, Record, Results, Run, State, Store, Table};
use nonvac_pipeline::{Engine, Kernels};

use self::signals::Signals;
use self::sweep::{Sweep, Tally};
use crate::backend::Backend;
use crate::failure::{Failure, Outcome};
use crate::memory::Memory;
use crate::selection::{Datasets, Selected, Selection};
use crate::shard::{self, Shard};
use crate::terminal::{note, print, print_json, print_lines};
use crate::{cost, summary};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    how: How,
    /// Do only part I of N, counted from 0. The parts cost about the same
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// List what is done and what is to do, with a time estimate, and stop
    #[arg(long)]
    dry_run: bool,
    /// Compute every run again, and replace its record
    #[arg(long)]
    force: bool,
    /// Print each run's record as one line, and everything else on standard error
    #[arg(long)]
    json: bool,
    /// Stop at the first run that fails
    #[arg(long)]
    fail_fast: bool,
}

/// How runs are carried out, here or in a Slurm task.
#[derive(clap::Args)]
pub(crate) struct How {
    /// Where to compute [default: the one that this build was made for]
    #[arg(long, value_enum, value_name = "NAME")]
    pub backend: Option<Backend>,
    /// Runs side by side, if memory allows [default: one for each core, or 1 with --threads or wgpu]
    #[arg(long, short, value_name = "N", value_parser = parallelism)]
    jobs: Option<usize>,
    /// Threads for each run [default: the cores, shared among the jobs]
    #[arg(long, value_name = "N", value_parser = parallelism)]
    threads: Option<usize>,
    /// Time between checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    checkpoint_seconds: Duration,
    /// Which code does the arithmetic
    #[arg(long, value_enum, default_value_t = KernelChoice::Tuned)]
    kernels: KernelChoice,
    /// Also skip runs that are only in the experiment's results file
    #[arg(long)]
    skip_exported: bool,
    /// Start with the runs that are expected to be quickest
    #[arg(long)]
    cheapest_first: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum KernelChoice {
    /// Fused kernels
    Tuned,
    /// Burn's tensor operations and autodiff only
    Plain,
}

fn parallelism(text: &str) -> Result<usize, &'static str> {
    let number = text.parse().ok().map(NonZeroUsize::get);
    number.filter(|&number| number <= 4096).ok_or("give a whole number from 1 to 4096")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("give a number, 0 or more")
}

impl How {
    /// Whether a run is left to compute. A damaged record is not: it is left alone.
    pub fn is_to_do(&self, entry: &Entry) -> bool {
        matches!(entry.state, State::ToDo | State::Failed(_)) || (entry.exported_only && !self.skip_exported)
    }

    /// The arguments that give these choices.
    pub fn to_arguments(&self) -> Vec<String> {
        let arguments = [
            self.backend.map(|backend| format!("--backend={}", backend.name())),
            self.jobs.map(|jobs| format!("--jobs={jobs}")),
            self.threads.map(|threads| format!("--threads={threads}")),
            Some(format!("--checkpoint-seconds={}", self.checkpoint_seconds.as_secs_f64())),
            (self.kernels == KernelChoice::Plain).then(|| "--kernels=plain".to_owned()),
            self.skip_exported.then(|| "--skip-exported".to_owned()),
            self.cheapest_first.then(|| "--cheapest-first".to_owned()),
        ];
        arguments.into_iter().flatten().collect()
    }

    /// The runs side by side, and the threads of each.
    fn jobs_and_threads(&self, runs: &[&Run], backend: Backend, memory: &Memory) -> (usize, usize) {
        let cores = rayon::current_num_threads();
        let usual = if self.threads.is_some() || backend == Backend::Wgpu { 1 } else { cores };
        let wanted = self.jobs.unwrap_or(usual).min(runs.len());
        let jobs = memory.jobs_that_fit(runs, wanted);
        if jobs < wanted {
            note(&format!(
                "{:.1} GB of free memory holds {} at a time, not {wanted}.",
                memory.free / 1e9,
                count(jobs, "run")
            ));
        }
        (jobs, self.threads.unwrap_or((cores / jobs).max(1)))
    }
}

impl Args {
    pub fn execute(self) -> Outcome {
        let signals = Signals::catch()?;
        let backend = Backend::choose(self.how.backend)?;
        let mut datasets = Datasets::announcing();
        let selected = self.selection.read_with(&mut datasets)?;
        let entries = self.in_shard(&selected);
        let (to_do, settled): (Vec<&Entry>, Vec<&Entry>) = entries.iter().partition(|entry| self.is_to_do(entry));
        let mut runs: Vec<&Run> = to_do.iter().map(|entry| &entry.run).collect();
        if self.how.cheapest_first {
            runs.sort_by(|a, b| cost::seconds(a).total_cmp(&cost::seconds(b)));
        }
        let memory = Memory::here();
        let (jobs, threads) = self.how.jobs_and_threads(&runs, backend, &memory);
        if self.dry_run {
            return dry::list(&self, &entries, &selected.results, jobs);
        }

        let earlier: Vec<&Record> = settled.iter().filter_map(|entry| entry.record()).collect();
        let damaged = settled.len() - earlier.len();
        let prepared = if runs.is_empty() {
            None
        } else {
            let store = Store::create(selected.store.dir()).map_err(Failure::bad_input)?;
            let kernels = if self.how.kernels == KernelChoice::Tuned { Kernels::Tuned } else { Kernels::Plain };
            Some((store, Engine::new(backend.device()?, backend.name(), kernels), datasets.for_runs(&runs)?))
        };
        if !earlier.is_empty() {
            note(&format!("{} finished earlier; --force computes again.", count(earlier.len(), "run")));
        }
        for (run, record) in settled.iter().filter_map(|entry| Some((&entry.run, entry.record()?))) {
            datasets.warn_of_other_names(run, record);
        }
        if self.json {
            earlier.iter().try_for_each(print_json)?;
        }

        let mut tally = Tally::default();
        if let Some((store, engine, data)) = &prepared {
            signals.save_before_exit();
            let (results, stop) = (&selected.results, signals.stop());
            tally = Sweep { args: &self, engine, store, results, memory, threads, stop }.run(&runs, data, jobs)?;
        }
        if signals.interrupted() && tally.finished < runs.len() {
            return Err(Failure::Interrupted);
        }
        if !self.json && self.shard.is_none() {
            show(&selected)?;
        }
        tally.verdict(runs.len(), damaged)
    }

    fn is_to_do(&self, entry: &Entry) -> bool {
        self.how.is_to_do(entry) || (self.force && !entry.exported_only)
    }

    fn in_shard<'a>(&self, selected: &'a Selected) -> Vec<&'a Entry> {
        let entries = selected.results.entries().iter();
        let Some(Shard { index, count }) = self.shard else { return entries.collect() };
        let shards = shard::assign(selected.plan.runs(), count);
        entries.zip(shards).filter(|&(_, shard)| shard == index).map(|(entry, _)| entry).collect()
    }
}

/// A lone run's summary or a sweep's table, from what is stored now.
fn show(Selected { experiment, plan, store, .. }: &Selected) -> Outcome {
    let results = Results::gather(experiment, plan, store)?;
    let Some((run, record)) = results.finished().next() else { return Ok(()) };
    let [entry] = results.entries() else { return print(&format!("\n{}", Table::means(&results).to_markdown())) };
    let place = match experiment.results().filter(|_| entry.exported_only) {
        Some(file) => format!("Read from {}", file.display()),
        None => format!("Saved in {}", store.run_dir(&run.id).display()),
    };
    // The same content may have been certified under another path.
    print_lines(summary::of_run(&Record { config: run.config.clone(), ..record.clone() }, &place))
}
