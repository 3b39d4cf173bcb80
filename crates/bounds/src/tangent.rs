//! The tangent certificate: on sure rows, risk(F) ≤ kl⁻¹(loss, (κ + ln(choices·cells) + ln(2√N/δ)) / N) / Φ(t).

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};

use crate::budget::{Ledger, Theorem};
use crate::kl::{kl_inverse_upper, pac_bayes_upper, probability_or_one};
use crate::term::{Stages, Term};
use crate::twin::{DELTA_REST, Strata};

/// What the tangent certificate measures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tangent {
    /// The held-out rows.
    #[serde(flatten)]
    pub strata: Strata,
    /// The sure ones among them.
    pub rows: u64,
    /// κ.
    pub kl: f64,
    /// The mean over those rows of the closed-form loss.
    pub loss: f64,
    /// The offset.
    pub t: f64,
    /// The logarithm of the number of cells.
    pub log_cells: f64,
}

impl Theorem for Tangent {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let delta = ledger.spend("PAC-Bayes", DELTA_REST).shared_by(self.strata.choices);
        let loss = probability_or_one(self.loss);
        let gibbs = pac_bayes_upper(loss, self.kl + self.log_cells, self.rows, delta.into_inner());
        let rest = vec![
            (Term::Errors, loss),
            (Term::Kl, kl_inverse_upper(loss, self.kl / self.rows as f64)),
            (Term::Confidence, gibbs),
            (Term::Factor, gibbs / (libm::erfc(-self.t / SQRT_2) / 2.0)),
        ];
        self.strata.join(self.rows, ledger, rest)
    }

    fn unbounded_values(&mut self) -> Vec<&mut f64> {
        vec![&mut self.kl, &mut self.loss]
    }
}
