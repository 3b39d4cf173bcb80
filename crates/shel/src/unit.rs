//! One hidden unit: its activation, its random form, and that form's divergence from a prior.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use burn::tensor::Tensor;
use nonvac_bounds::Minorant;
use nonvac_kernels::VectorUnit;
use nonvac_net::{Activation, Sample, Sharpened, Stochastic};

use crate::vector::VectorShel;

/// The activation φ(a) = erf(a), where a = β u·x is a unit's pre-activation.
#[derive(Clone, Copy, Debug, Default)]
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

    /// For the `tangent` certificate, which is not the paper's.
    fn minorant(&self) -> Option<Minorant> {
        Some(Minorant::Erf)
    }

    fn sharpened(&self) -> Option<&dyn Sharpened> {
        Some(self)
    }

    fn vector(&self) -> Option<&dyn VectorUnit> {
        Some(&VectorShel)
    }
}

/// The random unit of Theorem 4.1 is sign(w·x), with w ~ N(u, I / (2β²)). Its mean is erf(a).
impl Stochastic for Shel {
    fn draws(&self) -> usize {
        1
    }

    /// As x has unit length, β w·x is distributed as a + ξ/√2 for one standard normal ξ. So w is never drawn.
    fn sample(&self, a: Tensor<2>, _beta: f64, noise: &[Tensor<2>]) -> Sample {
        let noisy = a + noise[0].clone() * FRAC_1_SQRT_2;
        let sign = noisy.greater_elem(0.0).float() * 2.0 - 1.0;
        Sample { base: sign, spread: None }
    }

    /// One unit's part of Theorem 4.1's κ. `squared_distance` is ‖u − u⁰‖².
    fn kl(&self, squared_distance: f64, beta: f64, _sigma_u: Option<f64>) -> f64 {
        // KL(N(u, I / (2β²)), N(u⁰, I / (2β²))) = β² ‖u − u⁰‖²
        beta * beta * squared_distance
    }
}

/// For the `margin` certificate, which is not the paper's: a steeper erf that noise of deviation s blurs back into erf.
impl Sharpened for Shel {
    fn sharpen(&self, noisy: Tensor<2>, s: Tensor<2>) -> Tensor<2> {
        // ψ(a) = erf(a / b), with b = √(1 − 2s²)
        let b = (s.square() * -2.0 + 1.0).sqrt();
        (noisy / b).erf()
    }

    fn lipschitz(&self, s: f64) -> f64 {
        // ψ is steepest at 0, where ψ′ = 2 / (b √π).
        FRAC_2_SQRT_PI / (1.0 - 2.0 * s * s).sqrt()
    }
}
