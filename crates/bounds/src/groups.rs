//! The bound by betting, for rows that come in independent groups.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::budget::{Ledger, Theorem};
use crate::kl::{bisect_upper, probability_or_one, surprise};
use crate::nets::Subject;
use crate::term::{Stages, Term};

const DELTA: f64 = 0.035;

/// Λ. The bets are constant, so the order of the groups does not matter.
fn bets() -> impl Iterator<Item = f64> {
    [1.0, 0.9, 0.75, 0.5, 0.35].into_iter().chain((2..=10).map(|halvings| libm::ldexp(1.0, -halvings)))
}

/// So many groups each have this many rows, and this many errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupTally {
    /// In each group.
    pub rows: u64,
    /// In each group.
    pub errors: u64,
    /// Their number.
    pub groups: u64,
}

impl GroupTally {
    fn share(&self) -> f64 {
        probability_or_one(self.errors as f64 / self.rows as f64)
    }
}

/// `scout`, `holdout` or `test` on groups: it bounds the expected share of a new group's rows that are wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grouped {
    /// The scout, the prior, or for a test set the trained net.
    pub net: Subject,
    /// G, the groups that it has not seen.
    pub groups: u64,
    /// What the choice of that net costs.
    pub choices: u64,
    /// Rising by rows, and then by errors.
    pub tallies: Vec<GroupTally>,
}

impl Grouped {
    /// From each group's rows and errors.
    pub fn new(net: Subject, choices: u64, counts: impl IntoIterator<Item = (u64, u64)>) -> Self {
        let mut alike = BTreeMap::<(u64, u64), u64>::new();
        counts.into_iter().for_each(|count| *alike.entry(count).or_default() += 1);
        let tallies = alike.iter().map(|(&(rows, errors), &groups)| GroupTally { rows, errors, groups }).collect();
        Self { net, groups: alike.values().sum(), choices, tallies }
    }

    pub(crate) fn rows(&self) -> u64 {
        self.tallies.iter().fold(0, |rows, tally| rows.saturating_add(tally.rows.saturating_mul(tally.groups)))
    }

    pub(crate) fn mean_share(&self) -> f64 {
        let total: f64 = self.tallies.iter().map(|tally| tally.share() * tally.groups as f64).sum();
        probability_or_one(total / self.groups as f64)
    }

    /// A value at or below ln W(`risk`). The wealth itself would overflow, and then give too small a bound.
    fn log_wealth_lower(&self, risk: f64) -> f64 {
        let of_bet = |bet: f64| {
            let gain =
                |tally: &GroupTally| tally.groups as f64 * libm::log1p(bet * (risk - tally.share()) / (1.0 - risk));
            self.tallies.iter().map(gain).map(|gain| gain - 1e-11 * gain.abs()).sum::<f64>()
        };
        let logs: Vec<f64> = bets().map(of_bet).collect();
        let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        top + libm::log(logs.iter().map(|log| libm::exp(log - top)).sum::<f64>() / logs.len() as f64) - 1e-11
    }
}

impl Theorem for Grouped {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let level = surprise(ledger.spend("errors in the groups", DELTA).shared_by(self.choices).into_inner());
        if self.tallies.iter().try_fold(0_u64, |sum, tally| sum.checked_add(tally.groups)) != Some(self.groups) {
            return vec![(Term::Degenerate, 1.0)];
        }
        // At the mean share no bet gains, so the bound lies above it.
        let bound = bisect_upper(self.mean_share(), |risk| self.log_wealth_lower(risk) > level);
        vec![(Term::Errors, self.mean_share()), (Term::Confidence, bound)]
    }
}
