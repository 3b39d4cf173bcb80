//! From scores to classes.

/// What a net says of one row.
#[derive(Clone, Copy)]
pub struct ScoredRow<'a> {
    /// Its place among the rows.
    pub index: usize,
    /// One for each class, or a single one that stands for the pair (0, f).
    pub scores: &'a [f32],
    /// ‖h‖² for each hidden layer h.
    pub energies: &'a [f32],
}

impl ScoredRow<'_> {
    /// The top class, or `None` for a tie.
    pub fn class(&self) -> Option<u32> {
        top_of(self.scores).map(|top| top.class)
    }

    /// The softmax of the scores: one probability for each class.
    pub fn probabilities(&self) -> Vec<f64> {
        probabilities(self.scores)
    }
}

/// The class with the highest score.
#[derive(Clone, Copy)]
pub(crate) struct Top {
    pub class: u32,
    /// How far it is ahead of the next.
    pub lead: f64,
}

/// One score for each class. A single one stands for the pair (0, f).
fn of_each_class<T: Copy + Into<f64>>(scores: &[T]) -> impl Iterator<Item = f64> {
    let implied = if scores.len() == 1 { Some(0.0) } else { None };
    implied.into_iter().chain(scores.iter().map(|&score| score.into()))
}

/// `None` for a tie, or a score that is not finite.
pub(crate) fn top_of<T: Copy + Into<f64>>(scores: &[T]) -> Option<Top> {
    let mut best_class = 0;
    let mut best = f64::NEG_INFINITY;
    let mut second = f64::NEG_INFINITY;
    for (class, score) in (0..).zip(of_each_class(scores)) {
        if !score.is_finite() {
            return None;
        }
        if score > best {
            second = best;
            best = score;
            best_class = class;
        } else if score > second {
            second = score;
        }
    }
    // A lead has the precision of the scores that a net gives.
    let lead = f64::from((best - second) as f32);
    (best > second).then_some(Top { class: best_class, lead })
}

/// How far the score of `label` is ahead of the best other one. It is −∞ if a score is not finite.
pub fn lead_of(scores: &[f32], label: u32) -> f64 {
    let mut own = f64::NEG_INFINITY;
    let mut best_other = f64::NEG_INFINITY;
    for (class, score) in (0..).zip(of_each_class(scores)) {
        if !score.is_finite() {
            return f64::NEG_INFINITY;
        }
        if class == label {
            own = score;
        } else {
            best_other = best_other.max(score);
        }
    }
    f64::from((own - best_other) as f32)
}

/// The softmax of a row's scores: one probability for each class.
pub fn probabilities(scores: &[f32]) -> Vec<f64> {
    let top = of_each_class(scores).fold(f64::NEG_INFINITY, f64::max);
    let mut weights = Vec::with_capacity(scores.len().max(2));
    weights.extend(of_each_class(scores).map(|score| libm::exp(score - top)));
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    weights
}

/// What a net says of each row.
pub struct Predictions {
    /// Each row's [`top_of`].
    pub(crate) tops: Vec<Option<Top>>,
}

impl Predictions {
    /// Each row's class, or `None` for a tie.
    pub fn classes(&self) -> impl Iterator<Item = Option<u32>> {
        self.tops.iter().map(|top| top.map(|top| top.class))
    }

    /// For each row, whether its label leads by more than `threshold`, which is at least 0.
    pub fn leads_by(&self, threshold: f64, labels: &[u32]) -> Vec<bool> {
        let rows = self.tops.iter().zip(labels);
        rows.map(|(top, &label)| top.is_some_and(|top| top.class == label && top.lead > threshold)).collect()
    }

    /// For each row, whether it is wrong or tied.
    pub fn wrong(&self, labels: &[u32]) -> Vec<bool> {
        self.classes().zip(labels).map(|(class, &label)| class != Some(label)).collect()
    }

    /// The share of rows that are wrong or tied.
    pub fn error(&self, labels: &[u32]) -> f64 {
        let errors = self.wrong(labels).into_iter().filter(|&wrong| wrong).count();
        errors as f64 / labels.len() as f64
    }
}
