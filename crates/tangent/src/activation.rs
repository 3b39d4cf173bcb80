//! The slope of each activation, and the parabola that stays below ReLU.

use std::f64::consts::FRAC_2_SQRT_PI;

use nonvac_bounds::{Minorant, normal_cdf, normal_density};

/// The derivative φ′ of the activation at `a`.
pub fn slope(minorant: Minorant, a: f64) -> f64 {
    match minorant {
        Minorant::Gelu => normal_cdf(a) + a * normal_density(a),
        Minorant::Erf => FRAC_2_SQRT_PI * libm::exp(-a * a),
        Minorant::Tanh => 1.0 - libm::tanh(a).powi(2),
        Minorant::Relu => f64::from(a > 0.0),
        Minorant::Identity => 1.0,
    }
}

/// For ReLU, a slope g and a gap e such that c·(φ(a + δ) − φ(a)) ≥ gδ − Bδ² − e for every δ, where B is `bend`.
#[inline]
pub fn relu_minorant(c: f64, a: f64, bend: f64) -> (f64, f64) {
    // The kink only matters if c < 0 and |a| < w = −c/(4B). Further out, the parabola clears it.
    if 4.0 * bend * a.abs() >= -c {
        let slope = if a > 0.0 { c } else { 0.0 };
        return (slope, 0.0);
    }
    let w = -c / (4.0 * bend);
    // g = c·(w + a)/(2w)
    let slope = c * (0.5 + a / (2.0 * w));
    // e = B·(w − |a|)²
    let gap = bend * (w - a.abs()).powi(2);
    (slope, gap)
}
