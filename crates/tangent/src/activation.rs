//! Each activation, and the parabola that stays below it.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use nonvac_bounds::Minorant;

/// Φ.
pub fn normal_cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
}

/// φ′(a).
pub fn slope(minorant: Minorant, a: f64) -> f64 {
    match minorant {
        Minorant::Gelu => normal_cdf(a) + a * 0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * libm::exp(-0.5 * a * a),
        Minorant::Erf => FRAC_2_SQRT_PI * libm::exp(-a * a),
        Minorant::Tanh => 1.0 - libm::tanh(a).powi(2),
        Minorant::Relu => f64::from(a > 0.0),
    }
}

/// For ReLU, the g and e with c·(φ(a + δ) − φ(a)) ≥ gδ − `bend`·δ² − e for every δ.
#[inline]
pub fn relu_minorant(c: f64, a: f64, bend: f64) -> (f64, f64) {
    // The kink is rounded off over |a| < w = |c|/(4·bend). Beyond that the parabola already clears it.
    if 4.0 * bend * a.abs() >= -c {
        return (if a > 0.0 { c } else { 0.0 }, 0.0);
    }
    let w = -c / (4.0 * bend);
    (c * (0.5 + a / (2.0 * w)), bend * (w - a.abs()).powi(2))
}
