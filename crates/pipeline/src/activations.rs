//! The activations that experiment files can name.

use std::sync::Arc;

use nonvac_net::HiddenUnit;

pub fn built_in() -> Vec<Arc<dyn HiddenUnit>> {
    vec![Arc::new(nonvac_gelu::Gelu), Arc::new(nonvac_shel::Shel)]
}

/// The values of `model.activation` that are built in.
pub fn activation_names() -> Vec<&'static str> {
    built_in().iter().map(|unit| unit.name()).collect()
}
