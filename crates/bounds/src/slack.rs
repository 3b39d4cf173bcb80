//! How much of a counted bound is the price of having few rows.

use crate::budget::{Price, apply};
use crate::evidence::{Evidence, bound_of};

/// The gap between a bound and the error that was counted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slack {
    /// The gap.
    pub size: f64,
    /// The rows or groups that the bound was counted on.
    pub counted_on: u64,
    /// About so many would halve the gap, at the same error.
    pub halved_by: u64,
}

impl Evidence {
    /// The counted error, and the rows or groups behind it. `None` for a bound that does not only count.
    fn counted(&self) -> Option<(f64, u64)> {
        let of = |errors: u64, rows: u64| (errors as f64 / rows as f64, rows);
        Some(match self {
            Self::Scout(it) => of(it.errors, it.rows),
            Self::Holdout(it) => of(it.errors, it.rows),
            Self::Test(it) => of(it.errors, it.rows),
            Self::Twin(it) => of(it.strata.unsure + it.errors, it.strata.held_out),
            Self::Grouped(it) => (it.mean_share(), it.groups),
            _ => return None,
        })
    }

    fn repeated(&self, times: u64) -> Self {
        let mut evidence = self.clone();
        let counts = match &mut evidence {
            Self::Scout(it) => vec![&mut it.errors, &mut it.rows],
            Self::Holdout(it) => vec![&mut it.errors, &mut it.rows],
            Self::Test(it) => vec![&mut it.errors, &mut it.rows],
            Self::Twin(it) => vec![&mut it.errors, &mut it.rows, &mut it.strata.unsure, &mut it.strata.held_out],
            Self::Grouped(it) => it.tallies.iter_mut().map(|tally| &mut tally.groups).chain([&mut it.groups]).collect(),
            _ => Vec::new(),
        };
        counts.into_iter().for_each(|count| *count = count.saturating_mul(times));
        evidence
    }

    pub(crate) fn slack_at(&self, price: Price) -> Option<Slack> {
        let (error, counted_on) = self.counted().filter(|&(_, counted_on)| counted_on > 0)?;
        let slack_with = |times: u64| bound_of(&apply(&self.repeated(times), price).0) - error;
        let size = slack_with(1);
        let times = (2..=16).find(|&times| slack_with(times) <= 0.52 * size)?;
        Some(Slack { size, counted_on, halved_by: counted_on.saturating_mul(times) })
    }
}
