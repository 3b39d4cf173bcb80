//! Which runs of a plan are left, in what order, and how many go side by side.

use std::time::Duration;

use nonvac_experiment::{Entry, State};

use crate::cost::RunCost;
use crate::memory::Memory;
use crate::shard::{Shard, assign_shards};

/// How a sweep is carried out. None of it changes a result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Runs side by side, if memory allows. By default there is one for each core.
    pub jobs: Option<usize>,
    /// Does only this part of the plan.
    pub shard: Option<Shard>,
    /// Computes every run again, and replaces its record.
    pub force: bool,
    /// Stops at the first run that fails.
    pub fail_fast: bool,
    /// Also skips runs that are only in the experiment's results file.
    pub skip_exported: bool,
    /// Starts with the runs that are expected to be quickest.
    pub cheapest_first: bool,
    /// The time between checkpoints.
    pub checkpoint_every: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            jobs: None,
            shard: None,
            force: false,
            fail_fast: false,
            skip_exported: false,
            cheapest_first: false,
            checkpoint_every: Duration::from_secs(30),
        }
    }
}

impl Options {
    /// Whether a run is left to compute. A damaged folder is left alone, unless it is forced.
    pub fn is_to_do(&self, entry: &Entry) -> bool {
        match entry.state {
            State::ToDo | State::Failed(_) => true,
            State::Damaged(_) => entry.exported_only || self.force,
            State::Finished(_) if entry.exported_only => !self.skip_exported,
            State::Finished(_) => self.force,
        }
    }

    /// For each entry, whether it is in the shard. `costs` has one for each.
    pub fn in_shard(&self, entries: &[Entry], costs: &[RunCost]) -> Vec<bool> {
        let Some(shard) = self.shard else { return vec![true; entries.len()] };
        let ids = entries.iter().map(|entry| entry.run.id.as_str());
        assign_shards(ids, costs, shard.count()).into_iter().map(|index| index == shard.index()).collect()
    }
}

/// The work of one call. Runs are named by their positions in the plan.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Workload {
    /// The runs to compute, in the order in which they start.
    pub to_do: Vec<usize>,
    /// The shard's other runs, which are finished or damaged.
    pub settled: Vec<usize>,
    /// The runs that would go side by side if memory were no object.
    pub wanted_jobs: usize,
    /// Those that do.
    pub jobs: usize,
    /// The memory that they share.
    pub memory: Memory,
    /// About how long the runs take on one core, in seconds.
    pub core_seconds: f64,
    /// About how long they take side by side.
    pub seconds: f64,
}

impl Workload {
    /// `usual_jobs` stands where the options name no number.
    pub fn new(entries: &[Entry], costs: &[RunCost], options: &Options, usual_jobs: usize, memory: Memory) -> Self {
        let in_shard = options.in_shard(entries, costs);
        let (mut to_do, settled): (Vec<usize>, Vec<usize>) =
            (0..entries.len()).filter(|&run| in_shard[run]).partition(|&run| options.is_to_do(&entries[run]));
        if options.cheapest_first {
            to_do.sort_by(|&a, &b| costs[a].seconds.total_cmp(&costs[b].seconds));
        }
        let wanted_jobs = options.jobs.unwrap_or(usual_jobs).min(to_do.len()).max(1);
        let jobs = memory.jobs_that_fit(to_do.iter().map(|&run| &costs[run]), wanted_jobs);
        let each = || to_do.iter().map(|&run| costs[run].seconds);
        let core_seconds: f64 = each().sum();
        let seconds = each().fold(core_seconds / jobs as f64, f64::max);
        Self { to_do, settled, wanted_jobs, jobs, memory, core_seconds, seconds }
    }
}
