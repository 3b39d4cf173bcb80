//! How much memory there is, and how many runs fit in it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use nonvac_data::Preparation;
use nonvac_experiment::Run;
use sysinfo::System;

use crate::cost;

/// The rest is left for the data sets, and for the error of the estimates.
const USABLE_SHARE: f64 = 0.8;

/// Bytes of memory, within the limits of a container or a Slurm job.
pub(crate) struct Memory {
    pub total: f64,
    pub free: f64,
}

impl Memory {
    pub fn here() -> Self {
        let mut system = System::new();
        system.refresh_memory();
        let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let limit = cgroup_limit(&membership, Path::new("/sys/fs/cgroup")).unwrap_or(u64::MAX);
        // A system that cannot tell says 0.
        let within_limit = |bytes: u64| if bytes == 0 { limit } else { bytes.min(limit) } as f64;
        Self { total: within_limit(system.total_memory()), free: within_limit(system.available_memory()) }
    }

    /// How many of `runs`, up to `wanted`, can go side by side even if the largest meet. At least one.
    pub fn jobs_that_fit(&self, runs: &[&Run], wanted: usize) -> usize {
        let packed: HashMap<_, _> = runs.iter().map(|run| (packing(run), cost::packed_bytes(run))).collect();
        let packed = largest_first(packed.into_values());
        let working = largest_first(runs.iter().map(|run| cost::working_bytes(run)));
        let bytes = |jobs: usize| working.iter().take(jobs).chain(packed.iter().take(jobs)).sum::<f64>();
        (2..=wanted).take_while(|&jobs| bytes(jobs) <= self.free * USABLE_SHARE).last().unwrap_or(1)
    }
}

/// Equal for runs that share their packed batches.
fn packing(run: &Run) -> String {
    let all = run.config.preparation();
    let inputs = Preparation {
        binary: false,
        relabel: 0.0,
        seed: if all.shuffle { all.seed } else { 0 },
        prefix: if all.standardise { all.prefix } else { 0.0 },
        ..all
    };
    format!("{} {} {inputs:?}", run.facts.hash, run.config.train.batch_size)
}

fn largest_first(sizes: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sizes: Vec<f64> = sizes.collect();
    sizes.sort_by(|a, b| b.total_cmp(a));
    sizes
}

/// The tightest limit on this process's groups and their ancestors. sysinfo reads only the root, which misses Slurm's.
fn cgroup_limit(membership: &str, root: &Path) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| fs::read_to_string(mount.join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(read).min()
    };
    membership.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::selection::tests::mnist_plan;

    #[test]
    fn the_tightest_limit_of_any_ancestor_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("job/step/memory.max", "max\n"),
            ("job/memory.max", "3000\n"),
            ("memory.max", "9000\n"),
            ("memory/old/memory.limit_in_bytes", "500\n"),
        ] {
            nonvac_experiment::write_atomically(&root.path().join(file), limit.as_bytes()).unwrap();
        }
        assert_eq!(cgroup_limit("0::/job/step\n", root.path()), Some(3000));
        assert_eq!(cgroup_limit("0::/\n", root.path()), Some(9000));
        assert_eq!(cgroup_limit("5:cpu:/job\n4:memory:/old\n", root.path()), Some(500));
        assert_eq!(cgroup_limit("5:cpu:/job\n", root.path()), None);
    }

    #[test]
    fn runs_that_share_their_batches_pay_for_them_once() {
        // MNIST packs into 423 MB, and a run of width 100 needs about 32 MB more.
        let jobs = |order: &str, free: f64| {
            let plan = mnist_plan(&["train.seed=[0, 1, 2, 3]", order]);
            Memory { total: free, free }.jobs_that_fit(&plan.runs().iter().collect::<Vec<_>>(), 4)
        };
        assert_eq!(jobs("data.order=file", 1.3e9), 4);
        assert_eq!(jobs("data.order=shuffled", 1.3e9), 2);
        assert_eq!(jobs("data.order=shuffled", 1e6), 1);
    }
}
