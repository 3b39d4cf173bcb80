//! The theorems of Biggs and Guedj (2022): risk(F) ≤ 2·kl⁻¹(L, (κ + ln(choices) + ln(2√N/δ)) / N).

use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

use crate::budget::{Ledger, Theorem};
use crate::kl::{Sampling, kl_inverse_upper, pac_bayes_upper, probability_or_one};
use crate::rounding::ROUNDING_ALLOWANCE;
use crate::term::{Stages, Term};

const DELTA: f64 = 0.025;
const DELTA_SAMPLING: f64 = 0.01;

/// T of Theorem 3.2.
pub const VOTERS: u64 = 500;

/// The values that σ_U and σ_V range over.
pub const SIGMA_GRID: [f64; 16] =
    [0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.11, 0.12, 0.13, 0.14, 0.15, 0.16, 0.17, 0.18, 0.19, 0.2];

/// The output layer's part of κ in Theorem 4.4: ‖V−V⁰‖² / (2σ_V²).
pub fn output_kl(squared_distance: f64, sigma_v: f64) -> f64 {
    squared_distance / (2.0 * sigma_v * sigma_v)
}

/// κ of Theorem 3.2: T·Σₖ qₖ(β²‖uₖ−uₖ⁰‖² + ln(2qₖ/pₖ)). `moved` holds each ‖uₖ−uₖ⁰‖².
pub fn vote_kl(v: &[f64], prior_v: &[f64], moved: &[f64], beta: f64) -> f64 {
    let mass = |weights: &[f64]| weights.iter().map(|weight| weight.abs()).sum::<f64>();
    let (total, prior_total) = (mass(v), mass(prior_v));
    let per_voter = v.iter().zip(prior_v).zip(moved).map(|((v, prior_v), moved)| {
        let (q, p) = (v.abs() / total, prior_v.abs() / prior_total);
        if q == 0.0 { 0.0 } else { q * (beta * beta * moved + libm::log(2.0 * q / p)) }
    });
    let kl = VOTERS as f64 * per_voter.sum::<f64>();
    if kl > 0.0 { kl } else { f64::INFINITY }
}

/// The chance that a vote of T voters errs or ties, on a row whose margin y·F(x)/‖v‖₁ is `margin`.
pub fn vote_error(margin: f64) -> f64 {
    // Rounding can push a margin just past 1.
    match Binomial::new(((1.0 + margin) / 2.0).clamp(0.0, 1.0), VOTERS) {
        Ok(right) if margin.is_finite() => right.cdf(VOTERS / 2),
        _ => 1.0,
    }
}

fn doubled_pac_bayes(loss: f64, kl: f64, rows: u64, choices: u64, ledger: &mut Ledger) -> Stages {
    let gibbs = pac_bayes_upper(loss, kl, rows, ledger.spend("PAC-Bayes", DELTA).shared_by(choices).into_inner());
    vec![(Term::Kl, kl_inverse_upper(loss, kl / rows as f64)), (Term::Confidence, gibbs), (Term::Factor, 2.0 * gibbs)]
}

/// Theorem 3.2, for a binary SHEL net. Its loss is exact, and it needs no assumption.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    /// N, the rows that the prior has not seen.
    pub rows: u64,
    /// The number of declared candidate priors.
    pub choices: u64,
    /// κ.
    pub kl: f64,
    /// The mean of [`vote_error`] over the rows.
    pub stochastic_error: f64,
}

impl Theorem for Vote {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let loss = probability_or_one(probability_or_one(self.stochastic_error) + ROUNDING_ALLOWANCE);
        let rest = doubled_pac_bayes(loss, self.kl, self.rows, self.choices, ledger);
        [vec![(Term::Errors, loss)], rest].concat()
    }
}

/// Theorem 4.4 (and so 4.1 and 4.3) with Theorem 5.1. It holds under assumption ⋆.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sampled {
    /// N, the rows that the prior has not seen.
    pub rows: u64,
    /// σ grid cells × declared candidate priors.
    pub choices: u64,
    /// κ.
    pub kl: f64,
    /// The raw share of errors over `rows` × `passes` draws of fresh noise.
    pub stochastic_error: f64,
    /// Passes over the rows.
    pub passes: u64,
    /// How the estimate is paid for.
    pub sampling: Sampling,
    /// The most by which the sampler's departure from a Gaussian can lower a row's expected loss.
    pub sampler_allowance: f64,
    /// Absent for a hidden unit with no scale of its own.
    pub sigma_u: Option<f64>,
    /// The deviation of the noise on V.
    pub sigma_v: f64,
    /// The stochastic net's error on the test set. Assumption ⋆ says that the net's own is at most twice this.
    pub stochastic_test_error: Option<f64>,
}

/// The expected loss that a sampled `mean` allows, with every allowance added.
pub(crate) fn sampled_upper(mean: f64, draws: u64, allowance: f64, sampling: Sampling, ledger: &mut Ledger) -> f64 {
    let expected = sampling.upper(mean, draws, ledger.spend("Monte Carlo", DELTA_SAMPLING).into_inner());
    probability_or_one(expected + probability_or_one(allowance) + ROUNDING_ALLOWANCE)
}

impl Theorem for Sampled {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let draws = self.rows.saturating_mul(self.passes);
        let loss = sampled_upper(self.stochastic_error, draws, self.sampler_allowance, self.sampling, ledger);
        let rest = doubled_pac_bayes(loss, self.kl, self.rows, self.choices, ledger);
        [vec![(Term::Errors, probability_or_one(self.stochastic_error)), (Term::Sampling, loss)], rest].concat()
    }
}
