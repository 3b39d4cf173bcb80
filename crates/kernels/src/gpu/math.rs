//! The activations, by the same series as on the CPU. An adapter's own `exp` and `tanh` may be far less accurate.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

use cubecl::prelude::*;

use crate::math::{
    ERF_SERIES, ERF_SERIES_END, ERFC_SCALE, ERFC_TERMS, EXP_FLOOR, EXP_SERIES, TANH_SERIES, TANH_SERIES_END,
};
use crate::request::Formula;

pub const GELU: usize = Formula::Gelu as usize;
const ERF: usize = Formula::Erf as usize;
const RELU: usize = Formula::Relu as usize;

/// Defines a kernel function for the polynomial with these coefficients, highest power first.
macro_rules! polynomial {
    ($name:ident, $coefficients:ident) => {
        #[cube]
        fn $name(x: f32) -> f32 {
            let mut sum = f32::new(comptime!($coefficients[0]));
            #[unroll]
            for index in 1..comptime!($coefficients.len()) {
                sum = fma(sum, x, comptime!($coefficients[index]));
            }
            sum
        }
    };
}
pub(super) use polynomial;

polynomial!(exp_series, EXP_SERIES);
polynomial!(erfc_terms, ERFC_TERMS);
polynomial!(erf_series, ERF_SERIES);
polynomial!(tanh_series, TANH_SERIES);

/// eˣ for x ≤ 0.
#[cube]
pub fn exp_negative(x: f32) -> f32 {
    let x = select(x < EXP_FLOOR, EXP_FLOOR, x);
    let octaves = f32::round(x * LOG2_E);
    let power_of_two = f32::reinterpret(u32::cast_from(octaves + 127.0) << 23_u32);
    exp_series(x - octaves * LN_2) * power_of_two
}

/// erfc(|x|) and e^(−x²).
#[cube]
fn tail_and_bell(x: f32) -> (f32, f32) {
    let t = 1.0 / (f32::abs(x) * ERFC_SCALE + 1.0);
    let bell = exp_negative(-x * x);
    (erfc_terms(t) * t * bell, bell)
}

/// erf(x) and its derivative.
#[cube]
pub fn erf_and_slope(x: f32) -> (f32, f32) {
    let (tail, bell) = tail_and_bell(x);
    let (near, far) = (erf_series(x * x) * x * FRAC_2_SQRT_PI, select(x < 0.0, tail - 1.0, 1.0 - tail));
    (select(f32::abs(x) < ERF_SERIES_END, near, far), bell * FRAC_2_SQRT_PI)
}

/// Φ(x) and the standard normal density.
#[cube]
pub fn normal_cdf_and_density(x: f32) -> (f32, f32) {
    let (tail, bell) = tail_and_bell(x * FRAC_1_SQRT_2);
    (select(x < 0.0, 0.5 * tail, 1.0 - 0.5 * tail), bell * comptime!(0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2))
}

#[cube]
fn tanh(x: f32) -> f32 {
    let decayed = exp_negative(-(f32::abs(x) * 2.0));
    let far: f32 = (1.0_f32 - decayed) / (decayed + 1.0);
    select(f32::abs(x) < TANH_SERIES_END, tanh_series(x * x) * x, select(x < 0.0, -far, far))
}

/// φ(a) and φ′(a).
#[cube]
pub fn activate(formula: usize, a: f32) -> (f32, f32) {
    let mut value = a;
    let mut slope = 1.0_f32;
    if formula == GELU {
        let (cdf, density) = normal_cdf_and_density(a);
        value = a * cdf;
        slope = a * density + cdf;
    } else if formula == ERF {
        let (erf, erf_slope) = erf_and_slope(a);
        value = erf;
        slope = erf_slope;
    } else if formula == RELU {
        if a <= 0.0 {
            value = 0.0;
            slope = 0.0;
        }
    } else {
        value = tanh(a);
        slope = 1.0 - value * value;
    }
    (value, slope)
}
