//! What runs will take in time and memory, and so which to do and how many at once. Nothing here trains a net.
//!
//! | type | what it says |
//! | --- | --- |
//! | [`RunCost`] | A run's seconds and bytes, estimated from its settings and the size of its data. |
//! | [`Memory`] | What this process may still take, and how many runs fit in it. |
//! | [`Shard`] | One of several parts of a plan that cost about the same, for machines that do not talk to each other. |
//! | [`Workload`] | The runs that one call has to do under its [`Options`], and the *jobs*: how many go side by side. |
//! | [`Estimate`] | How much is done of a run that is under way. |

#![deny(missing_docs)]

mod cost;
mod estimate;
mod memory;
mod shard;
mod workload;

pub use cost::RunCost;
pub use estimate::Estimate;
pub use memory::{Memory, TooLarge, jobs_that_fit_a_gpu};
pub use shard::{BadShard, Shard, assign_shards};
pub use workload::{Options, Workload};

#[cfg(test)]
fn mnist_plan(overrides: &[&str]) -> nonvac_experiment::Plan {
    let overrides: Vec<String> = overrides.iter().map(|&text| text.to_owned()).collect();
    let experiment = nonvac_experiment::Experiment::read(None, &overrides, &nonvac_bounds::ActivationFacts::PAPER);
    experiment.unwrap().plan(|_| Ok(nonvac_core::Named::Mnist.facts())).unwrap()
}
