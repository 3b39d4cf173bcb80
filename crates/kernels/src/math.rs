//! Branch-free `f32` functions that the compiler turns into vector code inside [`crate::vectorised`].
//!
//! Each passes NaN through and is within 5·10⁻⁷ of the exact value.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

// The GPU kernels use the same series.
pub(crate) const EXP_FLOOR: f32 = -30.0;
pub(crate) const EXP_SERIES: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
pub(crate) const ERFC_SCALE: f32 = 0.327_591_1;
pub(crate) const ERFC_TERMS: [f32; 5] = [1.061_405_4, -1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6];
pub(crate) const ERF_SERIES: [f32; 5] = [1.0 / 216.0, -1.0 / 42.0, 0.1, -1.0 / 3.0, 1.0];
pub(crate) const ERF_SERIES_END: f32 = 0.35;
pub(crate) const TANH_SERIES: [f32; 5] = [62.0 / 2835.0, -17.0 / 315.0, 2.0 / 15.0, -1.0 / 3.0, 1.0];
pub(crate) const TANH_SERIES_END: f32 = 0.3;

/// Horner's rule, highest power first.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[0];
    for coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, *coefficient);
    }
    sum
}

/// eˣ for x ≤ 0. It stops falling at x = −30, because subnormal products are slow on some processors.
#[inline(always)]
pub fn exp_negative(x: f32) -> f32 {
    // Adding 1.5·2²³ leaves the nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = if x < EXP_FLOOR { EXP_FLOOR } else { x };
    let shifted = x.mul_add(LOG2_E, ROUNDER);
    let rest = (shifted - ROUNDER).mul_add(-LN_2, x);
    let power_of_two = f32::from_bits(shifted.to_bits().wrapping_add(127) << 23);
    polynomial(rest, EXP_SERIES) * power_of_two
}

/// erfc(|x|) and e^(−x²), by formula 7.1.26 of Abramowitz and Stegun.
#[inline(always)]
fn tail_and_bell(x: f32) -> (f32, f32) {
    let t = 1.0 / x.abs().mul_add(ERFC_SCALE, 1.0);
    let bell = exp_negative(-x * x);
    (polynomial(t, ERFC_TERMS) * t * bell, bell)
}

/// erf(x) and its derivative.
#[inline(always)]
pub fn erf_and_slope(x: f32) -> (f32, f32) {
    let (tail, bell) = tail_and_bell(x);
    // The series keeps erf(0) = 0 and small values accurate, where 1 − tail would cancel.
    let series = polynomial(x * x, ERF_SERIES) * x * FRAC_2_SQRT_PI;
    (if x.abs() < ERF_SERIES_END { series } else { (1.0 - tail).copysign(x) }, FRAC_2_SQRT_PI * bell)
}

/// tanh(x).
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let decayed = exp_negative(-2.0 * x.abs());
    // The series keeps small values accurate, where 1 − decayed would cancel.
    let series = polynomial(x * x, TANH_SERIES) * x;
    if x.abs() < TANH_SERIES_END { series } else { ((1.0 - decayed) / (1.0 + decayed)).copysign(x) }
}

/// Φ(x) and the standard normal density.
#[inline(always)]
pub fn normal_cdf_and_density(x: f32) -> (f32, f32) {
    let (tail, bell) = tail_and_bell(x * FRAC_1_SQRT_2);
    (if x < 0.0 { 0.5 * tail } else { tail.mul_add(-0.5, 1.0) }, bell * (0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2))
}

/// The bits of √½, where the mantissa's range starts in [`ln`].
pub(crate) const SQRT_HALF_BITS: u32 = 0x3f35_04f3;

/// The logarithm of a positive normal number, with a small relative error.
#[inline(always)]
pub(crate) fn ln(x: f32) -> f32 {
    let offset = x.to_bits().wrapping_sub(SQRT_HALF_BITS);
    let mantissa = f32::from_bits((offset & 0x007f_ffff) + SQRT_HALF_BITS);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = polynomial(ratio * ratio, [2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]) * ratio;
    ((offset as i32 >> 23) as f32).mul_add(LN_2, series)
}

pub(crate) const SINE: [f32; 6] = [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
pub(crate) const COSINE: [f32; 7] =
    [1.0 / 479_001_600.0, -1.0 / 3_628_800.0, 1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0];

/// The sine and cosine of an angle in [−π/2, π/2].
#[inline(always)]
pub(crate) fn sin_cos(angle: f32) -> (f32, f32) {
    (polynomial(angle * angle, SINE) * angle, polynomial(angle * angle, COSINE))
}

/// ‖a − b‖², summed in `f64`.
pub fn squared_distance(a: &[f32], b: &[f32]) -> f64 {
    let mut sums = [0.0; 8];
    for (a, b) in a.chunks(8).zip(b.chunks(8)) {
        for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
            *sum += (f64::from(*a) - f64::from(*b)).powi(2);
        }
    }
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use super::*;

    fn worst(from: f64, to: f64, error: impl Fn(f32, f64) -> f64) -> f64 {
        let points = (0..=200_000).map(|i| (from + (to - from) * f64::from(i) / 200_000.0) as f32);
        points.map(|x| error(x, f64::from(x)).abs()).max_by(f64::total_cmp).unwrap()
    }

    #[test]
    fn functions_match_libm() {
        let root_two = std::f64::consts::SQRT_2;
        let errors = [
            worst(-40.0, 0.0, |x, exact| f64::from(exp_negative(x)) - exact.exp()),
            worst(-9.0, 9.0, |x, exact| f64::from(erf_and_slope(x).0) - libm::erf(exact)),
            worst(-9.0, 9.0, |x, exact| f64::from(normal_cdf_and_density(x).0) - libm::erfc(-exact / root_two) / 2.0),
            worst(-20.0, 20.0, |x, exact| f64::from(tanh(x)) - exact.tanh()),
            worst(1e-10, 0.9999, |x, exact| f64::from(ln(x)) / exact.ln() - 1.0),
            worst(-FRAC_PI_2, FRAC_PI_2, |x, exact| f64::from(sin_cos(x).0) - exact.sin()),
            worst(-FRAC_PI_2, FRAC_PI_2, |x, exact| f64::from(sin_cos(x).1) - exact.cos()),
        ];
        assert!(errors.iter().all(|error| *error < 5e-7), "{errors:?}");
    }

    #[test]
    fn edges_are_exact_and_nan_passes_through() {
        assert_eq!([0.0, f32::INFINITY, -1e30].map(|x| erf_and_slope(x).0), [0.0, 1.0, -1.0]);
        assert!(erf_and_slope(f32::NAN).0.is_nan() && normal_cdf_and_density(f32::NAN).0.is_nan());
        assert!(exp_negative(f32::NAN).is_nan() && tanh(f32::NAN).is_nan());
    }
}
