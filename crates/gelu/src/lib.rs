//! The exact GELU activation (Theorem 4.3).

#![deny(missing_docs)]

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use burn::tensor::Tensor;
use nonvac_bounds::Minorant;
use nonvac_bounds::paper::SIGMA_GRID;
use nonvac_kernels::math::normal_cdf_and_density;
use nonvac_kernels::{Formula, LANES, Lanes, VectorNoise, VectorUnit, vectorised};
use nonvac_net::{Activation, Sample, Sharpened, Stochastic};

/// φ(a) = a·Φ(a). Its stochastic unit is 1[w·x̂ > 0]·(w′·x̂), with w ~ N(u, I/β²) and w′ ~ N(u, σ_U² I), and has
/// mean φ(a)/β.
#[derive(Clone, Copy, Debug)]
pub struct Gelu;

/// Φ, from erf: the gradient of Burn's own GELU is approximate on some backends.
fn cdf(x: Tensor<2>) -> Tensor<2> {
    ((x * FRAC_1_SQRT_2).erf() + 1.0) * 0.5
}

impl Activation for Gelu {
    fn name(&self) -> &'static str {
        "gelu"
    }

    fn activate(&self, a: Tensor<2>) -> Tensor<2> {
        a.clone() * cdf(a)
    }

    fn stochastic(&self) -> Option<&dyn Stochastic> {
        Some(self)
    }

    fn minorant(&self) -> Option<Minorant> {
        Some(Minorant::Gelu)
    }

    fn sharpened(&self) -> Option<&dyn Sharpened> {
        Some(self)
    }

    fn vector(&self) -> Option<&dyn VectorUnit> {
        Some(self)
    }
}

impl Stochastic for Gelu {
    fn draws(&self) -> usize {
        2
    }

    fn scales(&self) -> &[f64] {
        &SIGMA_GRID
    }

    fn sample(&self, a: Tensor<2>, beta: f64, noise: &[Tensor<2>]) -> Sample {
        let open = (a.clone() + noise[0].clone()).greater_elem(0.0).float();
        Sample { base: open.clone() * a / beta, spread: Some(open * noise[1].clone()) }
    }

    fn kl(&self, moved: f64, beta: f64, sigma_u: Option<f64>) -> f64 {
        sigma_u.map_or(f64::INFINITY, |sigma_u| (beta * beta + sigma_u.powi(-2)) * moved / 2.0)
    }
}

/// ψ(a) = a·Φ(a/b) − (s²/b)·pdf(a/b), with b = √(1 − s²).
impl Sharpened for Gelu {
    fn sharpen(&self, noisy: Tensor<2>, s: Tensor<2>) -> Tensor<2> {
        let variance = s.square();
        let b = (-variance.clone() + 1.0).sqrt();
        let scaled = noisy.clone() / b.clone();
        let density = (scaled.clone().square() * -0.5).exp() / TAU.sqrt();
        noisy * cdf(scaled) - density * (variance / b)
    }

    fn lipschitz(&self, s: f64) -> f64 {
        let steepest = (2.0 - s * s).sqrt();
        let density = libm::exp(-steepest * steepest / 2.0) / TAU.sqrt();
        libm::erfc(-steepest * FRAC_1_SQRT_2) / 2.0 + steepest * density / (1.0 - s * s)
    }
}

impl VectorUnit for Gelu {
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

impl VectorNoise for Gelu {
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
