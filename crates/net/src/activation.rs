//! An activation: φ, and the optional parts that bring more certificates or more speed.

use std::fmt::Debug;

use burn::tensor::Tensor;
use nonvac_bounds::{ActivationFacts, Capabilities, Minorant};
use nonvac_kernels::VectorUnit;

/// An activation φ. With φ alone a net gets the certificates that count errors.
///
/// Tensors are rows × hidden units, and each element of a result depends on the same element of `a` alone.
pub trait Activation: Debug + Send + Sync {
    /// The value of `model.activation` that selects it.
    fn name(&self) -> &'static str;

    /// φ(a), from operations that Burn can differentiate.
    fn activate(&self, a: Tensor<2>) -> Tensor<2>;

    /// What `full` and `coupled` need.
    fn stochastic(&self) -> Option<&dyn Stochastic> {
        None
    }

    /// What `margin` needs.
    fn sharpened(&self) -> Option<&dyn Sharpened> {
        None
    }

    /// What `tangent` needs: which of the functions with a proved minorant φ is.
    fn minorant(&self) -> Option<Minorant> {
        None
    }

    /// The same functions as vector code, which lets CPU backends use the tuned kernels.
    #[doc(hidden)]
    fn vector(&self) -> Option<&dyn VectorUnit> {
        None
    }
}

/// What planning a run needs to know of an activation.
pub fn facts_of(activation: &dyn Activation) -> ActivationFacts {
    let (stochastic, minorant) = (activation.stochastic().is_some(), activation.minorant());
    let capabilities = Capabilities {
        stochastic,
        votes: stochastic && minorant == Some(Minorant::Erf),
        sharpened: activation.sharpened().is_some(),
        minorant: minorant.is_some(),
    };
    ActivationFacts { name: activation.name(), capabilities }
}

/// One draw of the stochastic hidden units: `base` + σ_U·`spread`.
#[derive(Debug)]
pub struct Sample {
    /// The part that σ_U leaves alone.
    pub base: Tensor<2>,
    /// Present exactly when the unit has scales.
    pub spread: Option<Tensor<2>>,
}

/// The stochastic unit that Theorem 4.4 of Biggs and Guedj needs.
///
/// `a` is the pre-activation β·uₖ·x̂. A certificate is valid only if:
///
/// 1. each element of [`sample`](Self::sample) depends on its own `a` and its own noise alone;
/// 2. its mean is φ(a), up to one positive factor common to all units;
/// 3. it is distributed as the output of a unit with random parameters, whose law Qᵏ is fixed by uₖ, and
///    [`kl`](Self::kl) is at least KL(Qᵏ, Pᵏ), where Pᵏ is the same law at the prior's uₖ⁰.
pub trait Stochastic {
    /// How many tensors of standard normals [`sample`](Self::sample) takes.
    fn draws(&self) -> usize;

    /// The values of the unit's own scale σ_U to try. The certificate pays for the choice.
    fn scales(&self) -> &[f64] {
        &[]
    }

    /// One draw, from `noise`.
    fn sample(&self, a: Tensor<2>, beta: f64, noise: &[Tensor<2>]) -> Sample;

    /// KL(Qᵏ, Pᵏ) for one unit, where `squared_distance` is ‖uₖ − uₖ⁰‖².
    fn kl(&self, squared_distance: f64, beta: f64, sigma_u: Option<f64>) -> f64;
}

/// A function ψ with E ψ(a + sξ) = φ(a) for standard normal ξ, for every a and every s in [0, 0.6].
pub trait Sharpened {
    /// ψ(`noisy`), where `s` has one deviation for each row.
    fn sharpen(&self, noisy: Tensor<2>, s: Tensor<2>) -> Tensor<2>;

    /// Λ: at least the Lipschitz constant of ψ.
    fn lipschitz(&self, s: f64) -> f64;
}
