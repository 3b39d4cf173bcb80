//! A certificate: the measurements, and the bound that follows from them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::budget::{Ledger, Spent};
use crate::counting::{Disagreement, Holdout};
use crate::margin::Margin;
use crate::paper::{Sampled, Vote};
use crate::rounding::nudge_up;

/// The name of assumption ⋆ in [`Certificate::assumes`]: the net errs at most twice as often as its stochastic twin.
pub const STAR: &str = "star";

/// The certificates that a run can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Full,
    Coupled,
    Margin,
    Holdout,
    Disagreement,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Full, Self::Coupled, Self::Margin, Self::Holdout, Self::Disagreement];

    pub fn name(self) -> &'static str {
        match self {
            Self::Full => "full",
            Self::Coupled => "coupled",
            Self::Margin => "margin",
            Self::Holdout => "holdout",
            Self::Disagreement => "disagreement",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The net whose true error is bounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    /// The net trained on all rows.
    Net,
    /// The net trained on the prefix.
    Prior,
}

/// A part of a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Term {
    Unsure,
    Errors,
    Disagreement,
    Sampling,
    Kl,
    Confidence,
    Factor,
    Degenerate,
}

impl fmt::Display for Term {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Unsure => "unsure rows",
            Self::Errors => "errors",
            Self::Disagreement => "disagreement",
            Self::Sampling => "sampling",
            Self::Kl => "KL term",
            Self::Confidence => "confidence",
            Self::Factor => "factor",
            Self::Degenerate => "degenerate weights",
        })
    }
}

impl Term {
    fn remedy(self) -> &'static str {
        match self {
            Self::Unsure => "the prefix net is wrong or unsure on many rows; try a larger coupling.prefix or more rows",
            Self::Errors => {
                "the net, with its noise, errs on many rows; check the labels, or try data.standardise and \
                 data.constant_feature on tabular data"
            }
            Self::Disagreement => "the net and the prefix net differ on many rows; try a larger coupling.prefix",
            Self::Sampling => "try more certify.passes",
            Self::Kl => {
                "the net moved far from its prior for so few rows; stop earlier with a higher train.stop_loss, or \
                 use more rows"
            }
            Self::Confidence => "the bound set is small; use more rows or a smaller coupling.prefix",
            Self::Factor | Self::Degenerate => {
                "the weights are not finite, are huge, or have output rows that coincide or differ widely from the \
                 prior's; try a lower train.learning_rate"
            }
        }
    }
}

/// What one [`Term`] adds to a bound, given the terms before it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub term: Term,
    pub cost: f64,
}

/// The running value of a bound after each term. The last is the bound.
pub(crate) type Stages = Vec<(Term, f64)>;

/// The measurements that one theorem turns into a bound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "theorem", rename_all = "lowercase")]
pub enum Evidence {
    #[serde(rename = "3.2")]
    Vote(Vote),
    #[serde(rename = "4.4")]
    Sampled(Sampled),
    Margin(Margin),
    Holdout(Holdout),
    Disagreement(Disagreement),
}

impl Evidence {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        match self {
            Self::Vote(evidence) => evidence.stages(ledger),
            Self::Sampled(evidence) => evidence.stages(ledger),
            Self::Margin(evidence) => evidence.stages(ledger),
            Self::Holdout(evidence) => evidence.stages(ledger),
            Self::Disagreement(evidence) => evidence.stages(ledger),
        }
    }

    /// The bound when it is one of `compared` that must hold together.
    pub fn bound_among(&self, compared: u64) -> f64 {
        bound_of(&self.stages(&mut Ledger::new(compared)))
    }

    /// Applies the theorem.
    pub fn certify(mut self) -> Certificate {
        let mut ledger = Ledger::new(1);
        let stages = self.stages(&mut ledger);
        let (confidence, ledger) = ledger.close();
        let before = std::iter::once(0.0).chain(stages.iter().map(|stage| stage.1));
        let breakdown = stages.iter().zip(before).map(|(&(term, after), before)| Cost { term, cost: after - before });
        self.saturate();
        Certificate {
            bound: bound_of(&stages),
            confidence,
            certifies: if matches!(self, Self::Holdout(_)) { Subject::Prior } else { Subject::Net },
            assumes: if matches!(self, Self::Sampled(_)) { vec![STAR.to_owned()] } else { Vec::new() },
            breakdown: breakdown.collect(),
            ledger,
            evidence: self,
        }
    }

    /// JSON has no infinity or NaN. The largest number gives the same bound.
    fn saturate(&mut self) {
        let values = match self {
            Self::Vote(evidence) => vec![&mut evidence.kl, &mut evidence.stochastic_error],
            Self::Sampled(evidence) => vec![&mut evidence.kl, &mut evidence.stochastic_error],
            Self::Margin(evidence) => vec![&mut evidence.kl, &mut evidence.stochastic_error, &mut evidence.r],
            Self::Holdout(_) | Self::Disagreement(_) => Vec::new(),
        };
        values.into_iter().filter(|value| !value.is_finite()).for_each(|value| *value = f64::MAX);
    }
}

fn bound_of(stages: &Stages) -> f64 {
    match stages.last() {
        // A whole number is a saturated bound, in which nothing was rounded down.
        Some(&(_, bound)) if bound == 1.0 || bound == 2.0 => bound,
        Some(&(_, bound)) => nudge_up(bound),
        None => 1.0,
    }
}

/// An upper bound on a net's true error, which holds with probability `confidence` over the data and the noise.
///
/// Every certificate needs independent, identically distributed rows. `assumes` lists what it needs beyond that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Certificate {
    /// Not clipped: from 1 up it is vacuous.
    pub bound: f64,
    pub confidence: f64,
    pub certifies: Subject,
    pub assumes: Vec<String>,
    #[serde(flatten)]
    pub evidence: Evidence,
    pub ledger: Vec<Spent>,
    /// The costs add up to the bound.
    pub breakdown: Vec<Cost>,
}

impl Certificate {
    /// The number of labelled rows that the bound was measured on.
    pub fn rows(&self) -> u64 {
        match &self.evidence {
            Evidence::Vote(Vote { rows, .. })
            | Evidence::Sampled(Sampled { rows, .. })
            | Evidence::Margin(Margin { rows, .. })
            | Evidence::Holdout(Holdout { rows, .. })
            | Evidence::Disagreement(Disagreement { prior: Holdout { rows, .. }, .. }) => *rows,
        }
    }

    fn kl_and_stochastic_error(&self) -> Option<(f64, f64)> {
        match &self.evidence {
            Evidence::Vote(Vote { kl, stochastic_error, .. })
            | Evidence::Sampled(Sampled { kl, stochastic_error, .. })
            | Evidence::Margin(Margin { kl, stochastic_error, .. }) => Some((*kl, *stochastic_error)),
            Evidence::Holdout(_) | Evidence::Disagreement(_) => None,
        }
    }

    pub fn kl(&self) -> Option<f64> {
        self.kl_and_stochastic_error().map(|pair| pair.0)
    }

    pub fn stochastic_error(&self) -> Option<f64> {
        self.kl_and_stochastic_error().map(|pair| pair.1)
    }

    /// The stochastic net's test error, for a certificate that rests on assumption ⋆.
    pub fn stochastic_test_error(&self) -> Option<f64> {
        match &self.evidence {
            Evidence::Sampled(evidence) => evidence.stochastic_test_error,
            _ => None,
        }
    }

    /// The bound that still holds after this certificate was picked as the best of `compared`.
    pub fn among(&self, compared: u64) -> f64 {
        self.evidence.bound_among(compared)
    }

    /// For a vacuous bound, the term that costs most and what would help.
    pub fn advice(&self) -> Option<String> {
        // The factor only multiplies the other terms, so it is never the cause by itself.
        let causes = self.breakdown.iter().filter(|cost| cost.term != Term::Factor);
        let Cost { term, cost } = causes.max_by(|a, b| a.cost.total_cmp(&b.cost))?;
        (self.bound >= 1.0).then(|| format!("the largest part is {term} ({cost:.2}): {}", term.remedy()))
    }
}
