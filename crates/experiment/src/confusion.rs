//! What a net predicted for each class, on rows that it has not seen.

use std::collections::BTreeMap;

use nonvac_bounds::Subject;
use serde::{Deserialize, Serialize};

/// A confusion matrix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Confusion {
    /// The net that predicted.
    pub net: Subject,
    /// Whether the rows are the test set. If not, they are the training rows that were kept from that net.
    pub on_test_set: bool,
    /// A label, a prediction, and its rows, for each pair that has some. A tie is no prediction.
    pub cells: Vec<(u32, Option<u32>, u64)>,
}

impl Confusion {
    /// From each row's label and prediction.
    #[doc(hidden)]
    pub fn new(
        net: Subject,
        on_test_set: bool,
        labels: &[u32],
        predictions: impl Iterator<Item = Option<u32>>,
    ) -> Self {
        let mut counts = BTreeMap::<_, u64>::new();
        labels.iter().copied().zip(predictions).for_each(|pair| *counts.entry(pair).or_default() += 1);
        Self {
            net,
            on_test_set,
            cells: counts.into_iter().map(|((label, class), rows)| (label, class, rows)).collect(),
        }
    }

    /// The classes that have at least 5 rows and under two thirds of an even share, and are right on under a tenth of them.
    pub fn neglected_classes(&self) -> Vec<u32> {
        let mut rows_and_right = BTreeMap::<u32, (u64, u64)>::new();
        for &(label, class, rows) in &self.cells {
            let counts = rows_and_right.entry(label).or_default();
            *counts = (counts.0 + rows, counts.1 + if class == Some(label) { rows } else { 0 });
        }
        let even_share = self.cells.iter().map(|cell| cell.2).sum::<u64>() / rows_and_right.len().max(1) as u64;
        let is_neglected = |&(rows, right): &(u64, u64)| rows >= 5 && 10 * right < rows && 3 * rows < 2 * even_share;
        rows_and_right.into_iter().filter(|(_, counts)| is_neglected(counts)).map(|(label, _)| label).collect()
    }
}
