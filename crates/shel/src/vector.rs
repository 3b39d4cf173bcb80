//! The functions of `unit.rs` as vector code, for the fused kernels. Tests hold each to its tensor form.

use std::f64::consts::FRAC_1_SQRT_2;

use nonvac_kernels::math::erf_and_slope;
use nonvac_kernels::{Formula, LANES, Lanes, VectorNoise, VectorUnit, vectorised};

/// The vector code of [`Shel`](crate::Shel).
pub struct VectorShel;

impl VectorUnit for VectorShel {
    fn formula(&self) -> Option<Formula> {
        Some(Formula::Erf)
    }

    fn activate(&self, a: &mut [f32], slope: &mut [f32]) {
        vectorised(
            #[inline(always)]
            move || {
                for (a, slope) in a.iter_mut().zip(slope) {
                    (*a, *slope) = erf_and_slope(*a);
                }
            },
        );
    }

    fn noisy(&self) -> Option<&dyn VectorNoise> {
        Some(self)
    }
}

impl VectorNoise for VectorShel {
    fn sample(&self, a: &[f32], _: f32, [noise, _]: [&[f32]; 2], base: &mut [f32], _: &mut [f32]) {
        vectorised(
            #[inline(always)]
            move || {
                for ((base, a), noise) in base.iter_mut().zip(a).zip(noise) {
                    *base = if noise.mul_add(FRAC_1_SQRT_2 as f32, *a) > 0.0 { 1.0 } else { -1.0 };
                }
            },
        );
    }

    fn sharpen(&self, a: &[Lanes], s: &Lanes, noise: &mut [Lanes]) {
        let (s, inverse_b) = (*s, s.map(|s| (1.0 - 2.0 * s * s).sqrt().recip()));
        vectorised(
            #[inline(always)]
            move || {
                for (a, noise) in a.iter().copied().zip(noise) {
                    for lane in 0..LANES {
                        noise[lane] = erf_and_slope(noise[lane].mul_add(s[lane], a[lane]) * inverse_b[lane]).0;
                    }
                }
            },
        );
    }
}
