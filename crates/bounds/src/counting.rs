//! The certificates that only count rows.

use serde::{Deserialize, Serialize};

use crate::binomial::clopper_pearson_upper;
use crate::budget::{Delta, Ledger, Theorem};
use crate::kl::probability_or_one;
use crate::term::{Stages, Term};

const DELTA: f64 = 0.035;

fn share(hits: u64, rows: u64) -> f64 {
    probability_or_one(hits as f64 / rows as f64)
}

/// The stages of a Clopper–Pearson limit.
pub(crate) fn counted(errors: u64, rows: u64, delta: Delta) -> Stages {
    vec![
        (Term::Errors, share(errors, rows)),
        (Term::Confidence, clopper_pearson_upper(errors, rows, delta.into_inner())),
    ]
}

/// risk(F) ≤ CP(errors, rows, δ), on a test set that guided no choice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// The size of the test set.
    pub rows: u64,
    /// The net's errors on it.
    pub errors: u64,
}

impl Theorem for Test {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        counted(self.errors, self.rows, ledger.spend("errors on the test set", DELTA))
    }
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

impl Theorem for Holdout {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        counted(self.errors, self.rows, ledger.spend("errors of the prefix net", DELTA).shared_by(self.candidates))
    }
}

/// Where the unlabelled rows of a [`Disagreement`] came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unlabelled {
    /// `data.unlabelled`.
    Supplied,
    /// The test set, without its labels.
    TestInputs,
}

/// risk(F) ≤ CP(G's errors, N, δ/(2E)) + CP(rows where F and G differ, M, δ/2).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disagreement {
    /// G's errors.
    #[serde(flatten)]
    pub prior: Holdout,
    /// Where the M rows came from.
    pub unlabelled: Unlabelled,
    /// M, the number of unlabelled rows.
    pub unlabelled_rows: u64,
    /// Those of them on which the nets differ.
    pub disagreements: u64,
}

impl Theorem for Disagreement {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let Holdout { rows, candidates, errors } = self.prior;
        let for_errors = ledger.spend("errors of the prefix net", DELTA / 2.0).shared_by(candidates);
        let for_differences = ledger.spend("disagreement of the two nets", DELTA / 2.0);
        let limit = clopper_pearson_upper(errors, rows, for_errors.into_inner())
            + clopper_pearson_upper(self.disagreements, self.unlabelled_rows, for_differences.into_inner());
        vec![
            (Term::Errors, share(errors, rows)),
            (Term::Disagreement, share(errors, rows) + share(self.disagreements, self.unlabelled_rows)),
            (Term::Confidence, limit),
        ]
    }
}
