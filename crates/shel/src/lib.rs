//! The erf activation of a SHEL net (Theorems 3.2 and 4.1).

#![deny(missing_docs)]

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use burn::tensor::Tensor;
use nonvac_bounds::Minorant;
use nonvac_kernels::math::erf_and_slope;
use nonvac_kernels::{Formula, LANES, Lanes, VectorNoise, VectorUnit, vectorised};
use nonvac_net::{Activation, Sample, Sharpened, Stochastic};

/// φ = erf. Its stochastic unit is sign(w·x̂) with w ~ N(u, I/(2β²)), which is sign(a + ξ/√2).
#[derive(Clone, Copy, Debug)]
pub struct Shel;

impl Activation for Shel {
    fn name(&self) -> &'static str {
        "shel"
    }

    fn activate(&self, a: Tensor<2>) -> Tensor<2> {
        a.erf()
    }

    fn stochastic(&self) -> Option<&dyn Stochastic> {
        Some(self)
    }

    fn minorant(&self) -> Option<Minorant> {
        Some(Minorant::Erf)
    }

    fn sharpened(&self) -> Option<&dyn Sharpened> {
        Some(self)
    }

    fn vector(&self) -> Option<&dyn VectorUnit> {
        Some(self)
    }
}

impl Stochastic for Shel {
    fn draws(&self) -> usize {
        1
    }

    fn sample(&self, a: Tensor<2>, _: f64, noise: &[Tensor<2>]) -> Sample {
        let positive = (a + noise[0].clone() * FRAC_1_SQRT_2).greater_elem(0.0).float();
        Sample { base: positive * 2.0 - 1.0, spread: None }
    }

    fn kl(&self, moved: f64, beta: f64, _: Option<f64>) -> f64 {
        beta * beta * moved
    }
}

/// ψ(a) = erf(a/b), with b = √(1 − 2s²).
impl Sharpened for Shel {
    fn sharpen(&self, noisy: Tensor<2>, s: Tensor<2>) -> Tensor<2> {
        (noisy / (s.square() * -2.0 + 1.0).sqrt()).erf()
    }

    fn lipschitz(&self, s: f64) -> f64 {
        FRAC_2_SQRT_PI / (1.0 - 2.0 * s * s).sqrt()
    }
}

impl VectorUnit for Shel {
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

impl VectorNoise for Shel {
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
