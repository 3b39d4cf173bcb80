//! The activations that experiment files can name.

use std::sync::Arc;

use nonvac_bounds::{ActivationFacts, Capabilities};
use nonvac_net::HiddenUnit;

pub fn built_in() -> Vec<Arc<dyn HiddenUnit>> {
    vec![Arc::new(nonvac_gelu::Gelu), Arc::new(nonvac_shel::Shel)]
}

pub fn facts_of(unit: &dyn HiddenUnit) -> ActivationFacts {
    let capabilities =
        Capabilities { stochastic: true, votes: unit.is_erf(), sharpened: unit.sharpened().is_some(), minorant: true };
    ActivationFacts { name: unit.name(), capabilities }
}

/// The activations that are built in.
pub fn activations() -> Vec<ActivationFacts> {
    built_in().iter().map(|unit| facts_of(unit.as_ref())).collect()
}
