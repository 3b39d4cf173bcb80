//! The inverse of the binary relative entropy, and the two concentration results built on it.

use serde::{Deserialize, Serialize};

use crate::rounding::nudge_up;

/// Maurer's constant 2√N is proved from this many rows.
pub const MIN_ROWS: u64 = 8;

/// ln(1/δ). A δ outside (0, 1] buys nothing.
pub(crate) fn surprise(delta: f64) -> f64 {
    if delta > 0.0 && delta <= 1.0 { -libm::log(delta) } else { f64::INFINITY }
}

/// A value at or below kl(q, p), for 0 ≤ q < p < 1.
pub(crate) fn kl_lower(q: f64, p: f64) -> f64 {
    let gap = p - q;
    let gain = (1.0 - q) * libm::log1p(gap / (1.0 - p));
    let loss = match gap / q {
        _ if q == 0.0 => 0.0,
        ratio if ratio.is_finite() => q * libm::log1p(ratio),
        _ => q * (libm::log(p) - libm::log(q)),
    };
    gain - loss - 16.0 * f64::EPSILON * (gain + loss)
}

/// The least point of (`low`, 1] found to be `beyond` a root. The result is 1 or a point that passed the test.
pub(crate) fn bisect_upper(mut low: f64, beyond: impl Fn(f64) -> bool) -> f64 {
    let mut high = 1.0;
    while high - low > 1e-15 {
        let middle = low.midpoint(high);
        if beyond(middle) { high = middle } else { low = middle }
    }
    high
}

/// The largest p with kl(q, p) ≤ c, rounded up. It is 1 when an argument is NaN or negative.
///
/// ```
/// // For q = 0 the answer is 1 − e⁻ᶜ.
/// let p = nonvac_bounds::kl_inverse_upper(0.0, 0.5);
/// assert!((0.0..1e-12).contains(&(p - (1.0 - (-0.5_f64).exp()))));
/// ```
pub fn kl_inverse_upper(q: f64, c: f64) -> f64 {
    if (0.0..1.0).contains(&q) && c >= 0.0 { bisect_upper(q, |p| kl_lower(q, p) > c) } else { 1.0 }
}

/// Theorem 2.1: kl⁻¹(loss, (κ + ln(2√N/δ)) / N) bounds the true mean of a loss in [0, 1] under the posterior.
pub fn pac_bayes_upper(loss: f64, kl: f64, rows: u64, delta: f64) -> f64 {
    if rows >= MIN_ROWS && kl >= 0.0 {
        let rows = rows as f64;
        kl_inverse_upper(loss, nudge_up((kl + libm::log(2.0 * rows.sqrt()) + surprise(delta)) / rows))
    } else {
        1.0
    }
}

/// How a Monte Carlo mean is turned into an upper bound on its expectation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sampling {
    /// Theorem 5.1: add √(ln(1/δ′) / (2·draws)).
    #[default]
    Hoeffding,
    /// kl⁻¹(mean, ln(1/δ′) / draws), which is never larger.
    Kl,
}

impl Sampling {
    /// Bounds the expected mean of `draws` independent losses in [0, 1].
    pub fn upper(self, mean: f64, draws: u64, delta: f64) -> f64 {
        let budget = nudge_up(surprise(delta) / draws as f64);
        match self {
            Self::Hoeffding => probability_or_one(nudge_up(probability_or_one(mean) + (budget / 2.0).sqrt())),
            Self::Kl => kl_inverse_upper(mean, budget),
        }
    }
}

pub(crate) fn probability_or_one(value: f64) -> f64 {
    if (0.0..=1.0).contains(&value) { value } else { 1.0 }
}
