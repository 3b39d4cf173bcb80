//! The seen rows that lie near the twin's boundary between two classes.
//!
//! Held-out rows like these make most of the loss, so the noise is shaped to disturb them least.

use std::cmp::Ordering;

/// Every row has at least this weight, so that their sum is never 0.
const LEAST_WEIGHT: f64 = 1e-300;

/// A seen row, and how torn the twin is on it.
pub struct Doubtful {
    pub row: usize,
    /// The product of the twin's two largest probabilities.
    pub weight: f64,
    /// The classes that have those probabilities.
    pub classes: [usize; 2],
}

impl Doubtful {
    pub fn new(row: usize, scores: &[f64]) -> Self {
        let best_class_except = |skipped: Option<usize>| {
            let classes = (0..scores.len()).filter(|&class| Some(class) != skipped);
            classes.min_by(|&a, &b| larger_first(scores[a], scores[b])).expect("there are two classes")
        };
        let first = best_class_except(None);
        let second = best_class_except(Some(first));

        // With scores measured from the best, the two probabilities are 1/total and exp(second)/total.
        let total: f64 = scores.iter().map(|score| libm::exp(score - scores[first])).sum();
        let product = libm::exp(scores[second] - scores[first]) / (total * total);
        let weight = if product.is_finite() { product + LEAST_WEIGHT } else { LEAST_WEIGHT };
        Self { row, weight, classes: [first, second] }
    }
}

/// The `kept` heaviest rows, with their weights scaled to add up to 1.
pub fn most_doubtful(mut rows: Vec<Doubtful>, kept: usize) -> Vec<Doubtful> {
    rows.sort_by(|a, b| larger_first(a.weight, b.weight));
    rows.truncate(kept);
    let total: f64 = rows.iter().map(|row| row.weight).sum();
    for row in &mut rows {
        row.weight /= total;
    }
    rows
}

/// Compares in `f32`, so that values which differ only by rounding tie, and a verifier finds the same order.
fn larger_first(a: f64, b: f64) -> Ordering {
    // Adding 0 turns −0 into +0.
    (b as f32 + 0.0).total_cmp(&(a as f32 + 0.0))
}
