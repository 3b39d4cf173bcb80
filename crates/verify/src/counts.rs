//! Errors and disagreements, with the rows that `f32` rounding could move across the line.

use faer::Mat;
use nonvac_bounds::{Disagreement, Holdout, Unlabelled};
use nonvac_data::{Inputs, Rows, Task};
use rayon::prelude::*;

use crate::checks::Checks;
use crate::net::{Net, blocks, least_lead};

/// A lead is in doubt within this share of its scale. The record's own counts give up a third of it or less.
const DOUBT: f64 = 3e-5;

/// What a net says of one row.
pub struct Scored {
    pub scores: Vec<f64>,
    /// ‖φ(β U x̂)‖².
    pub energy: f64,
    /// More than `f32` rounding can move a lead.
    pub doubt: f64,
}

pub fn score(net: &Net, inputs: &Inputs) -> Vec<Scored> {
    let longest_row = |matrix: &Mat<f64>| matrix.row_iter().map(|row| row.norm_l2()).fold(0.0, f64::max);
    let (hidden_scale, output_scale) =
        (net.beta * longest_row(&net.u) + (net.width() as f64).sqrt(), longest_row(&net.v));
    let score_block = |(_, block): (_, Mat<f64>)| {
        let hidden = net.hidden(&block);
        let scores = &net.v * &hidden;
        (0..block.ncols()).map(move |row| {
            let energy = hidden.col(row).squared_norm_l2();
            let doubt = DOUBT * output_scale * (hidden_scale + energy.sqrt());
            Scored { scores: scores.col_as_slice(row).to_vec(), energy, doubt }
        })
    };
    blocks(inputs).flat_map_iter(score_block).collect()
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
    let scored = score(net, rows.inputs());
    Count::new(scored.iter().zip(rows.labels()).map(|(row, &y)| (least_lead(&row.scores, y as usize), row.doubt)))
}

/// Two nets agree on a row when one class is ahead in both.
fn disagreements(net: &Net, prior: &Net, inputs: &Inputs) -> Count {
    let pairs = score(net, inputs).into_iter().zip(score(prior, inputs));
    Count::new(pairs.map(|(ours, theirs)| {
        let shared_lead = |class| least_lead(&ours.scores, class).min(least_lead(&theirs.scores, class));
        let best = (0..net.outputs().max(2)).map(shared_lead).fold(f64::NEG_INFINITY, f64::max);
        (best, ours.doubt.max(theirs.doubt))
    }))
}

/// An error rate that is reported only if there are both a net and rows to measure it on.
pub fn check_error_rate(checks: Checks, term: &str, stored: Option<f64>, net: Option<&Net>, rows: Option<Rows>) {
    match (stored, net.zip(rows)) {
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
    checks.equal("rows", stored.rows, bound_set.len() as u64);
    checks.equal("candidates", stored.candidates, candidates);
    errors(prior, bound_set).check_upper(checks, "errors", stored.errors);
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
