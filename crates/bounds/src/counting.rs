//! The two certificates that only count rows.

use serde::{Deserialize, Serialize};

use crate::binomial::clopper_pearson_upper;
use crate::budget::Ledger;
use crate::certificate::{Stages, Term};
use crate::kl::probability_or_one;

const DELTA: f64 = 0.035;

fn share(hits: u64, rows: u64) -> f64 {
    probability_or_one(hits as f64 / rows as f64)
}

/// risk(G) ≤ CP(errors, N, δ/E), for the prefix net G.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holdout {
    /// N, the size of the bound set.
    pub rows: u64,
    /// E, the number of declared candidates for G.
    pub candidates: u64,
    /// G's errors on the bound set.
    pub errors: u64,
}

impl Holdout {
    pub(crate) fn stages(&self, ledger: &mut Ledger) -> Stages {
        let delta = ledger.spend("errors of the prefix net", DELTA).shared_by(self.candidates);
        vec![
            (Term::Errors, share(self.errors, self.rows)),
            (Term::Confidence, clopper_pearson_upper(self.errors, self.rows, delta)),
        ]
    }
}

/// Where the unlabelled rows of a [`Disagreement`] came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unlabelled {
    Supplied,
    TestInputs,
}

/// risk(F) ≤ CP(G's errors, N, δ/(2E)) + CP(rows where F and G differ, M, δ/2).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disagreement {
    #[serde(flatten)]
    pub prior: Holdout,
    pub unlabelled: Unlabelled,
    /// M.
    pub unlabelled_rows: u64,
    pub disagreements: u64,
}

impl Disagreement {
    pub(crate) fn stages(&self, ledger: &mut Ledger) -> Stages {
        let Holdout { rows, candidates, errors } = self.prior;
        let for_errors = ledger.spend("errors of the prefix net", DELTA / 2.0).shared_by(candidates);
        let for_differences = ledger.spend("disagreement of the two nets", DELTA / 2.0);
        let limit = clopper_pearson_upper(errors, rows, for_errors)
            + clopper_pearson_upper(self.disagreements, self.unlabelled_rows, for_differences);
        vec![
            (Term::Errors, share(errors, rows)),
            (Term::Disagreement, share(errors, rows) + share(self.disagreements, self.unlabelled_rows)),
            (Term::Confidence, limit),
        ]
    }
}
