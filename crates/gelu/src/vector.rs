//! The functions of `unit.rs` as vector code, for the fused kernels. Tests hold each to its tensor form.

use nonvac_kernels::math::normal_cdf_and_density;
use nonvac_kernels::{Formula, LANES, Lanes, VectorNoise, VectorUnit, vectorised};

/// The vector code of [`Gelu`](crate::Gelu).
pub struct VectorGelu;

impl VectorUnit for VectorGelu {
    fn formula(&self) -> Option<Formula> {
        Some(Formula::Gelu)
    }

    fn activate(&self, a: &mut [f32], slope: &mut [f32]) {
        vectorised(
            #[inline(always)]
            move || {
                for (a, slope) in a.iter_mut().zip(slope) {
                    let (cdf, density) = normal_cdf_and_density(*a);
                    (*a, *slope) = (*a * cdf, a.mul_add(density, cdf));
                }
            },
        );
    }

    fn noisy(&self) -> Option<&dyn VectorNoise> {
        Some(self)
    }
}

impl VectorNoise for VectorGelu {
    fn sample(&self, a: &[f32], beta: f32, [gate, value]: [&[f32]; 2], base: &mut [f32], spread: &mut [f32]) {
        let inverse_beta = beta.recip();
        vectorised(
            #[inline(always)]
            move || {
                for ((((base, spread), a), gate), value) in base.iter_mut().zip(spread).zip(a).zip(gate).zip(value) {
                    let open = if a + gate > 0.0 { 1.0 } else { 0.0 };
                    (*base, *spread) = (open * a * inverse_beta, open * value);
                }
            },
        );
    }

    fn sharpen(&self, a: &[Lanes], s: &Lanes, noise: &mut [Lanes]) {
        let (s, inverse_b) = (*s, s.map(|s| (1.0 - s * s).sqrt().recip()));
        vectorised(
            #[inline(always)]
            move || {
                for (a, noise) in a.iter().copied().zip(noise) {
                    for lane in 0..LANES {
                        let noisy = noise[lane].mul_add(s[lane], a[lane]);
                        let (cdf, density) = normal_cdf_and_density(noisy * inverse_b[lane]);
                        noise[lane] = noisy.mul_add(cdf, -(s[lane] * s[lane] * inverse_b[lane]) * density);
                    }
                }
            },
        );
    }
}
