//! One hidden unit: its activation, its random form, and that form's divergence from a prior.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use burn::tensor::Tensor;
use nonvac_bounds::Minorant;
use nonvac_bounds::paper::SIGMA_GRID;
use nonvac_kernels::VectorUnit;
use nonvac_net::{Activation, Sample, Sharpened, Stochastic};

use crate::vector::VectorGelu;

/// The activation φ(a) = a Φ(a), where a = β u·x is a unit's pre-activation and Φ is the normal distribution function.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gelu;

/// Φ, from erf. Burn's own GELU will not do, since its gradient is an approximation on some backends.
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

    /// For the `tangent` certificate, which is not the paper's.
    fn minorant(&self) -> Option<Minorant> {
        Some(Minorant::Gelu)
    }

    fn sharpened(&self) -> Option<&dyn Sharpened> {
        Some(self)
    }

    fn vector(&self) -> Option<&dyn VectorUnit> {
        Some(&VectorGelu)
    }
}

/// The random unit of Theorem 4.3 is 1\[w·x > 0\] (w′·x), with the gate w ~ N(u, I/β²) and the slope w′ ~ N(u, σ_U² I).
/// Its mean is φ(a)/β.
impl Stochastic for Gelu {
    fn draws(&self) -> usize {
        2
    }

    fn scales(&self) -> &[f64] {
        &SIGMA_GRID
    }

    /// As x has unit length, β w·x is distributed as a + ξ, and w′·x as a/β + σ_U ξ′, for standard normals ξ and ξ′. So
    /// neither w nor w′ is drawn.
    fn sample(&self, a: Tensor<2>, beta: f64, noise: &[Tensor<2>]) -> Sample {
        let (gate_noise, slope_noise) = (noise[0].clone(), noise[1].clone());
        let is_open = (a.clone() + gate_noise).greater_elem(0.0).float();
        Sample { base: is_open.clone() * a / beta, spread: Some(is_open * slope_noise) }
    }

    /// One unit's part of Theorem 4.3's κ. `squared_distance` is ‖u − u⁰‖².
    fn kl(&self, squared_distance: f64, beta: f64, sigma_u: Option<f64>) -> f64 {
        // A slope without noise is infinitely far from any other.
        let Some(sigma_u) = sigma_u else {
            return f64::INFINITY;
        };
        // The gate's divergence is β² ‖u − u⁰‖² / 2, and the slope's is ‖u − u⁰‖² / (2 σ_U²).
        (beta * beta + sigma_u.powi(-2)) * squared_distance / 2.0
    }
}

/// For the `margin` certificate, which is not the paper's: a sharper GELU that noise of deviation s blurs back into GELU.
impl Sharpened for Gelu {
    fn sharpen(&self, noisy: Tensor<2>, s: Tensor<2>) -> Tensor<2> {
        // ψ(a) = a Φ(a/b) − (s²/b) pdf(a/b), with b = √(1 − s²)
        let variance = s.square();
        let b = (-variance.clone() + 1.0).sqrt();
        let scaled = noisy.clone() / b.clone();
        let density = (scaled.clone().square() * -0.5).exp() / TAU.sqrt();
        noisy * cdf(scaled) - density * (variance / b)
    }

    fn lipschitz(&self, s: f64) -> f64 {
        // ψ′ = Φ(z) + z pdf(z) / b² at z = a/b, which is greatest at z = √(2 − s²).
        let z = (2.0 - s * s).sqrt();
        let density = libm::exp(-z * z / 2.0) / TAU.sqrt();
        libm::erfc(-z * FRAC_1_SQRT_2) / 2.0 + z * density / (1.0 - s * s)
    }
}
