//! How alike two measured numbers rank the runs: Kendall's τ-b, over all runs or one setting at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use nonvac_core::draw_with_replacement;
use rayon::prelude::*;
use serde_json::Value;

use crate::quantity::Quantity;
use crate::results::Entry;

/// How often the seeds are drawn again for an interval.
const RESAMPLES: usize = 1000;
/// This many of them are dropped at each end, which leaves 95%.
const DROPPED: usize = 25;

/// A rank correlation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tau {
    /// 1 if the two numbers rank the runs alike, and −1 if in reverse.
    pub value: f64,
    /// Its 95% interval when the seeds are drawn again with replacement. With one seed there is none.
    pub interval: Option<(f64, f64)>,
}

/// Kendall's τ-b among runs that differ in one setting alone, after their seeds are averaged.
#[derive(Clone, Debug, PartialEq)]
pub struct Granulated {
    /// One for each swept setting.
    pub settings: Vec<AlongSetting>,
    /// The mean of their τ.
    pub mean: Option<Tau>,
    /// The lowest of their τ.
    pub worst: Option<Tau>,
}

/// How two numbers follow each other along one setting.
#[derive(Clone, Debug, PartialEq)]
pub struct AlongSetting {
    /// Its dotted key.
    pub key: String,
    /// The mean over the groups that have a τ.
    pub tau: Option<Tau>,
    /// The groups of planned runs that differ in it, and in nothing else but their seeds.
    pub groups: usize,
    /// Those of them in which either number never varies.
    pub left_out: usize,
}

/// Two measured numbers, over some runs.
pub struct Ranking<'a> {
    entries: &'a [&'a Entry],
    quantities: [Quantity; 2],
    /// One for each of `entries`, if that run has both numbers.
    pairs: Vec<Option<Pair>>,
    seeds: usize,
}

#[derive(Clone, Copy)]
struct Pair {
    values: [f64; 2],
    /// The place of the run's seed among all the seeds.
    seed: usize,
}

/// How many times each seed is taken.
type SeedCounts = [usize];
/// The places of the runs that differ only in their seeds.
type Point = Vec<usize>;

impl<'a> Ranking<'a> {
    /// It takes those of `entries` that have both `quantities`.
    pub fn new(entries: &'a [&'a Entry], quantities: [Quantity; 2]) -> Self {
        let values = |entry: &Entry| Some([quantities[0].of(entry.record()?)?, quantities[1].of(entry.record()?)?]);
        let with_both = entries.iter().filter(|entry| values(entry).is_some());
        let seeds = Vec::from_iter(with_both.map(|entry| entry.run.config.train.seed).collect::<BTreeSet<_>>());
        let pair = |entry: &&Entry| {
            Some(Pair { values: values(entry)?, seed: seeds.binary_search(&entry.run.config.train.seed).ok()? })
        };
        Self { entries, quantities, pairs: entries.iter().map(pair).collect(), seeds: seeds.len() }
    }

    /// τ over all the runs, whatever their settings and seeds. `None` if either number never varies.
    pub fn tau(&self) -> Option<Tau> {
        let of_seeds = |counts: &SeedCounts| {
            let mut taken = Vec::new();
            for pair in self.pairs.iter().flatten() {
                taken.extend(std::iter::repeat_n(pair.values, counts[pair.seed]));
            }
            vec![self.kendall(&taken)]
        };
        self.with_intervals(of_seeds)[0]
    }

    /// τ along each of `keys` that these runs vary. The keys must be all that tells the runs apart, but for the seed.
    pub fn granulated(&self, keys: &[&str]) -> Granulated {
        let mut swept = Vec::new();
        for &key in keys {
            let groups = self.groups_along(key, keys);
            if !groups.is_empty() {
                swept.push((key, groups));
            }
        }
        let of_seeds = |counts: &SeedCounts| {
            let mut taus: Vec<Option<f64>> = Vec::new();
            for (_, groups) in &swept {
                taus.push(mean(groups.iter().filter_map(|group| self.tau_within(group, counts))));
            }
            let of_settings = || taus.iter().flatten().copied();
            let mean_and_worst = [mean(of_settings()), of_settings().reduce(f64::min)];
            taus.extend(mean_and_worst);
            taus
        };
        let taus = self.with_intervals(of_seeds);

        let each_seed_once = vec![1; self.seeds];
        let mut settings = Vec::new();
        for ((key, groups), &tau) in swept.iter().zip(&taus) {
            let left_out = groups.iter().filter(|group| self.tau_within(group, &each_seed_once).is_none()).count();
            settings.push(AlongSetting { key: (*key).to_owned(), tau, groups: groups.len(), left_out });
        }
        Granulated { settings, mean: taus[swept.len()], worst: taus[swept.len() + 1] }
    }

    /// The groups of two or more points that agree on all `keys` but `key`.
    fn groups_along(&self, key: &str, keys: &[&str]) -> Vec<Vec<Point>> {
        let others: Vec<&str> = keys.iter().copied().filter(|&other| other != key).collect();
        let mut groups = Vec::new();
        for runs in self.agreeing_on(&others, 0..self.entries.len()) {
            let points = self.agreeing_on(&[key], runs);
            if points.len() > 1 {
                groups.push(points);
            }
        }
        groups
    }

    /// Divides some `runs` into those with the same values of `keys`, in the order of the plan.
    fn agreeing_on(&self, keys: &[&str], runs: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut parts: HashMap<Vec<Option<Value>>, Vec<usize>> = HashMap::new();
        for run in runs {
            let values = keys.iter().map(|key| self.entries[run].run.config.get(key)).collect();
            parts.entry(values).or_default().push(run);
        }
        let mut parts: Vec<Vec<usize>> = parts.into_values().collect();
        parts.sort();
        parts
    }

    fn tau_within(&self, group: &[Point], counts: &SeedCounts) -> Option<f64> {
        let means: Vec<[f64; 2]> = group.iter().filter_map(|point| self.mean_over_seeds(point, counts)).collect();
        self.kendall(&means)
    }

    fn mean_over_seeds(&self, point: &Point, counts: &SeedCounts) -> Option<[f64; 2]> {
        let pairs = || point.iter().filter_map(|&run| self.pairs[run]).filter(|pair| counts[pair.seed] > 0);
        let first = pairs().next()?;
        let taken: usize = pairs().map(|pair| counts[pair.seed]).sum();
        // Averaging the differences from the first leaves a constant exactly as it is, so that it still ties.
        let mean_of = |side: usize| {
            let excess = |pair: Pair| counts[pair.seed] as f64 * (pair.values[side] - first.values[side]);
            first.values[side] + pairs().map(excess).sum::<f64>() / taken as f64
        };
        Some([mean_of(0), mean_of(1)])
    }

    fn kendall(&self, pairs: &[[f64; 2]]) -> Option<f64> {
        // Two gaps or mean errors of the same counts can differ in their last bits, and must still tie.
        let column = |side: usize| -> Vec<f64> {
            let is_rate = self.quantities[side].is_rate();
            let values = pairs.iter().map(|pair| if is_rate { (pair[side] * 1e12).round() } else { pair[side] });
            // Adding 0 turns -0 into 0.
            values.map(|value| value + 0.0).collect()
        };
        let (first, second) = (column(0), column(1));
        let varies = |values: &[f64]| values.iter().any(|&value| value != values[0]);
        if !(varies(&first) && varies(&second)) {
            return None;
        }
        let (tau, _significance) = kendalls::tau_b_with_comparator(&first, &second, f64::total_cmp).ok()?;
        Some(tau)
    }

    /// Each figure that `of_seeds` gives when every seed is taken once, with its interval.
    ///
    /// Runs with one seed share their first weights and their held-out rows, so a seed is drawn for all settings at once.
    fn with_intervals(&self, of_seeds: impl Fn(&SeedCounts) -> Vec<Option<f64>> + Sync) -> Vec<Option<Tau>> {
        let values = of_seeds(&vec![1; self.seeds]);
        let mut resampled: Vec<Vec<f64>> = vec![Vec::new(); values.len()];
        if self.seeds > 1 {
            let draws = self.draws_of_seeds();
            let figures: Vec<Vec<Option<f64>>> = draws.par_iter().map(|(counts, _)| of_seeds(counts)).collect();
            for (figures, &times) in figures.iter().zip(draws.values()) {
                for (all, figure) in resampled.iter_mut().zip(figures) {
                    all.extend(std::iter::repeat_n(*figure, times).flatten());
                }
            }
        }
        let tau =
            |(value, resampled): (Option<f64>, Vec<f64>)| Some(Tau { value: value?, interval: middle(resampled) });
        values.into_iter().zip(resampled).map(tau).collect()
    }

    /// Each way in which the seeds were drawn, and how often. A few seeds can be drawn in only a few ways.
    fn draws_of_seeds(&self) -> BTreeMap<Vec<usize>, usize> {
        let mut times = BTreeMap::new();
        for drawn in draw_with_replacement(self.seeds, self.seeds * RESAMPLES, "seeds", 0).chunks(self.seeds) {
            let mut counts = vec![0; self.seeds];
            for &seed in drawn {
                counts[seed as usize] += 1;
            }
            *times.entry(counts).or_default() += 1;
        }
        times
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The ends of the middle 95% of `values`.
fn middle(mut values: Vec<f64>) -> Option<(f64, f64)> {
    values.sort_by(f64::total_cmp);
    let dropped = values.len() * DROPPED / RESAMPLES;
    let kept = &values[dropped..values.len() - dropped];
    Some((*kept.first()?, *kept.last()?))
}
