//! Splitting a plan among machines that do not talk to each other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::str::FromStr;

use crate::cost::RunCost;

/// One of several parts of a plan, which cost about the same. It is written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

/// An index that is not below the count, or text that is not `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("write I/N with I from 0 to N-1: the shards of four are 0/4, 1/4, 2/4 and 3/4")]
#[non_exhaustive]
pub struct BadShard;

impl Shard {
    /// Part `index` of `count`, counted from 0.
    pub fn new(index: usize, count: usize) -> Result<Self, BadShard> {
        if index < count { Ok(Self { index, count }) } else { Err(BadShard) }
    }

    pub(crate) fn index(self) -> usize {
        self.index
    }

    pub(crate) fn count(self) -> usize {
        self.count
    }
}

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Self, BadShard> {
        let parsed = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        parsed.map_or(Err(BadShard), |(index, count)| Self::new(index, count))
    }
}

/// The shard of each run: the dearest first, each to the lightest shard. What is finished plays no part.
pub fn assign_shards<'a>(ids: impl Iterator<Item = &'a str>, costs: &[RunCost], count: usize) -> Vec<usize> {
    let runs: Vec<&str> = ids.collect();
    let microseconds: Vec<u128> = costs.iter().map(|cost| (cost.seconds * 1e6) as u128).collect();
    let mut order: Vec<usize> = (0..runs.len()).collect();
    order.sort_by_key(|&run| (Reverse(microseconds[run]), runs[run]));

    let mut loads: BinaryHeap<_> = (0..count.min(runs.len())).map(|shard| Reverse((0_u128, shard))).collect();
    let mut shards = vec![0; runs.len()];
    for run in order {
        if let Some(mut lightest) = loads.peek_mut() {
            let Reverse((load, shard)) = &mut *lightest;
            *load = load.saturating_add(microseconds[run]);
            shards[run] = *shard;
        }
    }
    shards
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::mnist_plan;

    /// The id, the seconds and the shard of each run.
    fn shards(overrides: &[&str], count: usize) -> Vec<(String, f64, usize)> {
        let plan = mnist_plan(overrides);
        let costs: Vec<RunCost> = plan.runs().iter().map(|run| RunCost::of(run, None)).collect();
        let assigned = assign_shards(plan.runs().iter().map(|run| run.id.as_str()), &costs, count);
        let runs = plan.runs().iter().zip(costs).zip(assigned);
        runs.map(|((run, cost), shard)| (run.id.clone(), cost.seconds, shard)).collect()
    }

    #[test]
    fn shards_cost_about_the_same() {
        let grid = ["model.width=[50, 200, 1600]", "train.learning_rate=[0.1, 0.01]", "train.seed=[0, 1, 2, 3, 4]"];
        let mut loads = [0.0; 3];
        shards(&grid, 3).into_iter().for_each(|(_, seconds, shard)| loads[shard] += seconds);
        let mean = loads.iter().sum::<f64>() / 3.0;
        assert!(loads.iter().all(|load| (load / mean - 1.0).abs() < 0.02), "{loads:?}");
    }

    #[test]
    fn the_order_of_a_list_moves_no_run() {
        let by_id = |seeds: &str| -> BTreeMap<String, usize> {
            shards(&["model.width=[50, 400]", seeds], 4).into_iter().map(|(id, _, shard)| (id, shard)).collect()
        };
        assert_eq!(by_id("train.seed=[0, 1, 2]"), by_id("train.seed=[2, 0, 1]"));
    }

    #[test]
    fn an_index_must_be_below_the_count() {
        assert_eq!("3/4".parse(), Ok(Shard { index: 3, count: 4 }));
        for text in ["4/4", "0/0", "-1/4", "2", "a/b", ""] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
