//! The parts of a bound.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A part of a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Term {
    /// The rows that are counted as errors because a prior is unsure of them.
    Unsure,
    /// The measured loss.
    Errors,
    /// The rows on which two nets differ.
    Disagreement,
    /// The price of estimating the loss by Monte Carlo.
    Sampling,
    /// The distance from the prior.
    Kl,
    /// The price of the confidence, and of every choice.
    Confidence,
    /// The step from the stochastic net to the deterministic one.
    Factor,
    /// The theorem cannot be applied to these weights.
    Degenerate,
    /// The layers' norms, over the margin.
    Norms,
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
            Self::Norms => "norms",
        })
    }
}

impl Term {
    pub(crate) fn remedy(self) -> &'static str {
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
            Self::Norms => "a bound from norms needs far more rows; try another certificate",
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
    /// The part.
    pub term: Term,
    /// What it adds.
    pub cost: f64,
}

/// The running value of a bound after each term. The last is the bound.
pub type Stages = Vec<(Term, f64)>;
