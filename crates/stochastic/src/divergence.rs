//! κ: the KL divergence of a stochastic net from the same stochastic form of its prior.

use nonvac_bounds::paper::output_kl;
use nonvac_core::Parameters;
use nonvac_kernels::math::squared_distance;
use nonvac_net::Stochastic;

use crate::errors::Sigmas;

/// How far a net is from its prior, in `f64`.
pub struct Distances {
    /// ‖uₖ − uₖ⁰‖² for each hidden unit k.
    pub of_units: Vec<f64>,
    /// ‖V − V⁰‖².
    pub of_output_layer: f64,
}

impl Distances {
    pub fn between(net: &Parameters, prior: &Parameters) -> Self {
        let units = net.u().chunks(net.features()).zip(prior.u().chunks(net.features()));
        Self {
            of_units: units.map(|(ours, theirs)| squared_distance(ours, theirs)).collect(),
            of_output_layer: squared_distance(net.v(), prior.v()),
        }
    }

    /// κ of Theorem 4.4. With SHEL's random units that is Theorem 4.1's κ, and with GELU's it is Theorem 4.3's.
    pub fn kappa(&self, unit: &dyn Stochastic, beta: f64, sigmas: Sigmas) -> f64 {
        // κ = Σₖ KL(Qᵏ, Pᵏ) + ‖V − V⁰‖² / (2 σ_V²)
        let hidden_layer: f64 = self.of_units.iter().map(|&moved| unit.kl(moved, beta, sigmas.u)).sum();
        hidden_layer + output_kl(self.of_output_layer, sigmas.v)
    }
}
