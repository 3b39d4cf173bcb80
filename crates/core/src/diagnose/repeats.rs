//! Whether independent draws could repeat as some rows do.
//!
//! They do repeat, if the features take few values or some rows are popular. So the number of repeats says nothing, and
//! the tests here look at their pattern. Evidence is a log-likelihood ratio, in nats.

use std::collections::{BTreeMap, HashMap};

use super::fingerprint::hash;
use crate::rows::Inputs;

/// Chance gives this much evidence about three times in 100,000.
const CONVINCING: f64 = 8.0;
/// A row is popular if it occurs over this many times as often as the median row that repeats.
const POPULAR: usize = 4;
/// Repeats are not even unless this many rows share them.
const FEW: usize = 8;

/// One of the different rows, and how often it occurs.
pub(super) struct Group<'a> {
    pub inputs: &'a Inputs,
    pub row: usize,
    pub label: Option<u32>,
    pub count: usize,
    /// How many of those are among the rows that should be fresh.
    pub fresh: usize,
    /// Whether they differ in a way that copies would not.
    pub is_mixed: bool,
}

/// The evidence against the `expected` counts, which have the same sum as the `observed` ones.
fn evidence<const N: usize>(observed: [f64; N], expected: [f64; N]) -> f64 {
    let terms = observed.into_iter().zip(expected).filter(|&(observed, _)| observed > 0.0);
    terms.map(|(observed, expected)| observed * (observed / expected).ln()).sum()
}

/// Whether no distribution would give these counts.
pub(super) fn fit_no_distribution(groups: &[Group]) -> bool {
    let mut occurring = BTreeMap::new();
    groups.iter().for_each(|group| *occurring.entry(group.count).or_insert(0.0) += 1.0);
    let around = |times: usize| [times - 1, times, times + 1].map(|k| occurring.get(&k).copied().unwrap_or(0.0));
    let peaks = occurring.keys().filter(|&&times| times > 1).map(|&times| peak(times, around(times)));
    peaks.chain([2, 3, 5, 7].map(|factor| multiples(groups, factor))).any(|evidence| evidence > CONVINCING)
}

/// The evidence that too many rows occur exactly k `times`, given how many occur k − 1, k and k + 1 times.
///
/// Each row's count is nearly Poisson, so by Cauchy–Schwarz the means of those three obey k·b² ≤ (k + 1)·a·c, whatever
/// the distribution. The likeliest means that obey it move some amount from b to each of a and c.
fn peak(times: usize, observed: [f64; 3]) -> f64 {
    let [a, b, c] = observed;
    let ratio = 1.0 + 1.0 / times as f64;
    let excess = b * b - ratio * a * c;
    if excess <= 0.0 {
        return 0.0;
    }
    // The smaller root of (b − 2·moved)² = ratio·(a + moved)·(c + moved).
    let slope = 4.0 * b + ratio * (a + c);
    let moved = 2.0 * excess / (slope + (slope * slope - 4.0 * (4.0 - ratio) * excess).sqrt());
    evidence(observed, [a + moved, b - 2.0 * moved, c + moved])
}

/// The evidence that too many counts are multiples of `factor`. A Poisson count above 0 is one at most half the time.
fn multiples(groups: &[Group], factor: usize) -> f64 {
    let all = groups.len() as f64;
    let multiples = groups.iter().filter(|group| group.count.is_multiple_of(factor)).count() as f64;
    if 2.0 * multiples > all { evidence([multiples, all - multiples], [all / 2.0; 2]) } else { 0.0 }
}

/// Whether the fresh rows are too seldom unique. If all rows are drawn alike, which of them are fresh is a lottery.
pub(super) fn fresh_rows_repeat_more(groups: &[Group]) -> bool {
    let total = |size: fn(&Group) -> usize| groups.iter().map(size).sum::<usize>() as f64;
    let all = total(|group| group.count);
    let fresh = total(|group| group.fresh);
    let unique = total(|group| usize::from(group.count == 1));
    let table = |both: f64| [both, fresh - both, unique - both, all - fresh - unique + both];
    let observed = total(|group| usize::from(group.count == 1 && group.fresh == 1));
    let expected = fresh * unique / all;
    observed < expected && evidence(table(observed), table(expected)) > CONVINCING
}

/// Whether the repeats come from a few rows, or from some far more than from the others, as under a heavy tail.
pub(super) fn some_are_popular(groups: &[Group]) -> bool {
    let mut counts: Vec<usize> = groups.iter().map(|group| group.count).filter(|&count| count > 1).collect();
    if counts.len() < FEW {
        return true;
    }
    // Beside its popular rows, a heavy tail has many rare ones. A join repeats most of its rows.
    if 2 * counts.len() > groups.len() {
        return false;
    }
    counts.sort_unstable();
    let most = counts[counts.len() - 1];
    let repeats: usize = counts.iter().map(|count| count - 1).sum();
    most > POPULAR * counts[counts.len() / 2] || (most >= POPULAR && FEW * (most - 1) >= repeats)
}

/// Whether the rows have too much detail to coincide. The columns are halved in two ways, since either alone can put
/// the same information in both halves.
pub(super) fn are_too_detailed(groups: &[Group]) -> bool {
    let middle = groups[0].inputs.features() as u32 / 2;
    lack_near_misses(groups, |column| column < middle) && lack_near_misses(groups, |column| column % 2 == 0)
}

/// Where whole rows coincide, many more agree in half of their columns. This is true if few different rows agree in one
/// of the halves, and independent halves would give under a twentieth of the equal pairs.
fn lack_near_misses(groups: &[Group], is_in_first_half: impl Fn(u32) -> bool) -> bool {
    let mut halves = [HashMap::new(), HashMap::new()];
    for group in groups {
        let entries = group.inputs.raw_row(group.row).entries();
        for (is_first, counts) in [true, false].into_iter().zip(&mut halves) {
            let half = entries.iter().filter(|(column, _)| is_in_first_half(*column) == is_first);
            *counts.entry(hash(half)).or_insert(0) += group.count;
        }
    }
    let counts = || groups.iter().map(|group| group.count);
    let rows: usize = counts().sum();
    let mixed = groups.iter().filter(|group| group.is_mixed).count();
    let near_misses = groups.len() - halves[0].len().max(halves[1].len()) + mixed;
    let repeats = rows - groups.len();
    let [first, second] = halves.map(|half| equal_pairs(half.into_values()));
    let by_chance = first * second / equal_pairs([rows]);
    4 * near_misses < repeats.min(groups.len()) && 20.0 * by_chance < equal_pairs(counts())
}

/// The pairs of equal rows, among rows that occur so often.
pub(super) fn equal_pairs(counts: impl IntoIterator<Item = usize>) -> f64 {
    counts.into_iter().map(|count| count as f64 * (count as f64 - 1.0) / 2.0).sum()
}
