//! How alike two measured numbers rank the runs.

use crate::quantity::Quantity;
use crate::record::Record;

/// Kendall's τ-b of these pairs. `None` if either number never varies.
fn kendall_tau(pairs: &[(f64, f64)]) -> Option<f64> {
    let order = |a: f64, b: f64| i64::from(a > b) - i64::from(a < b);
    let (mut agreement, mut first_differs, mut second_differs) = (0, 0, 0);
    for (index, a) in pairs.iter().enumerate() {
        for b in &pairs[..index] {
            let (first, second) = (order(a.0, b.0), order(a.1, b.1));
            agreement += first * second;
            first_differs += first.abs();
            second_differs += second.abs();
        }
    }
    let scale = (first_differs as f64 * second_differs as f64).sqrt();
    (scale > 0.0).then(|| agreement as f64 / scale)
}

impl Quantity {
    /// Kendall's τ-b between it and `other`, over the records that have both.
    pub fn tau_with(self, other: Self, records: &[&Record]) -> Option<f64> {
        // Two gaps of the same counts can differ in their last bits, and must still tie.
        let value =
            |it: Self, record| it.of(record).map(|value| if it == Self::Gap { (value * 1e12).round() } else { value });
        let pair = |record| value(self, record).zip(value(other, record));
        kendall_tau(&records.iter().copied().filter_map(pair).collect::<Vec<_>>())
    }
}
