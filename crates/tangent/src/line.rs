//! For one row and one rival: the line μ below the net's lead, and the deviation s of its noise.
//!
//! ```text
//! μ  = g_L·a_L + Σ g_ℓ·z_ℓ − Σ ( b_ℓ ‖z_ℓ‖²_D + gap_ℓ )
//! s² = Σ σ_ℓ² ρ_ℓ g_ℓᵀΩ_ℓ g_ℓ + Σ (σ′_ℓ b_ℓ ρ_ℓ)²
//! ```
//!
//! A [`Pair`] holds the few numbers in these that take a pass through the twin. From those, a [`Posterior`] gives μ and
//! s at any cell in a few steps, which is what makes a search over cells cheap.

use nonvac_bounds::normal_cdf;
use nonvac_bounds::tangent::TangentCell;

use crate::distance::variances_by_part;

/// The numbers of a [`Pair`] that belong to one hidden layer.
#[derive(Clone, Copy, Debug, Default)]
pub struct HiddenTerms {
    /// ρ = h̄ᵀΣh̄: the squared length of the layer's input, as the noise sees it.
    pub rho: f64,
    /// ‖z‖²_D, where z = ΔW̄h̄: how far the layer's own move shifts its outputs, squared.
    pub squared_shift: f64,
    /// gᵀΩg: the squared length of the lead's gradient by those outputs, as the noise sees it.
    pub squared_gradient: f64,
    /// q · max |cⱼ|/dⱼ: what the activation's curvature can take from the lead, per squared shift.
    pub bend: f64,
    /// Λ m ‖g of the layer above‖: what the move of the layer above can take from the lead, per shift.
    pub cross: f64,
}

/// The numbers of a [`Pair`] that belong to the whole net.
#[derive(Clone, Copy, Debug, Default)]
pub struct NetTerms {
    /// g_L·a_L + Σ g_ℓ·z_ℓ: the twin's lead plus its first-order change, less the allowance for `f32` rounding.
    pub tangent: f64,
    /// Σ eⱼ over all hidden units: what is given up to round off ReLU's kinks.
    pub kinks: f64,
    /// The ρ of the last layer.
    pub last_rho: f64,
}

/// One row and one rival, measured as far as that can be done without σ, σ′, ζ and t.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub net: NetTerms,
    /// From the first hidden layer up. A linear probe has none.
    pub hidden: &'a [HiddenTerms],
}

/// Many [`Pair`]s, stored flat.
#[derive(Default)]
pub struct Pairs {
    pub net: Vec<NetTerms>,
    /// By pair, and then by layer.
    pub hidden: Vec<HiddenTerms>,
}

impl Pairs {
    pub fn len(&self) -> usize {
        self.net.len()
    }

    pub fn get(&self, index: usize) -> Pair<'_> {
        let depth = self.hidden.len() / self.net.len();
        Pair { net: self.net[index], hidden: &self.hidden[index * depth..][..depth] }
    }

    pub fn append(&mut self, other: Self) {
        self.net.extend(other.net);
        self.hidden.extend(other.hidden);
    }
}

/// How one hidden layer splits the cost of its outputs' change, which has two causes. This is step 2 of the proof.
pub struct Rung {
    /// τ, the size of that change at which the bound on it is tight.
    tau: f64,
    /// τ_ℓ/ζ_ℓ, the factor with which the cost falls on the layer's own move.
    own: f64,
    /// τ_ℓ G_ℓ/τ_{ℓ−1}, the factor with which it falls on the change in the layer below.
    pub passed_down: f64,
}

/// The factors that a choice of ζ fixes for each hidden layer, and with them the line of any [`Pair`].
pub struct Ladder {
    pub rungs: Vec<Rung>,
}

impl Ladder {
    pub fn new(zetas: &[f64], gains: &[f64]) -> Self {
        let mut rungs: Vec<Rung> = Vec::new();
        for (&zeta, &gain) in zetas.iter().zip(gains) {
            let Some(below) = rungs.last() else {
                // τ₁ = ζ₁
                rungs.push(Rung { tau: zeta, own: 1.0, passed_down: 0.0 });
                continue;
            };
            // τ_ℓ = ζ_ℓ + G_ℓ τ_{ℓ−1}
            let tau = zeta + gain * below.tau;
            let passed_down = tau * gain / below.tau;
            rungs.push(Rung { tau, own: tau / zeta, passed_down });
        }
        Self { rungs }
    }

    /// The line μ, which is at most the net's lead over the pair's rival.
    ///
    /// `on_part` is called with the index of each part of θ, and the squared norm of the line's coefficients on that
    /// part. Noise of variance 1 on the part would add just that much to s².
    #[inline]
    pub fn line(&self, pair: Pair, mut on_part: impl FnMut(usize, f64)) -> f64 {
        let depth = pair.hidden.len();
        let mut mu = pair.net.tangent - pair.net.kinks;
        // The last layer's Z. Its Ω is I, and g = 1_y − 1_k has squared length 2.
        on_part(depth, 2.0 * pair.net.last_rho);

        let mut carry = 0.0;
        for layer in (0..depth).rev() {
            let (terms, rung) = (&pair.hidden[layer], &self.rungs[layer]);
            // total = bend + cross/(2τ) + carry
            let total = terms.bend + terms.cross / (2.0 * rung.tau) + carry;
            // b = total · τ/ζ
            let b = total * rung.own;
            // carry ← total · τ_ℓ G_ℓ/τ_{ℓ−1}
            carry = total * rung.passed_down;
            // μ loses b‖z‖²_D + cross · τ/2
            mu -= b * terms.squared_shift + terms.cross * rung.tau / 2.0;

            // The layer's Z: ρ · gᵀΩg
            on_part(layer, terms.squared_gradient * terms.rho);
            // The layer's M: (bρ)²
            on_part(depth + 1 + layer, (b * terms.rho).powi(2));
        }
        mu
    }
}

/// The net's lifted point with the Gaussian noise of one cell.
pub struct Posterior {
    ladder: Ladder,
    /// The variance of the noise on each part of θ.
    variances: Vec<f64>,
}

impl Posterior {
    pub fn new(cell: &TangentCell, gains: &[f64]) -> Self {
        Self { ladder: Ladder::new(&cell.zeta, gains), variances: variances_by_part(cell) }
    }

    /// The mean μ and the deviation s of the pair's line under the noise.
    #[inline]
    pub fn mean_and_deviation(&self, pair: Pair) -> (f64, f64) {
        let mut variance = 0.0;
        let mu = self.ladder.line(pair, |part, squared_norm| variance += self.variances[part] * squared_norm);
        (mu, variance.sqrt())
    }

    /// The [`clearance`] of the pair's line.
    #[inline]
    pub fn clearance(&self, pair: Pair) -> f64 {
        let (mu, s) = self.mean_and_deviation(pair);
        clearance(mu, s)
    }
}

/// How many deviations `s` the line's mean `mu` is above 0. Where that has no value it is −∞, the worst.
#[inline]
pub fn clearance(mu: f64, s: f64) -> f64 {
    let has_value = mu.is_finite() && s.is_finite() && (mu, s) != (0.0, 0.0);
    if has_value { mu / s } else { f64::NEG_INFINITY }
}

/// One row's loss, from the clearance of each of its rivals: at least the chance that some line falls to t·s or below.
pub fn row_loss(clearances: impl Iterator<Item = f64>, t: f64) -> f64 {
    // min(1, Σₖ Φ(t − μₖ/sₖ))
    let sum: f64 = clearances.map(|clearance| normal_cdf(t - clearance)).sum();
    sum.min(1.0)
}
