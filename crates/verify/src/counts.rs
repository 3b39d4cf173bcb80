//! Errors and disagreements, with the rows that `f32` rounding could move across the line.

use std::ops::Range;

use nonvac_bounds::{Disagreement, Holdout, Unlabelled};
use nonvac_core::{Inputs, Rows, Task};
use nonvac_experiment::ClassErrors;
use rayon::prelude::*;

use crate::checks::Checks;
use crate::net::{Block, Net, Pass, blocks, least_lead, most};

/// The record's own counts give up one doubt or less, and `f32` may be off by another.
const DOUBTS: f64 = 3.0;

/// How far `f32` rounding can move a net's leads: each layer's longest row of weights, largest bias, and its
/// number of bias columns.
pub struct Rounding(Vec<(f64, f64, usize)>);

impl Rounding {
    pub fn new(net: &Net) -> Self {
        let of_layer = |layer: usize| {
            let (weights, scale) = (net.weights(layer), if layer == 0 { net.beta } else { 1.0 });
            let longest = most(weights.row_iter().map(|row| row.norm_l2()));
            (
                scale * longest,
                scale * net.layers[layer].get(.., weights.ncols()..).norm_max(),
                usize::from(net.biased[layer]),
            )
        };
        Self((0..net.layers.len()).map(of_layer).collect())
    }

    /// What the product takes off a row's lead.
    pub fn doubt(&self, passes: &[Pass], row: usize) -> f64 {
        let through = |size: Option<f64>, (&(longest, bias, ones), pass): (&(f64, f64, usize), &Pass)| {
            let inputs = pass.input.nrows() - ones;
            let inherited = size.map_or(0.0, |size| size + 0.1 * (inputs as f64).sqrt());
            Some(longest * (pass.lengths[row] + inherited) + bias)
        };
        1e-5 * self.0.iter().zip(passes).fold(None, through).unwrap_or(0.0)
    }
}

/// What a net says of one row.
pub struct Scored {
    pub scores: Vec<f64>,
    /// The squared norm of what the last layer took in.
    pub energy: f64,
    /// More than rounding can move a lead.
    pub doubt: f64,
}

/// What `keep` makes of each row, given its place.
fn map_scores<T: Send>(net: &Net, inputs: &Inputs, keep: impl Fn(usize, Scored) -> T + Sync) -> Vec<T> {
    let rounding = Rounding::new(net);
    let of_block = |(range, block): (Range<usize>, Block)| {
        let passes = net.forward(block);
        let Pass { input, output, .. } = &passes[net.depth()];
        let scored = |row: usize| Scored {
            scores: output.col_as_slice(row).to_vec(),
            energy: input.col(row).squared_norm_l2(),
            doubt: DOUBTS * rounding.doubt(&passes, row),
        };
        range.enumerate().map(|(row, place)| keep(place, scored(row))).collect::<Vec<_>>()
    };
    blocks(net, inputs).flat_map_iter(of_block).collect()
}

pub fn score(net: &Net, inputs: &Inputs) -> Vec<Scored> {
    map_scores(net, inputs, |_, scored| scored)
}

/// The net's lead on each row, with its doubt.
pub fn label_leads(net: &Net, rows: &Rows) -> Vec<(f64, f64)> {
    map_scores(net, rows.inputs(), |row, scored| {
        (least_lead(&scored.scores, rows.labels()[row] as usize), scored.doubt)
    })
}

/// How many rows have a value of at most 0: for certain, in `f64`, and at most.
#[derive(Default)]
pub struct Count {
    pub certain: u64,
    pub exact: u64,
    pub possible: u64,
}

impl Count {
    /// From each row's value and its doubt.
    pub fn new(rows: impl Iterator<Item = (f64, f64)>) -> Self {
        rows.fold(Self::default(), |count, (value, doubt)| Self {
            certain: count.certain + u64::from(value <= -doubt),
            exact: count.exact + u64::from(value <= 0.0),
            possible: count.possible + u64::from(value <= doubt),
        })
    }

    fn check_from(&self, lowest: u64, checks: Checks, term: &str, stored: u64) {
        let Self { exact, possible, .. } = *self;
        let detail = format!("stored {stored} rows, recounted {exact}: {lowest} to {possible} allowed");
        checks.require(term, (lowest..=possible).contains(&stored), detail);
    }

    /// For a count that rounding may move either way.
    pub fn check(&self, checks: Checks, term: &str, stored: u64) {
        self.check_from(self.certain, checks, term, stored);
    }

    /// For a count that must not be below the exact one.
    fn check_upper(&self, checks: Checks, term: &str, stored: u64) {
        self.check_from(self.exact, checks, term, stored);
    }
}

fn errors(net: &Net, rows: &Rows) -> Count {
    Count::new(label_leads(net, rows).into_iter())
}

/// Two nets agree on a row when one class is ahead in both.
fn disagreements(net: &Net, prior: &Net, inputs: &Inputs) -> Count {
    let ours = map_scores(net, inputs, |_, Scored { scores, doubt, .. }| {
        let best = match scores[..] {
            [score] => usize::from(score > 0.0),
            _ => (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0),
        };
        (best, least_lead(&scores, best), doubt)
    });
    let shared = map_scores(prior, inputs, |row, theirs| {
        let (class, lead, doubt) = ours[row];
        (lead.min(least_lead(&theirs.scores, class)), doubt.max(theirs.doubt))
    });
    Count::new(shared.into_iter())
}

/// A certificate's count of rows, and of errors on them.
pub fn check_errors(checks: Checks, [stored_rows, stored_errors]: [u64; 2], net: &Net, rows: &Rows) {
    checks.equal("rows", stored_rows, rows.len() as u64);
    errors(net, rows).check_upper(checks, "errors", stored_errors);
}

/// Each class's held-out rows with the scout's errors, and its test rows with the net's.
pub fn check_class_errors(
    checks: Checks,
    stored: &[ClassErrors],
    task: &Task,
    (scout, held_out): (&Net, &Rows),
    net: &Net,
) {
    let by_class = |net: &Net, rows: &Rows| {
        let mut classes = vec![Vec::new(); task.class_names().len()];
        label_leads(net, rows).into_iter().zip(rows.labels()).for_each(|(lead, &y)| classes[y as usize].push(lead));
        classes
    };
    let (held_out, test) = (by_class(scout, held_out), by_class(net, &task.test().unwrap_or(held_out.slice(0..0))));
    let agrees = |leads: &[(f64, f64)], rows: u64, errors: u64| {
        let count = Count::new(leads.iter().copied());
        rows == leads.len() as u64 && (count.certain..=count.possible).contains(&errors)
    };
    let class_agrees = |(class, stored): (usize, &ClassErrors)| {
        agrees(&held_out[class], stored.held_out, stored.scout_errors)
            && agrees(&test[class], stored.test_rows, stored.test_errors)
    };
    let holds = stored.len() == held_out.len() && stored.iter().enumerate().all(class_agrees);
    checks.require("class_errors", holds, if holds { "as recounted" } else { "not as recounted" });
}

/// An error rate that is reported only if there are both a net and rows to measure it on.
pub fn check_error_rate(checks: Checks, term: &str, stored: Option<f64>, net: Option<&Net>, rows: Option<Rows>) {
    match (stored, net.zip(rows)) {
        (Some(stored), Some((net, rows))) if rows.groups().is_some() => {
            let leads = label_leads(net, &rows);
            let [least, most] = [-1.0, 1.0]
                .map(|side| rows.share(&Vec::from_iter(leads.iter().map(|(lead, doubt)| *lead <= side * doubt))));
            let detail = format!("stored {stored:.6} as a mean over groups: {least:.6} to {most:.6} allowed");
            checks.require(term, (least..=most).contains(&stored), detail);
        }
        (Some(stored), Some((net, rows))) => {
            let count = stored * rows.len() as f64;
            if count >= 0.0 && (count - count.round()).abs() < 1e-3 {
                errors(net, &rows).check(checks, term, count.round() as u64);
            } else {
                checks.fail(term, format!("stored {stored}, which is no share of {} rows", rows.len()));
            }
        }
        (None, None) => {}
        (Some(_), None) => checks.fail(term, "it is stored, but there is nothing to measure it on"),
        (None, Some(_)) => checks.fail(term, "it is missing"),
    }
}

pub fn check_holdout(checks: Checks, stored: &Holdout, prior: &Net, bound_set: &Rows, candidates: u64) {
    checks.equal("candidates", stored.candidates, candidates);
    check_errors(checks, [stored.rows, stored.errors], prior, bound_set);
}

/// The part of the certificate that [`check_holdout`] leaves.
pub fn check_disagreement(checks: Checks, stored: &Disagreement, net: &Net, prior: &Net, task: &Task) {
    let (source, inputs) = match (task.unlabelled(), task.test()) {
        (Some(inputs), _) => (Unlabelled::Supplied, inputs),
        (None, Some(test)) => (Unlabelled::TestInputs, test.inputs().clone()),
        (None, None) => return checks.fail("unlabelled", "the data has no unlabelled or test rows"),
    };
    checks.equal("unlabelled", stored.unlabelled, source);
    checks.equal("unlabelled_rows", stored.unlabelled_rows, inputs.len() as u64);
    disagreements(net, prior, &inputs).check_upper(checks, "disagreements", stored.disagreements);
}
