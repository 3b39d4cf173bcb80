//! The measurements of every theorem, as one type.

use serde::{Deserialize, Serialize};

use crate::budget::{Price, Theorem, apply};
use crate::counting::{Disagreement, Holdout, Test};
use crate::kind::Kind;
use crate::margin::Margin;
use crate::paper::{Sampled, Vote};
use crate::rounding::nudge_up;
use crate::tangent::Tangent;
use crate::term::Stages;
use crate::twin::{Scout, Strata, Twin};

/// The name of assumption ⋆ among a certificate's: the net errs at most twice as often as its stochastic version.
pub const STAR: &str = "star";

/// The measurements that one theorem turns into a bound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "theorem", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Evidence {
    /// `full` or `coupled`, for two classes.
    #[serde(rename = "3.2")]
    Vote(Vote),
    /// `full` or `coupled`, for more.
    #[serde(rename = "4.4")]
    Sampled(Sampled),
    /// `margin`.
    Margin(Margin),
    /// `holdout`.
    Holdout(Holdout),
    /// `disagreement`.
    Disagreement(Disagreement),
    /// `tangent`.
    Tangent(Tangent),
    /// `twin`.
    Twin(Twin),
    /// `scout`.
    Scout(Scout),
    /// `test`.
    Test(Test),
}

/// What every theorem must say of itself.
pub(crate) struct Outline<'a> {
    pub theorem: &'a dyn Theorem,
    /// The kinds that it proves, which are all about one net.
    pub kinds: &'static [Kind],
    /// What it needs beyond i.i.d. rows.
    pub assumes: &'static [&'static str],
    pub rows: u64,
}

impl Evidence {
    pub(crate) fn outline(&self) -> Outline<'_> {
        const PAPER: &[Kind] = &[Kind::Full, Kind::Coupled];
        let outline = |theorem, kinds, assumes, rows| Outline { theorem, kinds, assumes, rows };
        match self {
            Self::Vote(it) => outline(it, PAPER, &[], it.rows),
            Self::Sampled(it) => outline(it, PAPER, &[STAR], it.rows),
            Self::Margin(it) => outline(it, &[Kind::Margin], &[], it.rows),
            Self::Holdout(it) => outline(it, &[Kind::Holdout], &[], it.rows),
            Self::Disagreement(it) => outline(it, &[Kind::Disagreement], &[], it.prior.rows),
            Self::Tangent(it) => outline(it, &[Kind::Tangent], &[], it.rows),
            Self::Twin(it) => outline(it, &[Kind::Twin], &[], it.rows),
            Self::Scout(it) => outline(it, &[Kind::Scout], &[], it.rows),
            Self::Test(it) => outline(it, &[Kind::Test], &[], it.rows),
        }
    }

    /// Replaces each infinity and NaN by the largest number.
    pub(crate) fn saturate(&mut self) {
        let values = match self {
            Self::Vote(it) => it.unbounded_values(),
            Self::Sampled(it) => it.unbounded_values(),
            Self::Margin(it) => it.unbounded_values(),
            Self::Tangent(it) => it.unbounded_values(),
            Self::Holdout(_) | Self::Disagreement(_) | Self::Twin(_) | Self::Scout(_) | Self::Test(_) => Vec::new(),
        };
        values.into_iter().filter(|value| !value.is_finite()).for_each(|value| *value = f64::MAX);
    }

    /// The bound at its usual confidence, when it is one of `compared` that must hold together.
    pub fn bound_among(&self, compared: u64) -> f64 {
        bound_of(&apply(self.outline().theorem, Price { compared, ..Price::USUAL }).0)
    }

    /// How the scout divided the held-out rows, for a theorem that rests on that.
    pub fn strata(&self) -> Option<Strata> {
        match self {
            Self::Tangent(it) => Some(it.strata),
            Self::Twin(it) => Some(it.strata),
            _ => None,
        }
    }
}

pub(crate) fn bound_of(stages: &Stages) -> f64 {
    match stages.last() {
        // A whole number is a saturated bound, in which nothing was rounded down.
        Some(&(_, bound)) if bound == 1.0 || bound == 2.0 => bound,
        Some(&(_, bound)) => nudge_up(bound),
        None => 1.0,
    }
}
