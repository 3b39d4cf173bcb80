//! μ and s: for one row and one rival, the line below the net's lead and the deviation of its noise.

use nonvac_bounds::tangent::Cell;

use crate::activation::normal_cdf;

/// What one hidden layer adds to a [`Pair`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    /// ρ.
    pub rho: f64,
    /// ‖z‖²_D.
    pub shift: f64,
    /// gᵀΩg.
    pub pull: f64,
    /// q · max |cⱼ|/dⱼ.
    pub bend: f64,
    /// Λ m ‖g of the layer above‖.
    pub cross: f64,
}

/// What the last layer adds to a [`Pair`], and what the layers add up to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Head {
    /// The twin's lead + Σ g·z, less what `f32` rounding could take from the net's lead.
    pub level: f64,
    /// Σ e.
    pub kinks: f64,
    /// ρ of the last layer.
    pub rho: f64,
}

/// One row and one rival, measured as far as that can be done without σ, σ′, ζ and t.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub head: Head,
    pub steps: &'a [Step],
}

/// Many [`Pair`]s, stored flat.
#[derive(Default)]
pub struct Pairs {
    pub heads: Vec<Head>,
    pub steps: Vec<Step>,
}

impl Pairs {
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    pub fn get(&self, index: usize) -> Pair<'_> {
        let depth = self.steps.len() / self.heads.len();
        Pair { head: self.heads[index], steps: &self.steps[index * depth..][..depth] }
    }

    pub fn append(&mut self, other: Self) {
        self.heads.extend(other.heads);
        self.steps.extend(other.steps);
    }
}

/// The factors of one hidden layer that ζ and G fix.
pub struct Rung {
    tau: f64,
    /// τ/ζ.
    own: f64,
    /// τG/τ of the layer below.
    pub passed_down: f64,
}

/// Shares each hidden layer's quadratic cost between its own move and the layers below.
pub struct Ladder(pub Vec<Rung>);

impl Ladder {
    pub fn new(zeta: &[f64], gains: &[f64]) -> Self {
        let mut rungs: Vec<Rung> = Vec::new();
        for (&zeta, &gain) in zeta.iter().zip(gains) {
            let below = rungs.last().map(|rung| rung.tau);
            let tau = zeta + below.map_or(0.0, |below| gain * below);
            rungs.push(Rung { tau, own: tau / zeta, passed_down: below.map_or(0.0, |below| tau * gain / below) });
        }
        Self(rungs)
    }

    /// μ. `feature` hears each block's place among σ and σ′, with the squared norm of its coefficients.
    #[inline]
    pub fn descend(&self, Pair { head, steps }: Pair, mut feature: impl FnMut(usize, f64)) -> f64 {
        let (depth, mut mu, mut carry) = (steps.len(), head.level - head.kinks, 0.0);
        feature(depth, 2.0 * head.rho);
        for (layer, (step, rung)) in steps.iter().zip(&self.0).enumerate().rev() {
            let total = step.bend + step.cross / (2.0 * rung.tau) + carry;
            let b = total * rung.own;
            carry = total * rung.passed_down;
            mu -= b * step.shift + step.cross * rung.tau / 2.0;
            feature(layer, step.pull * step.rho);
            feature(depth + 1 + layer, (b * step.rho).powi(2));
        }
        mu
    }
}

/// μ/s, or −∞ where that has no value.
#[inline]
pub fn clearance(mu: f64, s: f64) -> f64 {
    if mu.is_finite() && s.is_finite() && (mu, s) != (0.0, 0.0) { mu / s } else { f64::NEG_INFINITY }
}

/// Each block's part of κ, from [`Distance::norms`](crate::distance::Distance::norms).
pub fn kl_by_block(norms: &[f64], cell: &Cell) -> impl Iterator<Item = f64> {
    norms.iter().zip(cell.sigma.iter().chain(&cell.sigma_square)).map(|(norm, sigma)| norm / (2.0 * (sigma * sigma)))
}

/// The same, with the two blocks of each hidden layer together.
pub fn kl_by_layer(norms: &[f64], cell: &Cell) -> Vec<f64> {
    let mut layers: Vec<f64> = kl_by_block(norms, cell).collect();
    let squares = layers.split_off(cell.sigma.len());
    layers.iter_mut().zip(squares).for_each(|(layer, square)| *layer += square);
    layers
}

/// A cell's Gaussian noise.
pub struct Noise {
    ladder: Ladder,
    /// Each σ², then each σ′².
    variances: Vec<f64>,
}

impl Noise {
    pub fn new(cell: &Cell, gains: &[f64]) -> Self {
        let variances = cell.sigma.iter().chain(&cell.sigma_square).map(|sigma| sigma * sigma).collect();
        Self { ladder: Ladder::new(&cell.zeta, gains), variances }
    }

    /// μ and s.
    #[inline]
    pub fn line(&self, pair: Pair) -> (f64, f64) {
        let mut variance = 0.0;
        let mu = self.ladder.descend(pair, |block, feature| variance += self.variances[block] * feature);
        (mu, variance.sqrt())
    }

    #[inline]
    pub fn clearance(&self, pair: Pair) -> f64 {
        let (mu, s) = self.line(pair);
        clearance(mu, s)
    }

    /// The pair's term in the loss.
    pub fn term(&self, pair: Pair, t: f64) -> f64 {
        normal_cdf(t - self.clearance(pair))
    }
}
