//! Which runs of a plan to do, how many at once, and where. Nothing here trains a net.

#![deny(missing_docs)]

mod cost;
mod estimate;
mod memory;
mod shard;
pub mod slurm;
mod workload;

pub use cost::RunCost;
pub use estimate::Estimate;
pub use memory::{Memory, TooLarge, jobs_that_fit_a_gpu};
pub use shard::{BadShard, Shard};
pub use workload::{Options, Workload};

#[cfg(test)]
fn mnist_plan(overrides: &[&str]) -> nonvac_experiment::Plan {
    let overrides: Vec<String> = overrides.iter().map(|&text| text.to_owned()).collect();
    let experiment = nonvac_experiment::Experiment::read(None, &overrides, &nonvac_bounds::ActivationFacts::PAPER);
    experiment.unwrap().plan(|_| Ok(nonvac_data::Named::Mnist.facts())).unwrap()
}
