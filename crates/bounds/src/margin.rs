//! The margin certificate: risk(F) ≤ CP(rows in B, N, δ_B/(E·|g grid|)) + kl⁻¹(L, (κ + …)/N) / c.

use serde::{Deserialize, Serialize};

use crate::binomial::clopper_pearson_upper;
use crate::budget::{Ledger, Theorem};
use crate::kl::{Sampling, kl_inverse_upper, kl_lower, pac_bayes_upper, probability_or_one};
use crate::normal::{normal_cdf, normal_density};
use crate::paper::{output_kl, sampled_upper};
use crate::term::{Stages, Term};

const DELTA_UNSURE: f64 = 0.005;
const DELTA_PAC_BAYES: f64 = 0.02;

/// A row whose noise deviation s is above this has loss 1.
pub const MAX_DEVIATION: f64 = 0.6;
/// The values of s₀.
pub const S0_GRID: [f64; 7] = [0.05, 0.07, 0.1, 0.14, 0.2, 0.28, 0.4];
/// The values of σ_V.
pub const SIGMA_V_GRID: [f64; 6] = [0.01, 0.015, 0.025, 0.04, 0.06, 0.09];
/// The values of η.
pub const ETA_GRID: [f64; 3] = [1.05, 1.2, 2.0];
/// The values of t.
pub const T_GRID: [f64; 4] = [-0.5, 0.0, 0.5, 1.0];
/// The values of w.
pub const W_GRID: [f64; 3] = [1.0, 1.5, 2.5];
/// In rising order. `None` is −∞: B is empty.
pub const G_GRID: [Option<f64>; 9] =
    [None, Some(0.0), Some(0.05), Some(0.1), Some(0.15), Some(0.2), Some(0.3), Some(0.4), Some(0.6)];

const CELLS: u64 =
    (S0_GRID.len() * SIGMA_V_GRID.len() * ETA_GRID.len() * T_GRID.len() * W_GRID.len() * G_GRID.len()) as u64;

/// One choice of the theorem's constants, each from its grid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MarginCell {
    /// The scale of the noise on the pre-activations.
    pub s0: f64,
    /// The deviation of the noise on V.
    pub sigma_v: f64,
    /// How much longer than the prefix net's a hidden vector may be.
    pub eta: f64,
    /// Where the ramp starts to fall.
    pub t: f64,
    /// The ramp's width.
    pub w: f64,
    /// The margin up to which a row is in B.
    pub g: Option<f64>,
}

impl MarginCell {
    /// Whether the union bound paid for this cell.
    pub fn is_declared(&self) -> bool {
        S0_GRID.contains(&self.s0)
            && SIGMA_V_GRID.contains(&self.sigma_v)
            && ETA_GRID.contains(&self.eta)
            && T_GRID.contains(&self.t)
            && W_GRID.contains(&self.w)
            && G_GRID.contains(&self.g)
    }

    /// κ, from tr((U−Uⁿ) Σ⁻¹ (U−Uⁿ)ᵀ) and ‖V−Vⁿ‖².
    pub fn kl(&self, beta: f64, shaped_distance: f64, output_distance: f64) -> f64 {
        beta * beta * shaped_distance / (2.0 * self.s0 * self.s0) + output_kl(output_distance, self.sigma_v)
    }
}

/// c = 1 − E(rZ − t)₊ / w, rounded down: the least expected loss on a row where the net errs.
pub fn loss_floor_lower(r: f64, t: f64, w: f64) -> f64 {
    // E(rZ − t)₊ = r·Φ′(t/r) − t·Φ(−t/r)
    let mean_excess = r * normal_density(t / r) - t * normal_cdf(-t / r);
    let floor = 1.0 - mean_excess / w - 1e-12;
    if r >= 1.0 && w > 0.0 && floor > 0.0 { floor } else { 0.0 }
}

/// The covariance Σ of the noise on each row of U.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoiseShape {
    /// (C + 10⁻⁵ I)^(−1/3), scaled so that tr(ΣC) = 1, for the prefix's second moment C.
    Shaped,
    /// Σ = I.
    Identity,
}

/// What the margin certificate measures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Margin {
    /// N, the size of the bound set.
    pub rows: u64,
    /// E, the number of declared candidates for the prefix net.
    pub candidates: u64,
    /// κ, the divergence of the noisy net from the noisy prefix net.
    pub kl: f64,
    /// The raw mean of ℓ·1[row ∉ B] over `rows` × `passes` draws of fresh noise.
    pub stochastic_error: f64,
    /// Passes over the rows.
    pub passes: u64,
    /// The most by which the sampler's departure from a Gaussian can lower a row's expected loss.
    pub sampler_allowance: f64,
    /// The chosen cell.
    #[serde(flatten)]
    pub cell: MarginCell,
    /// Which covariance Σ the noise had.
    pub noise: NoiseShape,
    /// The rows in B.
    pub unsure_rows: u64,
    /// How much wider the net's gaps between output rows are than the prefix net's.
    pub r: f64,
}

impl Margin {
    /// A quick test for a search: when it is false, the bound is not below `bound`, or c is not positive.
    pub fn might_beat(&self, bound: f64) -> bool {
        let rows = self.rows as f64;
        let floor = loss_floor_lower(self.r, self.cell.t, self.cell.w);
        let room = (bound - self.unsure_rows as f64 / rows) * floor;
        let loss = self.stochastic_error;
        floor > 0.0 && (room >= 1.0 || (room > loss && kl_lower(loss, room) > self.kl / rows))
    }
}

impl Theorem for Margin {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let for_unsure = ledger.spend("rows on which the prefix net is unsure", DELTA_UNSURE);
        let unsure = match self.cell.g {
            None => 0.0,
            Some(_) => {
                let delta = for_unsure.shared_by(self.candidates).shared_by(G_GRID.len() as u64);
                clopper_pearson_upper(self.unsure_rows, self.rows, delta.into_inner())
            }
        };
        let draws = self.rows.saturating_mul(self.passes);
        let loss = sampled_upper(self.stochastic_error, draws, self.sampler_allowance, Sampling::Kl, ledger);
        let delta = ledger.spend("PAC-Bayes", DELTA_PAC_BAYES).shared_by(self.candidates).shared_by(CELLS);
        let gibbs = pac_bayes_upper(loss, self.kl, self.rows, delta.into_inner());
        let floor = loss_floor_lower(self.r, self.cell.t, self.cell.w);
        if floor <= 0.0 || !self.cell.is_declared() {
            return vec![(Term::Degenerate, 1.0)];
        }
        vec![
            (Term::Unsure, unsure),
            (Term::Errors, unsure + probability_or_one(self.stochastic_error)),
            (Term::Sampling, unsure + loss),
            (Term::Kl, unsure + kl_inverse_upper(loss, self.kl / self.rows as f64)),
            (Term::Confidence, unsure + gibbs),
            (Term::Factor, unsure + gibbs / floor),
        ]
    }
}
