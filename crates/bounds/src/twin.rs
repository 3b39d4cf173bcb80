//! The certificates of the scout and the twin, and the division of the held-out rows that `tangent` shares.

use serde::{Deserialize, Serialize};

use crate::binomial::clopper_pearson_upper;
use crate::budget::{Ledger, Theorem};
use crate::counting::counted;
use crate::term::{Stages, Term};

const DELTA_SET: f64 = 0.02;
/// What the theorem for the sure rows may spend.
pub(crate) const DELTA_REST: f64 = 0.015;

/// The values from which γ is picked, unless it was stated in advance.
pub const THRESHOLDS: [f64; 8] = [0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8];

/// What a number of epochs T costs if held-out rows could influence it: (T + 1)(T + 2), whose reciprocals add up to 1.
pub fn epoch_choices(epochs: u32) -> u64 {
    (u64::from(epochs) + 1).saturating_mul(u64::from(epochs) + 2)
}

/// How the scout divides the held-out rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Strata {
    /// N, the number of held-out rows.
    pub held_out: u64,
    /// The held-out rows on which the scout's lead is not above the threshold.
    pub unsure: u64,
    /// γ, the lead that the scout must exceed on a row for it to be sure.
    pub threshold: f64,
    /// What the epochs and γ cost.
    pub choices: u64,
}

impl Strata {
    /// The sure held-out rows.
    pub fn rows(&self) -> u64 {
        self.held_out.saturating_sub(self.unsure)
    }

    /// The stages of u + (1 − u)·min(1, r), from those of a bound r on the risk over `rows` sure rows.
    pub(crate) fn join(&self, rows: u64, ledger: &mut Ledger, rest: Stages) -> Stages {
        let delta = ledger.spend("rows on which the scout is unsure", DELTA_SET).shared_by(self.choices);
        let unsure = clopper_pearson_upper(self.unsure, self.held_out, delta.into_inner());
        if rows != self.rows() {
            return vec![(Term::Degenerate, 1.0)];
        }
        // `min` also turns NaN into 1.
        let joined = |risk: f64| if risk.min(1.0) == 1.0 { 1.0 } else { unsure + (1.0 - unsure) * risk };
        [(Term::Unsure, unsure)].into_iter().chain(rest.into_iter().map(|(term, risk)| (term, joined(risk)))).collect()
    }
}

/// risk(scout) ≤ CP(errors, N, δ/choices).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scout {
    /// N, the held-out rows.
    pub rows: u64,
    /// What the epochs cost.
    pub choices: u64,
    /// The scout's errors on them.
    pub errors: u64,
}

impl Theorem for Scout {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let delta = ledger.spend("errors of the scout", DELTA_SET + DELTA_REST).shared_by(self.choices);
        counted(self.errors, self.rows, delta)
    }
}

/// risk(twin) ≤ u + (1 − u)·CP(errors, sure rows, δ/choices), where u bounds the share of unsure rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Twin {
    /// The held-out rows.
    #[serde(flatten)]
    pub strata: Strata,
    /// The sure ones among them.
    pub rows: u64,
    /// The twin's errors on those.
    pub errors: u64,
}

impl Theorem for Twin {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let delta = ledger.spend("errors of the twin", DELTA_REST).shared_by(self.strata.choices);
        self.strata.join(self.rows, ledger, counted(self.errors, self.rows, delta))
    }
}
