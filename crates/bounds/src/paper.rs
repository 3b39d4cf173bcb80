//! The theorems of Biggs and Guedj, "Non-Vacuous Generalisation Bounds for Shallow Neural Networks" (ICML 2022).
//!
//! The net is F(x) = V φ(β U x̂), where x̂ is the row scaled to length 1, and the rows of U are u₁ … u_K. Each theorem
//! writes F as the mean of a *stochastic net*, bounds that net's risk by PAC-Bayes, and doubles the result:
//!
//! ```text
//! risk(F) ≤ 2 · kl⁻¹( L, (κ + ln(choices) + ln(2√N/δ)) / N )
//! ```
//!
//! L is the stochastic net's error on N rows that the prior has not seen, and κ is its divergence from that prior. The
//! prior is the same stochastic net around other weights, U⁰ and V⁰. They are the initialisation for the certificate
//! `full`, and the net trained on a prefix of the rows for `coupled`. The theorems differ only in L and κ.
//!
//! | theorem | net | κ | evidence |
//! | --- | --- | --- | --- |
//! | **3.2** | SHEL, two classes | T · Σₖ qₖ (β²‖uₖ−uₖ⁰‖² + ln(2qₖ/pₖ)), in [`vote_kl`] | [`Vote`] |
//! | **4.1** | SHEL | β²‖U−U⁰‖² + ‖V−V⁰‖²/(2σ_V²) | [`Sampled`] |
//! | **4.3** | GELU | (β² + 1/σ_U²)‖U−U⁰‖²/2 + ‖V−V⁰‖²/(2σ_V²) | [`Sampled`] |
//! | **4.4** | any with random units Qᵏ | Σₖ KL(Qᵏ, Pᵏ) + ‖V−V⁰‖²/(2σ_V²) | [`Sampled`] |
//!
//! Theorems 4.1 and 4.3 are cases of 4.4. The first term of their κ belongs to the random unit, so it is computed
//! beside that unit, by `kl` in `unit.rs` of the crates `nonvac-shel` and `nonvac-gelu`. The second is [`output_kl`].
//! Their L has no closed form, so `nonvac-stochastic` samples it, and Theorem 5.1 pays for that: see [`Sampling`].
//!
//! # Example
//!
//! Theorem 4.3, for a GELU net at given squared distances from its prior.
//!
//! ```
//! use nonvac_bounds::paper::{SIGMA_GRID, Sampled, output_kl};
//! use nonvac_bounds::{Evidence, Sampling};
//!
//! let (beta, sigma_u, sigma_v) = (5.0, 0.1, 0.1);
//! let (u_moved, v_moved) = (8.0, 4.0);
//! let hidden_kl = (beta * beta + 1.0 / (sigma_u * sigma_u)) * u_moved / 2.0;
//!
//! let evidence = Sampled {
//!     rows: 24_000,
//!     choices: (SIGMA_GRID.len() * SIGMA_GRID.len()) as u64,
//!     kl: hidden_kl + output_kl(v_moved, sigma_v),
//!     stochastic_error: 0.08,
//!     passes: 20,
//!     sampling: Sampling::Hoeffding,
//!     sampler_allowance: 0.0,
//!     sigma_u: Some(sigma_u),
//!     sigma_v,
//!     stochastic_test_error: None,
//! };
//! let certificate = Evidence::Sampled(evidence).certify();
//!
//! // The stochastic net errs on 8% of the rows, and its risk is at most about 16.5%. The net's is at most twice that.
//! assert!((0.32..0.34).contains(&certificate.bound));
//! assert!(certificate.assumes_star());
//! ```

use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

use crate::budget::{Ledger, Theorem};
use crate::kl::{Sampling, kl_inverse_upper, pac_bayes_upper, probability_or_one};
use crate::rounding::ROUNDING_ALLOWANCE;
use crate::term::{Stages, Term};

/// The chance that the PAC-Bayes inequality fails.
const DELTA: f64 = 0.025;
/// The chance that a sampled loss is further below its expectation than Theorem 5.1 allows.
const DELTA_SAMPLING: f64 = 0.01;

/// The step that all four theorems share: risk(F) ≤ 2 · kl⁻¹(L, (κ + ln(choices) + ln(2√N/δ)) / N).
///
/// It gives the bound after each term, so that a certificate can say what each one costs.
fn doubled_pac_bayes(loss: f64, kl: f64, rows: u64, choices: u64, ledger: &mut Ledger) -> Stages {
    // Sharing δ among the choices is what adds ln(choices).
    let delta = ledger.spend("PAC-Bayes", DELTA).shared_by(choices);
    let with_kl_alone = kl_inverse_upper(loss, kl / rows as f64);
    let stochastic_risk = pac_bayes_upper(loss, kl, rows, delta.into_inner());
    vec![(Term::Kl, with_kl_alone), (Term::Confidence, stochastic_risk), (Term::Factor, 2.0 * stochastic_risk)]
}

/// The evidence of **Theorem 3.2**, for a SHEL net on two classes.
///
/// Its stochastic net is a majority vote of T = [`VOTERS`] random hidden units. Wherever F errs, the vote errs at least
/// half of the time, so the factor 2 needs no assumption. The vote's error has a closed form, so nothing is sampled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    /// N, the rows that the prior has not seen.
    pub rows: u64,
    /// The number of declared candidate priors.
    pub choices: u64,
    /// κ, the vote's divergence from the prior's, from [`vote_kl`].
    pub kl: f64,
    /// L, the mean of [`vote_error`] over the rows.
    pub stochastic_error: f64,
}

impl Theorem for Vote {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let loss = probability_or_one(probability_or_one(self.stochastic_error) + ROUNDING_ALLOWANCE);
        let mut stages = vec![(Term::Errors, loss)];
        stages.extend(doubled_pac_bayes(loss, self.kl, self.rows, self.choices, ledger));
        stages
    }
}

/// T, the number of voters in Theorem 3.2.
pub const VOTERS: u64 = 500;

/// The divergence κ of Theorem 3.2. It is infinite where it has no value.
///
/// `v` and `prior_v` are the output weights of the net and of its prior, and `moved` holds each ‖uₖ−uₖ⁰‖².
pub fn vote_kl(v: &[f64], prior_v: &[f64], moved: &[f64], beta: f64) -> f64 {
    let l1_norm = |weights: &[f64]| weights.iter().map(|weight| weight.abs()).sum::<f64>();
    let (total, prior_total) = (l1_norm(v), l1_norm(prior_v));

    // κ = T · Σₖ qₖ (β²‖uₖ−uₖ⁰‖² + ln(2qₖ/pₖ))
    let mut per_voter = 0.0;
    for unit in 0..v.len() {
        // A voter is unit k with chance qₖ = |vₖ|/‖v‖₁. Under the prior, that chance is pₖ.
        let q = v[unit].abs() / total;
        let p = prior_v[unit].abs() / prior_total;
        if q != 0.0 {
            per_voter += q * (beta * beta * moved[unit] + libm::log(2.0 * q / p));
        }
    }
    let kl = VOTERS as f64 * per_voter;
    if kl > 0.0 { kl } else { f64::INFINITY }
}

/// The chance that the vote of Theorem 3.2 errs or ties, on a row whose margin y·F(x)/‖v‖₁ is `margin`.
pub fn vote_error(margin: f64) -> f64 {
    // Each voter is right with chance (1 + margin)/2. Rounding can push a margin just past 1.
    let chance = ((1.0 + margin) / 2.0).clamp(0.0, 1.0);
    match Binomial::new(chance, VOTERS) {
        Ok(right_voters) if margin.is_finite() => right_voters.cdf(VOTERS / 2),
        _ => 1.0,
    }
}

/// The evidence of **Theorem 4.4**, and so of **Theorem 4.1** (SHEL) and **Theorem 4.3** (GELU).
///
/// Its stochastic net has random hidden units, and Gaussian noise on V. With three or more classes the factor 2 is not
/// proved. It is assumption ⋆: that F errs at most twice as often as the stochastic net.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sampled {
    /// N, the rows that the prior has not seen.
    pub rows: u64,
    /// The cells of the grid of σ_U and σ_V, times the declared candidate priors.
    pub choices: u64,
    /// κ: the divergence of the hidden units from the prior's, plus [`output_kl`].
    pub kl: f64,
    /// The raw share of errors over `rows` × `passes` draws of fresh noise.
    pub stochastic_error: f64,
    /// Passes over the rows.
    pub passes: u64,
    /// How the estimate is paid for.
    pub sampling: Sampling,
    /// The most by which the sampler's departure from a Gaussian can lower a row's expected loss.
    pub sampler_allowance: f64,
    /// The deviation of the noise on U in Theorem 4.3. A SHEL unit has none to choose.
    pub sigma_u: Option<f64>,
    /// The deviation of the noise on V.
    pub sigma_v: f64,
    /// The stochastic net's error on the test set. Assumption ⋆ says that the net's own is at most twice this.
    pub stochastic_test_error: Option<f64>,
}

impl Theorem for Sampled {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let draws = self.rows.saturating_mul(self.passes);
        let loss = sampled_upper(self.stochastic_error, draws, self.sampler_allowance, self.sampling, ledger);
        let mut stages = vec![(Term::Errors, probability_or_one(self.stochastic_error)), (Term::Sampling, loss)];
        stages.extend(doubled_pac_bayes(loss, self.kl, self.rows, self.choices, ledger));
        stages
    }
}

/// The values that σ_U and σ_V range over.
pub const SIGMA_GRID: [f64; 16] =
    [0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.11, 0.12, 0.13, 0.14, 0.15, 0.16, 0.17, 0.18, 0.19, 0.2];

/// The output layer's part of κ in Theorems 4.1, 4.3 and 4.4, from `squared_distance` = ‖V−V⁰‖².
pub fn output_kl(squared_distance: f64, sigma_v: f64) -> f64 {
    // KL( N(V, σ_V² I), N(V⁰, σ_V² I) ) = ‖V−V⁰‖² / (2σ_V²)
    squared_distance / (2.0 * sigma_v * sigma_v)
}

/// Theorem 5.1: an upper bound on the expected loss, from its `mean` over so many `draws`, with every allowance added.
pub(crate) fn sampled_upper(mean: f64, draws: u64, allowance: f64, sampling: Sampling, ledger: &mut Ledger) -> f64 {
    let delta = ledger.spend("Monte Carlo", DELTA_SAMPLING);
    let expected = sampling.upper(mean, draws, delta.into_inner());
    probability_or_one(expected + probability_or_one(allowance) + ROUNDING_ALLOWANCE)
}
