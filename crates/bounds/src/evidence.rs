//! The measurements of every theorem, as one type.

use serde::{Deserialize, Serialize};

use crate::baselines::{COMPARISON_ONLY, Draw, Gibbs, Spectral};
use crate::budget::{Ledger, Price, Theorem, apply};
use crate::counting::{Disagreement, Holdout, Test};
use crate::groups::Grouped;
use crate::kind::Kind;
use crate::margin::Margin;
use crate::nets::Subject;
use crate::outside::{AUTHORS_THEOREM, Declaration, Outside, Unseen};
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
    /// The evidence of `margin`.
    Margin(Margin),
    /// The evidence of `holdout`.
    Holdout(Holdout),
    /// The evidence of `disagreement`.
    Disagreement(Disagreement),
    /// The evidence of `tangent`.
    Tangent(Tangent),
    /// The evidence of `twin`.
    Twin(Twin),
    /// The evidence of `scout`.
    Scout(Scout),
    /// The evidence of `test`.
    Test(Test),
    /// `scout`, `holdout` or `test`, on rows in groups.
    Grouped(Grouped),
    /// The evidence of `gibbs`.
    Gibbs(Gibbs),
    /// The evidence of `draw`.
    Draw(Draw),
    /// The evidence of `spectral`.
    Spectral(Spectral),
    /// A bound from outside nonvac.
    Outside(Box<Outside>),
}

/// What every theorem must say of itself.
pub(crate) struct Outline<'a> {
    pub theorem: &'a dyn Theorem,
    /// The names of the kinds that it proves.
    pub kinds: Vec<&'a str>,
    pub subject: Subject,
    /// What it needs beyond i.i.d. rows.
    pub assumes: Vec<&'a str>,
    pub rows: u64,
}

impl Evidence {
    /// Applies an outside theorem at `confidence`. Each of its δs is shared among the choices of its reference, and
    /// with a twin the rows that the scout is unsure of are added as errors.
    pub fn outside(
        declaration: Declaration,
        theorem: &dyn Theorem,
        unseen: Unseen,
        confidence: Option<f64>,
    ) -> Result<Self, String> {
        let outside = Outside::new(declaration, theorem, unseen, confidence)?;
        Ok(Self::Outside(Box::new(outside)))
    }

    pub(crate) fn outline(&self) -> Outline<'_> {
        const PAPER: &[Kind] = &[Kind::Full, Kind::Coupled];
        let outline = |theorem, kinds: &[Kind], assumes: &[&'static str], rows| Outline {
            theorem,
            kinds: kinds.iter().map(|kind| kind.name()).collect(),
            subject: kinds[0].facts().subject,
            assumes: assumes.to_vec(),
            rows,
        };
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
            Self::Grouped(it) => match it.net {
                Subject::Scout => outline(it, &[Kind::Scout], &[], it.rows()),
                Subject::Prior => outline(it, &[Kind::Holdout], &[], it.rows()),
                _ => outline(it, &[Kind::Test], &[], it.rows()),
            },
            Self::Gibbs(it) => outline(it, &[Kind::Gibbs], &[], it.measured().0),
            Self::Draw(it) => outline(it, &[Kind::Draw], &[], it.rows),
            Self::Spectral(it) => outline(it, &[Kind::Spectral], &[COMPARISON_ONLY], it.rows),
            Self::Outside(it) => Outline {
                theorem: it.as_ref(),
                kinds: vec![&it.declaration.name],
                subject: it.declaration.subject,
                assumes: [AUTHORS_THEOREM]
                    .into_iter()
                    .chain(it.declaration.assumes.iter().map(String::as_str))
                    .collect(),
                rows: it.unseen.rows,
            },
        }
    }

    /// Replaces each infinity and NaN, which JSON cannot hold, by the largest number. That gives the same bound.
    pub(crate) fn saturate(&mut self) {
        let values = match self {
            Self::Vote(it) | Self::Gibbs(Gibbs::Vote(it)) => vec![&mut it.kl, &mut it.stochastic_error],
            Self::Sampled(it) | Self::Gibbs(Gibbs::Sampled(it)) => vec![&mut it.kl, &mut it.stochastic_error],
            Self::Margin(it) => vec![&mut it.kl, &mut it.stochastic_error, &mut it.r],
            Self::Tangent(it) => vec![&mut it.kl, &mut it.loss],
            Self::Draw(it) => vec![&mut it.log_ratio],
            Self::Spectral(it) => {
                it.spectral_norms.iter_mut().chain(&mut it.moves).chain([&mut it.data_norm]).collect()
            }
            Self::Outside(it) => it.measurements.values_mut().collect(),
            Self::Holdout(_)
            | Self::Disagreement(_)
            | Self::Twin(_)
            | Self::Scout(_)
            | Self::Test(_)
            | Self::Grouped(_) => Vec::new(),
        };
        values.into_iter().filter(|value| !value.is_finite()).for_each(|value| *value = f64::MAX);
    }

    /// The bound at its usual confidence, when it is one of `compared` that must hold together.
    pub fn bound_among(&self, compared: u64) -> f64 {
        bound_of(&apply(self, Price { compared, ..Price::USUAL }).0)
    }

    /// How the scout divided the held-out rows, for a theorem that rests on that.
    pub fn strata(&self) -> Option<Strata> {
        match self {
            Self::Tangent(it) => Some(it.strata),
            Self::Twin(it) => Some(it.strata),
            Self::Draw(it) => Some(it.strata),
            Self::Outside(it) => it.unseen.strata,
            _ => None,
        }
    }
}

impl Theorem for Evidence {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        self.outline().theorem.stages(ledger)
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
