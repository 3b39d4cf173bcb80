//! From scores to classes.

use crate::batches::Batches;
use crate::module::Net;

/// What a net says of each row.
pub struct Predictions {
    /// Each row's [`top_of`].
    pub(crate) tops: Vec<Option<(u32, f64)>>,
}

/// One score for each class. A single one stands for the pair (0, f).
fn of_each_class<T: Copy + Into<f64>>(scores: &[T]) -> impl Iterator<Item = f64> + Clone {
    (scores.len() == 1).then_some(0.0).into_iter().chain(scores.iter().map(|&score| score.into()))
}

/// The top class, and how far it is ahead of the next. `None` for a tie, or a score that is not finite.
pub(crate) fn top_of<T: Copy + Into<f64>>(scores: &[T]) -> Option<(u32, f64)> {
    let (mut best, mut top, mut second) = (0, f64::NEG_INFINITY, f64::NEG_INFINITY);
    for (class, score) in (0..).zip(of_each_class(scores)) {
        if !score.is_finite() {
            return None;
        } else if score > top {
            (best, top, second) = (class, score, top);
        } else if score > second {
            second = score;
        }
    }
    // A lead has the precision of the scores that a net gives.
    (top > second).then_some((best, f64::from((top - second) as f32)))
}

/// How far the score of `label` is ahead of the best other one. It is −∞ if a score is not finite.
pub fn lead_of(scores: &[f32], label: u32) -> f64 {
    if !scores.iter().all(|score| score.is_finite()) {
        return f64::NEG_INFINITY;
    }
    let best = |is_label: bool| {
        let chosen = (0..).zip(of_each_class(scores)).filter(|&(class, _)| (class == label) == is_label);
        chosen.map(|(_, score)| score).fold(f64::NEG_INFINITY, f64::max)
    };
    f64::from((best(true) - best(false)) as f32)
}

/// The softmax of a row's scores: one probability for each class.
pub fn probabilities(scores: &[f32]) -> Vec<f64> {
    let top = of_each_class(scores).fold(f64::NEG_INFINITY, f64::max);
    let weights: Vec<f64> = of_each_class(scores).map(|score| libm::exp(score - top)).collect();
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

impl Predictions {
    /// Applies a net to each row.
    pub fn new(net: &Net, batches: &Batches) -> Self {
        Self { tops: net.map_scores(batches, |row| top_of(row.scores)) }
    }

    /// Each row's class, or `None` for a tie.
    pub fn classes(&self) -> impl Iterator<Item = Option<u32>> {
        self.tops.iter().map(|top| top.map(|(class, _)| class))
    }

    /// For each row, whether its label leads by more than `threshold`, which is at least 0.
    pub fn leads_by(&self, threshold: f64, labels: &[u32]) -> Vec<bool> {
        let tops = self.tops.iter().zip(labels);
        tops.map(|(top, label)| top.is_some_and(|(class, lead)| class == *label && lead > threshold)).collect()
    }

    /// The share of rows that are wrong or tied.
    pub fn error(&self, labels: &[u32]) -> f64 {
        self.classes().zip(labels).filter(|(class, label)| *class != Some(**label)).count() as f64 / labels.len() as f64
    }
}
