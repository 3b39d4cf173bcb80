//! The deterministic net's predictions, and the certificates that count them.

use nonvac_bounds::{Disagreement, Holdout, ROUNDING_ALLOWANCE, Unlabelled};
use nonvac_coupling::Prior;
use nonvac_data::BoundSet;
use nonvac_kernels::Hidden;
use nonvac_net::{Batches, Loaded, Net};

use crate::weights::largest_norms;

/// What a net says of each row.
pub struct Predictions {
    /// The class with the top score, and whether it leads by more than rounding could explain. `None` is a tie.
    rows: Vec<Option<(u32, bool)>>,
}

impl Predictions {
    pub fn new(net: &Net, batches: &Batches) -> Self {
        let (weights, table) = (net.weights(), net.evaluate(batches, Hidden::Exact));
        let (u, v) = largest_norms(&weights, net.architecture().beta);
        let hidden_scale = u + 0.1 * (weights.width as f64).sqrt();
        let predict = |row: usize| {
            // A single score f is the pair (0, f).
            let scores = (0..weights.outputs).map(|output| table.line(output)[row]);
            let (mut best, mut top, mut second) = (0, f32::NEG_INFINITY, f32::NEG_INFINITY);
            for (class, score) in (weights.outputs == 1).then_some(0.0).into_iter().chain(scores).enumerate() {
                if !score.is_finite() {
                    return None;
                } else if score > top {
                    (best, top, second) = (class as u32, score, top);
                } else if score > second {
                    second = score;
                }
            }
            let doubt = ROUNDING_ALLOWANCE * v * (hidden_scale + f64::from(table.line(weights.outputs)[row]).sqrt());
            (top > second).then_some((best, f64::from(top - second) > doubt + f64::from(f32::MIN_POSITIVE)))
        };
        Self { rows: (0..batches.rows()).map(predict).collect() }
    }

    /// Each row's class, or `None` for a tie.
    pub fn classes(&self) -> impl Iterator<Item = Option<u32>> {
        self.rows.iter().map(|row| row.map(|(class, _)| class))
    }

    /// The share of rows that are wrong or tied.
    pub fn error(&self, labels: &[u32]) -> f64 {
        self.classes().zip(labels).filter(|(class, label)| *class != Some(**label)).count() as f64 / labels.len() as f64
    }

    /// As [`Predictions::classes`], with a near tie counted as a tie, since exact arithmetic might differ.
    fn sure_classes(&self) -> impl Iterator<Item = Option<u32>> {
        self.rows.iter().map(|row| row.and_then(|(class, sure)| sure.then_some(class)))
    }
}

/// The prefix net's errors on the bound set.
pub fn holdout(prior: &Prior, data: &Loaded<BoundSet>) -> Holdout {
    let predictions = Predictions::new(prior.net(), data.batches());
    let errors = predictions.sure_classes().zip(data.labels()).filter(|(class, label)| *class != Some(**label));
    Holdout { rows: data.labels().len() as u64, candidates: prior.candidates(), errors: errors.count() as u64 }
}

/// Adds to [`holdout`] the rows of `fresh` on which the two nets differ. Those rows must have played no other part.
pub fn disagreement(
    net: &Net,
    prior: &Prior,
    data: &Loaded<BoundSet>,
    fresh: &Batches,
    unlabelled: Unlabelled,
) -> Disagreement {
    let [ours, theirs] = [net, prior.net()].map(|net| Predictions::new(net, fresh));
    let differences = ours.sure_classes().zip(theirs.sure_classes()).filter(|(a, b)| a.is_none() || a != b);
    let (unlabelled_rows, disagreements) = (fresh.rows() as u64, differences.count() as u64);
    Disagreement { prior: holdout(prior, data), unlabelled, unlabelled_rows, disagreements }
}
