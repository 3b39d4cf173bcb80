//! The tangent certificate: on sure rows, risk(F) ≤ kl⁻¹(loss, (κ + ln(choices·cells) + ln(2√N/δ)) / N) / Φ(t).

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};

use crate::activation::Minorant;
use crate::budget::{Ledger, Theorem};
use crate::kl::{kl_inverse_upper, pac_bayes_upper, probability_or_one};
use crate::normal::normal_cdf;
use crate::rounding::nudge_up;
use crate::term::{Stages, Term};
use crate::twin::{DELTA_REST, Strata};

/// The values that the offset t may take.
pub const OFFSETS: [f64; 8] = [-0.25, 0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0];

/// The values of σ, σ′, ζ and m, rising: 2^(j/2) for j = −24 … 7.
pub fn scales() -> impl Iterator<Item = f64> {
    (-12..4).flat_map(|power| [1.0, SQRT_2].map(|factor| libm::ldexp(factor, power)))
}

/// One choice of the theorem's constants. The bound pays for all such cells. Each list starts at the first layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TangentCell {
    /// σ, the noise on each layer's Z.
    pub sigma: Vec<f64>,
    /// σ′, the noise on each hidden layer's M.
    pub sigma_square: Vec<f64>,
    /// ζ, the size of each hidden layer's move at which the bound on it is tight.
    pub zeta: Vec<f64>,
    /// m, at least the move of the layer above each hidden layer.
    pub m: Vec<f64>,
    /// The offset of the loss, in deviations.
    pub t: f64,
    /// The bend of the activation's minorant.
    pub q: f64,
}

impl TangentCell {
    /// Whether it is one of the cells that were paid for, for a net of `depth` hidden layers.
    pub fn is_declared(&self, depth: usize, minorant: Minorant) -> bool {
        self.is_on_grid(depth, depth, minorant)
    }

    /// The same for a convolutional net, whose `zeta` holds τ, and whose `m` holds m and m∞.
    pub fn is_declared_for_convolution(&self, minorant: Minorant) -> bool {
        self.is_on_grid(1, 2, minorant)
    }

    fn is_on_grid(&self, depth: usize, norms: usize, minorant: Minorant) -> bool {
        let lists = [(&self.sigma, depth + 1), (&self.sigma_square, depth), (&self.zeta, depth), (&self.m, norms)];
        let is_scale = |value: &f64| scales().any(|scale| scale == *value);
        let has_scales = lists.iter().all(|(list, length)| list.len() == *length && list.iter().all(is_scale));
        // A probe has nothing that bends, so its q enters no formula and is no choice.
        let has_bend = depth == 0 || minorant.bends().contains(&self.q);
        has_scales && has_bend && OFFSETS.contains(&self.t)
    }
}

/// The logarithm of the number of cells, rounded up, for a net of `depth` hidden layers.
///
/// A linear probe has only σ and t to choose, whatever `minorant` is.
pub fn log_cells(depth: usize, minorant: Minorant) -> f64 {
    let bends = if depth == 0 { 1 } else { minorant.bends().len() };
    // Every layer has a σ, and every hidden layer also a σ′, a ζ and an m.
    log_cells_of(4 * depth + 1, bends)
}

/// The same for a convolutional net.
pub fn log_convolution_cells(minorant: Minorant) -> f64 {
    // σ₁, σ₂, σ′, τ, m and m∞.
    log_cells_of(6, minorant.bends().len())
}

fn log_cells_of(chosen_scales: usize, bends: usize) -> f64 {
    let log = |count: usize| libm::log(count as f64);
    nudge_up(chosen_scales as f64 * log(scales().count()) + log(OFFSETS.len() * bends))
}

/// What the tangent certificate measures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tangent {
    /// The held-out rows.
    #[serde(flatten)]
    pub strata: Strata,
    /// The sure ones among them.
    pub rows: u64,
    /// κ, the divergence of the net's noisy lifted point from the prior around the twin.
    pub kl: f64,
    /// The mean over those rows of the closed-form loss.
    pub loss: f64,
    /// The chosen cell. `None` where the theorem cannot be applied, and the bound is 1.
    pub cell: Option<TangentCell>,
    /// The logarithm of the number of cells.
    pub log_cells: f64,
    /// The largest share of the first layer's squared distance from the twin that one hidden unit makes up. It
    /// explains a large κ, and is no part of the bound.
    pub largest_unit_share: f64,
    /// For a convolution with many hidden values, whether only a few seen rows shaped the noise on its head.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub low_rank_head: bool,
}

impl Tangent {
    /// The evidence for weights to which the theorem cannot be applied.
    pub fn degenerate(strata: Strata) -> Self {
        let rows = strata.rows();
        Self {
            strata,
            rows,
            kl: f64::MAX,
            loss: 1.0,
            cell: None,
            log_cells: 0.0,
            largest_unit_share: 0.0,
            low_rank_head: false,
        }
    }

    /// The evidence where too few rows are sure for anything to be measured.
    pub fn unmeasured(strata: Strata) -> Self {
        Self { kl: 0.0, ..Self::degenerate(strata) }
    }
}

impl Theorem for Tangent {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let delta = ledger.spend("PAC-Bayes", DELTA_REST).shared_by(self.strata.choices);
        let loss = probability_or_one(self.loss);
        let rest = match &self.cell {
            Some(TangentCell { t, .. }) if OFFSETS.contains(t) && self.kl >= 0.0 && self.log_cells >= 0.0 => {
                let gibbs = pac_bayes_upper(loss, self.kl + self.log_cells, self.rows, delta.into_inner());
                vec![
                    (Term::Errors, loss),
                    (Term::Kl, kl_inverse_upper(loss, self.kl / self.rows as f64)),
                    (Term::Confidence, gibbs),
                    (Term::Factor, gibbs / normal_cdf(*t)),
                ]
            }
            None if self.kl == 0.0 => vec![(Term::Confidence, 1.0)],
            _ => vec![(Term::Degenerate, 1.0)],
        };
        self.strata.join(self.rows, ledger, rest)
    }
}
