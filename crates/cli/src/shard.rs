//! Splitting a plan among machines that do not talk to each other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::str::FromStr;

use nonvac_experiment::Run;

use crate::cost;

/// One of `count` parts of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match parsed {
            Some((index, count)) if index < count => Ok(Self { index, count }),
            _ => Err("write I/N with I from 0 to N-1: the shards of four are 0/4, 1/4, 2/4 and 3/4"),
        }
    }
}

/// The shard of each run: the dearest first, each to the lightest shard. What is finished plays no part.
pub(crate) fn assign(runs: &[Run], count: usize) -> Vec<usize> {
    let microseconds: Vec<u128> = runs.iter().map(|run| (cost::seconds(run) * 1e6) as u128).collect();
    let mut order: Vec<usize> = (0..runs.len()).collect();
    order.sort_by_key(|&run| (Reverse(microseconds[run]), &runs[run].id));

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
    use crate::selection::tests::mnist_plan;

    #[test]
    fn shards_cost_about_the_same() {
        let plan = mnist_plan(&[
            "model.width=[50, 200, 1600]",
            "train.learning_rate=[0.1, 0.01]",
            "train.seed=[0, 1, 2, 3, 4]",
        ]);
        let mut loads = [0.0; 3];
        plan.runs().iter().zip(assign(plan.runs(), 3)).for_each(|(run, shard)| loads[shard] += cost::seconds(run));
        let mean = loads.iter().sum::<f64>() / 3.0;
        assert!(loads.iter().all(|load| (load / mean - 1.0).abs() < 0.02), "{loads:?}");
    }

    #[test]
    fn the_order_of_a_list_moves_no_run() {
        let by_id = |seeds: &str| -> BTreeMap<String, usize> {
            let plan = mnist_plan(&["model.width=[50, 400]", seeds]);
            plan.runs().iter().map(|run| run.id.clone()).zip(assign(plan.runs(), 4)).collect()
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
