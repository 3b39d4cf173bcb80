//! How much memory this process may still take, and how many runs fit in it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use nonvac_experiment::Run;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::cost::RunCost;

/// The rest is left for the error of the estimates.
const USABLE_SHARE: f64 = 0.8;
/// The address space of a thread: its stack, and the arena that glibc reserves for it.
const BYTES_PER_THREAD: u64 = 66 << 20;

/// Bytes of memory, within the limits of a shell, a container or a Slurm job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Memory {
    /// The most that could be had, if other programs gave way.
    most: f64,
    /// What can be had now.
    free: f64,
}

/// A run that would end the whole process by running out of memory.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error(
    "it needs about {:.1} GB of memory, and there is {:.1} GB; lower model.width, train.batch_size or \
     data.train_rows, or allow more memory{}",
    needed / 1e9,
    available / 1e9,
    if *fills_zeros { ". With data.standardise=false the rows would stay sparse, and take far less" } else { "" }
)]
#[non_exhaustive]
pub struct TooLarge {
    /// Bytes.
    pub needed: f64,
    /// Bytes.
    pub available: f64,
    fills_zeros: bool,
}

impl Memory {
    /// What is left for runs that will start `threads` threads.
    pub fn here(threads: usize) -> Self {
        let mut system = System::new();
        system.refresh_memory();
        let read = |name: &str| fs::read_to_string(Path::new("/proc/self").join(name)).unwrap_or_default();
        let in_cgroup = cgroup_room(&mut system);
        let in_rlimits = rlimit_room(&read("limits"), &read("status"), threads);
        Self::new(system.total_memory(), system.available_memory(), in_cgroup.into_iter().chain(in_rlimits).min())
    }

    /// A system that cannot tell says 0. Then half of its memory is taken to be free, or none if that is unknown too.
    fn new(total: u64, free: u64, room: Option<u64>) -> Self {
        let within_room = |bytes: u64| bytes.min(room.unwrap_or(u64::MAX)) as f64;
        Self {
            most: within_room(if total == 0 { u64::MAX } else { total }),
            free: within_room(if free == 0 { total / 2 } else { free }),
        }
    }

    /// The bytes that can be had now.
    pub fn free(&self) -> f64 {
        self.free
    }

    /// Refuses a run that cannot fit even alone.
    pub fn admit(&self, cost: &RunCost) -> Result<(), TooLarge> {
        let refusal = TooLarge { needed: cost.bytes(), available: self.most, fills_zeros: cost.fills_zeros };
        if cost.bytes() <= self.most { Ok(()) } else { Err(refusal) }
    }

    /// How many runs of this cost can go side by side, if each packs its own rows. At least one.
    pub fn copies_that_fit(&self, cost: &RunCost) -> usize {
        ((self.free * USABLE_SHARE / cost.bytes()) as usize).max(1)
    }

    /// How many runs of these costs, up to `wanted`, can go side by side even if the largest meet. At least one.
    pub fn jobs_that_fit<'a>(&self, costs: impl IntoIterator<Item = &'a RunCost>, wanted: usize) -> usize {
        let costs: Vec<&RunCost> = costs.into_iter().filter(|cost| self.admit(cost).is_ok()).collect();
        let packed: HashMap<_, _> = costs.iter().map(|cost| (&cost.packing, cost.packed_bytes)).collect();
        let packed = largest_first(packed.into_values());
        let working = largest_first(costs.iter().map(|cost| cost.working_bytes));
        let bytes = |jobs: usize| working.iter().take(jobs).chain(packed.iter().take(jobs)).sum::<f64>();
        (2..=wanted).take_while(|&jobs| bytes(jobs) <= self.free * USABLE_SHARE).last().unwrap_or(1)
    }
}

/// As [`Memory::jobs_that_fit`], for a GPU of so many bytes. No run is refused, since a full GPU ends no process.
pub fn jobs_that_fit_a_gpu<'a>(bytes: u64, runs: impl Iterator<Item = (&'a Run, &'a RunCost)>, wanted: usize) -> usize {
    let costs: Vec<RunCost> = runs.map(|(run, cost)| cost.on_gpu(run)).collect();
    Memory { most: f64::INFINITY, free: bytes as f64 }.jobs_that_fit(&costs, wanted)
}

fn largest_first(sizes: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sizes: Vec<f64> = sizes.collect();
    sizes.sort_by(|a, b| b.total_cmp(a));
    sizes
}

/// The number after `name` at the start of a line.
fn number_after(name: &str, text: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

/// What `ulimit -v` and `ulimit -d` leave, from the texts of Linux's `limits` and `status` files.
fn rlimit_room(limits: &str, status: &str, threads: usize) -> Option<u64> {
    let room = |limit: &str, used: &str, reserved: u64| {
        let used = number_after(used, status).unwrap_or(0) * 1024;
        let left = number_after(limit, limits)?.saturating_sub(used);
        // Where no arena fits, a thread shares another's.
        Some(left - reserved.min(left / 2))
    };
    let address_space = room("Max address space", "VmSize:", threads as u64 * BYTES_PER_THREAD);
    address_space.into_iter().chain(room("Max data size", "VmData:", 0)).min()
}

/// What the tightest limit of this process's cgroup and its ancestors leaves, not counting cached files.
fn cgroup_room(system: &mut System) -> Option<u64> {
    let own = sysinfo::get_current_pid().ok()?;
    let details = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, details);
    let limits = system.process(own)?.cgroup_limits()?;
    Some(limits.total_memory.saturating_sub(limits.rss))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mnist_plan;

    fn costs(overrides: &[&str]) -> Vec<RunCost> {
        // Standardised rows have no zeros to leave out.
        mnist_plan(&[overrides, &["data.standardise=true"]].concat())
            .runs()
            .iter()
            .map(|run| RunCost::of(run, None))
            .collect()
    }

    #[test]
    fn a_shells_limits_count_less_what_is_in_use() {
        let limits =
            |data, all| format!("Max data size  {data}  unlimited  bytes\nMax address space  {all}  unlimited");
        let status = "VmSize:\t  1000 kB\nVmData:\t  500 kB\n";
        assert_eq!(rlimit_room(&limits("unlimited", "unlimited"), status, 1), None);
        assert_eq!(rlimit_room(&limits("600000", "unlimited"), status, 1), Some(88_000));
        assert_eq!(rlimit_room(&limits("unlimited", "1001024000"), status, 2), Some(1_000_000_000 - (132 << 20)));
    }

    #[test]
    fn a_gpu_holds_a_dense_copy_of_the_rows_for_each_order() {
        let jobs = |bytes: u64, setting: &str| {
            let plan = mnist_plan(&["train.seed=[0, 1, 2, 3, 4, 5]", setting]);
            let costs: Vec<RunCost> = plan.runs().iter().map(|run| RunCost::of(run, None)).collect();
            jobs_that_fit_a_gpu(bytes, plan.runs().iter().zip(&costs), 6)
        };
        // The 70,000 rows take 220 MB, and reshuffling uploads 188 MB more. A fifth of the memory is left spare.
        assert_eq!(jobs(1_100_000_000, "data.order=file"), 6);
        assert_eq!(jobs(1_100_000_000, "data.order=shuffled"), 3);
        assert_eq!(jobs(1_100_000_000, "train.reshuffle=true"), 2);
        assert_eq!(jobs(1_000_000, "data.order=file"), 1);
    }

    #[test]
    fn no_free_bytes_is_not_unlimited() {
        let costs = costs(&["train.seed=[0, 1, 2, 3, 4, 5]", "data.order=shuffled"]);
        assert_eq!(Memory::new(3_000_000_000, 0, None).jobs_that_fit(&costs, 6), 2);
        let unknown = Memory::new(0, 0, None);
        assert_eq!((unknown.jobs_that_fit(&costs, 6), unknown.admit(&costs[0])), (1, Ok(())));
    }

    #[test]
    fn runs_that_share_their_batches_pay_for_them_once() {
        // MNIST packs into 459 MB, and a run of width 100 needs about 45 MB more.
        let jobs =
            |order, free| Memory::new(free, free, None).jobs_that_fit(&costs(&["train.seed=[0, 1, 2, 3]", order]), 4);
        assert_eq!(jobs("data.order=file", 1_400_000_000), 4);
        assert_eq!(jobs("data.order=shuffled", 1_400_000_000), 2);
        assert_eq!(jobs("data.order=shuffled", 600_000_000), 1);
    }

    #[test]
    fn a_run_that_is_refused_holds_no_other_back() {
        let costs = costs(&["model.width=[50, 100, 1000000]"]);
        let memory = Memory::new(2_000_000_000, 2_000_000_000, None);
        assert_eq!((memory.jobs_that_fit(&costs, 2), memory.admit(&costs[2]).is_err()), (2, true));
    }
}
