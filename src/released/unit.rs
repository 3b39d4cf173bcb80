//! The first release's trait for an activation, in which the stochastic unit is required.

use std::fmt::Debug;
use std::sync::Arc;

use burn::tensor::Tensor;
use nonvac_net::{Activation, Sample, Sharpened, Stochastic};

/// An activation φ, with the stochastic unit that Theorem 4.4 of Biggs and Guedj needs.
///
/// Tensors are rows × hidden units, and `a` is the pre-activation β·uₖ·x̂. A certificate is valid only if:
///
/// 1. each element of [`sample`](Self::sample) depends on its own `a` and its own noise alone;
/// 2. its mean is φ(a), up to one positive factor common to all units;
/// 3. it is distributed as the output of a unit with random parameters, whose law Qᵏ is fixed by uₖ, and
///    [`kl`](Self::kl) is at least KL(Qᵏ, Pᵏ), where Pᵏ is the same law at the prior's uₖ⁰.
pub trait HiddenUnit: Debug + Send + Sync {
    /// The value of `model.activation` that selects it.
    fn name(&self) -> &'static str;

    /// φ(a), from operations that Burn can differentiate.
    fn activate(&self, a: Tensor<2>) -> Tensor<2>;

    /// How many tensors of standard normals [`sample`](Self::sample) takes.
    fn draws(&self) -> usize;

    /// The values of the unit's own scale σ_U to try. The certificate pays for the choice.
    fn scales(&self) -> &[f64] {
        &[]
    }

    /// One draw of the stochastic unit, from `noise`.
    fn sample(&self, a: Tensor<2>, beta: f64, noise: &[Tensor<2>]) -> Sample;

    /// KL(Qᵏ, Pᵏ) for one unit, where `moved` is ‖uₖ − uₖ⁰‖².
    fn kl(&self, moved: f64, beta: f64, sigma_u: Option<f64>) -> f64;

    /// What the margin certificate needs, if the activation has it.
    fn sharpened(&self) -> Option<&dyn Sharpened> {
        None
    }
}

/// A [`HiddenUnit`] as today's activation.
#[derive(Debug)]
pub(super) struct Adapted(pub Arc<dyn HiddenUnit>);

impl Activation for Adapted {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn activate(&self, a: Tensor<2>) -> Tensor<2> {
        self.0.activate(a)
    }

    fn stochastic(&self) -> Option<&dyn Stochastic> {
        Some(self)
    }

    fn sharpened(&self) -> Option<&dyn Sharpened> {
        self.0.sharpened()
    }
}

impl Stochastic for Adapted {
    fn draws(&self) -> usize {
        self.0.draws()
    }

    fn scales(&self) -> &[f64] {
        self.0.scales()
    }

    fn sample(&self, a: Tensor<2>, beta: f64, noise: &[Tensor<2>]) -> Sample {
        self.0.sample(a, beta, noise)
    }

    fn kl(&self, moved: f64, beta: f64, sigma_u: Option<f64>) -> f64 {
        self.0.kl(moved, beta, sigma_u)
    }
}
