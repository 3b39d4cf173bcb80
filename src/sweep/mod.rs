//! An experiment in a folder of runs: what is finished, carrying out the rest, and passing it to Slurm.

mod added_bound;
mod added_measure;
mod showing;
mod workers;

use std::path::Path;
use std::sync::atomic::AtomicBool;

pub use nonvac_experiment::{
    AlongSetting, Entry, Experiment, Exported, Figure, Granulated, Names, Plan, Quantity, Ranking, Results, Scale,
    State, Store, Tau, UnusedData,
};
use nonvac_experiment::{Registry, export};
use nonvac_pipeline::Extensions;
use nonvac_report::caveats::other_data;
pub use nonvac_report::{Cell, Spread, Table, TableSpec};
pub use nonvac_resources::{BadShard, Memory, Options, RunCost, Shard, Workload};
pub use nonvac_slurm as slurm;
use nonvac_slurm::{Request, Submission, Tasks};

use self::showing::results_to_show;
pub use self::workers::Tally;
use self::workers::{Assignment, Workers};
use crate::datasets::Datasets;
use crate::error::{Error, Result, StoreError};
use crate::monitor::{Event, Monitor};
use crate::run::Runner;
use crate::settings::Settings;

/// An experiment, and what has been computed for it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Sweep {
    /// The checked settings.
    pub experiment: Experiment,
    /// Their runs.
    pub plan: Plan,
    /// The folder of runs.
    pub store: Store,
    /// What has become of each run.
    pub results: Results,
    datasets: Datasets,
}

fn results_of_the_data(
    experiment: &Experiment,
    datasets: &mut Datasets,
    store: &Store,
    monitor: &Monitor,
) -> Result<(Plan, Results)> {
    let plan = datasets.plan(experiment, monitor)?;
    let results = Results::gather(experiment, &plan, store).map_err(Error::Unusable)?;
    Ok((plan, results))
}

impl Sweep {
    /// Plans the runs of `settings`, and reads what the folder `out` has of them. It writes nothing.
    pub fn open(settings: &Settings, out: impl AsRef<Path>, monitor: &Monitor) -> Result<Self> {
        Self::open_knowing(&Extensions::default().registry()?, settings, out.as_ref(), monitor)
    }

    /// The same, for settings that name one of the runner's own models, bounds or activations.
    pub fn open_for(runner: &Runner, settings: &Settings, out: impl AsRef<Path>, monitor: &Monitor) -> Result<Self> {
        Self::open_knowing(&runner.extensions.registry()?, settings, out.as_ref(), monitor)
    }

    /// Like [`Sweep::open`], for showing results. With every setting at its default, it takes the runs in `out` that
    /// no experiment file describes, such as those of `fit` and `certify`, if there are any. The settings may name
    /// any outside model or bound that has a stored run, and then mean its highest version there.
    ///
    /// It needs no data that the experiment's results file has runs on: see [`Results::unused_data`]. Whatever is then
    /// run, submitted or exported is planned anew, from the data itself.
    pub fn open_to_show(settings: &Settings, out: impl AsRef<Path>, monitor: &Monitor) -> Result<Self> {
        Self::show_knowing(Extensions::default().registry()?, settings, out.as_ref(), monitor)
    }

    pub(crate) fn show_knowing(
        mut known: Registry,
        settings: &Settings,
        out: &Path,
        monitor: &Monitor,
    ) -> Result<Self> {
        // Reading every record is slow, so it waits until some name is unknown.
        if settings.experiment(&known).is_err() {
            known.add_stored(&Store::open(out), settings.file());
        }
        let sweep = Self::open_with(&known, settings, out, settings.data_in_memory().is_none(), monitor)?;
        sweep.announce_unused_data(monitor);
        if !settings.is_default() {
            return Ok(sweep);
        }
        let finished: Vec<_> = sweep.results.finished().map(|(run, _)| run.clone()).collect();
        let Some((plan, results)) = Results::of_standalone_runs(&sweep.store, &finished) else { return Ok(sweep) };
        results.damaged().for_each(|problem| monitor.tell(Event::Warning(problem)));
        Ok(Self { plan, results, ..sweep })
    }

    pub(crate) fn open_knowing(known: &Registry, settings: &Settings, out: &Path, monitor: &Monitor) -> Result<Self> {
        Self::open_with(known, settings, out, false, monitor)
    }

    fn open_with(
        known: &Registry,
        settings: &Settings,
        out: &Path,
        may_lack_data: bool,
        monitor: &Monitor,
    ) -> Result<Self> {
        let is_empty = |file: &&Path| file.metadata().is_ok_and(|file| file.is_file() && file.len() == 0);
        if let Some(file) = settings.file().filter(is_empty) {
            monitor.tell(Event::Warning(&format!("{} is empty, so every setting has its default", file.display())));
        }
        let experiment = settings.experiment(known)?;
        let mut datasets = Datasets::new(settings);
        if out.exists() && !out.is_dir() {
            return Err(Error::NotAFolder(out.to_owned()));
        }
        let store = Store::open(out);
        let find = if may_lack_data { results_to_show } else { results_of_the_data };
        let (plan, results) = find(&experiment, &mut datasets, &store, monitor)?;
        results.damaged().for_each(|problem| monitor.tell(Event::Warning(problem)));
        Ok(Self { experiment, plan, store, results, datasets })
    }

    fn announce_unused_data(&self, monitor: &Monitor) {
        for unused in &self.results.unused_data {
            if let UnusedData::Absent(path) = unused {
                let note = format!("{} is not here, so its runs are found through the results file.", path.display());
                monitor.tell(Event::Note(&note));
            }
        }
        for warning in other_data(&self.results) {
            monitor.tell(Event::Warning(&warning));
        }
    }

    /// A plan that the results file stood in for has the ids of other rows, so no work may be done or skipped by it.
    fn plan_from_the_data(&mut self, monitor: &Monitor) -> Result<()> {
        if !self.results.unused_data.is_empty() {
            (self.plan, self.results) =
                results_of_the_data(&self.experiment, &mut self.datasets, &self.store, monitor)?;
        }
        Ok(())
    }

    /// What each run of the plan takes.
    pub fn costs(&self) -> Vec<RunCost> {
        self.plan.runs().iter().map(|run| self.datasets.cost(run)).collect()
    }

    /// Hashes the weights of every finished run. On opening a plan of over 100 runs, only their sizes are checked.
    pub fn check_weights(&mut self, monitor: &Monitor) {
        self.check_weights_of(|_| true, monitor);
    }

    fn check_weights_of(&mut self, is_wanted: impl Fn(usize) -> bool + Sync, monitor: &Monitor) {
        let problems = self.results.scrutinise(&self.store, is_wanted);
        problems.iter().for_each(|problem| monitor.tell(Event::Warning(problem)));
    }

    /// What [`Sweep::run`] would do.
    pub fn workload(&mut self, runner: &Runner, options: &Options, monitor: &Monitor) -> Workload {
        let runner = &*runner.suited_to(self.plan.runs());
        self.plan.runs().iter().for_each(|run| self.datasets.announce(run, monitor));
        let costs = self.costs();
        let in_shard = options.in_shard(self.results.entries(), &costs);
        self.check_weights_of(|run| in_shard[run] && !options.force, monitor);
        let jobs = options.jobs.unwrap_or(runner.usual_jobs()).clamp(1, costs.len());
        // Each job has a thread that waits for its pool, and training starts threads of its own.
        let memory = Memory::here(2 * jobs * runner.threads_each(jobs));
        Workload::new(self.results.entries(), &costs, options, runner.usual_jobs(), memory)
    }

    /// Does the runs that are not finished, going on from their checkpoints. A run that fails is recorded and counted,
    /// and the rest go on. Afterwards `results` says what became of each.
    pub fn run(&mut self, runner: &Runner, options: &Options, monitor: &Monitor) -> Result<Tally> {
        self.plan_from_the_data(monitor)?;
        let runner = &*runner.suited_to(self.plan.runs());
        let Workload { to_do, settled, wanted_jobs, .. } = self.workload(runner, options, monitor);
        let (runs, entries) = (self.plan.runs(), self.results.entries());
        let mut earlier = Vec::new();
        for Entry { run, state, .. } in settled.iter().map(|&run| &entries[run]) {
            if let State::Finished(record) = state {
                self.datasets.check_reuse(run, record, monitor)?;
                earlier.push(&**record);
            }
        }
        if !earlier.is_empty() {
            monitor.tell(Event::Skipped(&earlier));
        }
        let withheld = earlier.iter().filter(|record| !record.withheld.is_empty()).count();
        let tally =
            Tally { skipped: earlier.len(), damaged: settled.len() - earlier.len(), withheld, ..Tally::default() };
        if to_do.is_empty() {
            return Ok(tally);
        }

        let store = Store::create(self.store.dir()).map_err(Error::Unusable)?;
        let engine = runner.announced_engine(monitor)?;
        let data = self.datasets.of_runs(to_do.iter().map(|&run| &runs[run]), monitor)?;
        let assignment = |(&position, data): (&usize, _)| {
            let run = &runs[position];
            Assignment { position, run, data, cost: self.datasets.cost(run), label: self.results.label(run) }
        };
        let assignments: Vec<Assignment> = to_do.iter().zip(data).map(assignment).collect();
        let own_stop = AtomicBool::new(false);
        let stop = monitor.stop().unwrap_or(&own_stop);
        let workers = Workers { runner, engine: &engine, store: &store, options, monitor, stop };
        let outcomes = workers.carry_out(&assignments, wanted_jobs)?;
        let tally = tally.counting(&outcomes);
        let stopped_itself =
            outcomes.iter().any(|outcome| outcome.as_ref().is_err_and(|it| workers::stops_sweep(it, options)));
        for (assignment, outcome) in assignments.iter().zip(outcomes) {
            self.results.settle(assignment.position, workers::state_of(outcome));
        }
        let was_stopped_from_outside = tally.left > 0 && !stopped_itself;
        if was_stopped_from_outside { Err(Error::Interrupted) } else { Ok(tally) }
    }

    /// Merges the finished runs into the experiment's results file.
    pub fn export(&mut self, monitor: &Monitor) -> Result<Exported> {
        self.plan_from_the_data(monitor)?;
        self.check_weights(monitor);
        let path = self.experiment.results().ok_or(Error::NoResultsFile)?;
        export(&self.results, path).map_err(|error| match error {
            StoreError::NotResults { .. } => Error::Unusable(error),
            _ => Error::Write(error),
        })
    }

    /// Checks the data, and writes Slurm scripts for the runs that are left. `None` if there are none.
    pub fn write_scripts(
        &mut self,
        request: &Request,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Option<Submission>> {
        self.plan_from_the_data(monitor)?;
        let tasks = Tasks::new(&self.results, &self.costs(), options, request.tasks);
        if tasks.runs.is_empty() {
            return Ok(None);
        }
        // Compute nodes often have no network, and bad data should not wait in a queue to be found.
        self.datasets.of_runs(tasks.runs.iter().map(|&run| &self.plan.runs()[run]), monitor)?;
        let store = Store::create(self.store.dir()).map_err(Error::Unusable)?;
        Ok(Some(Submission::write(&self.experiment, self.plan.compared(), &store, tasks, request)?))
    }
}
