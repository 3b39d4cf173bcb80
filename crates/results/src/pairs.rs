//! The six pairs of net and data that the paper compares.

use nonvac_experiment::{Config, Entry, Results};

use crate::markdown::pair_name;

/// A pair of net and data in Table 1 of Biggs and Guedj (2022), with the test error, the full bound and the coupled
/// bound of its best run.
pub struct Pair {
    activation: &'static str,
    source: &'static str,
    pub binary: bool,
    pub with_momentum: [f64; 3],
    pub without: [f64; 3],
}

#[rustfmt::skip]
pub const TABLE_ONE: [Pair; 6] = [
    Pair { activation: "shel", source: "mnist", binary: true, with_momentum: [0.038, 0.837, 0.286], without: [0.037, 0.835, 0.286] },
    Pair { activation: "shel", source: "fashion", binary: true, with_momentum: [0.085, 0.426, 0.297], without: [0.085, 0.425, 0.300] },
    Pair { activation: "shel", source: "mnist", binary: false, with_momentum: [0.046, 0.772, 0.490], without: [0.038, 0.821, 0.522] },
    Pair { activation: "shel", source: "fashion", binary: false, with_momentum: [0.150, 0.984, 0.727], without: [0.136, 1.109, 0.844] },
    Pair { activation: "gelu", source: "mnist", binary: false, with_momentum: [0.043, 0.693, 0.293], without: [0.036, 0.742, 0.317] },
    Pair { activation: "gelu", source: "fashion", binary: false, with_momentum: [0.153, 0.976, 0.568], without: [0.135, 1.100, 0.709] },
];

impl Pair {
    pub fn name(&self) -> String {
        pair_name(self.activation, self.source, self.binary)
    }

    /// The lower of its two published `coupled` bounds.
    pub fn best_coupled(&self) -> f64 {
        self.with_momentum[2].min(self.without[2])
    }

    pub fn runs<'a>(&self, results: &'a Results, momentum: bool) -> Vec<&'a Entry> {
        select(results, |Config { data, model, train, .. }| {
            (model.activation.as_str(), data.source.as_str(), data.binary)
                == (self.activation, self.source, self.binary)
                && (train.momentum > 0.0) == momentum
        })
    }
}

pub fn select(results: &Results, is_wanted: impl Fn(&Config) -> bool) -> Vec<&Entry> {
    results.entries().iter().filter(|entry| is_wanted(&entry.run.config)).collect()
}
