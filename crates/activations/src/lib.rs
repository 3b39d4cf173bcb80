//! The activations that experiment files can name. The paper's two have crates of their own.

#![deny(missing_docs)]

mod relu;
mod tanh;

use std::sync::Arc;

use nonvac_net::Activation;

/// One of each.
pub fn built_in() -> Vec<Arc<dyn Activation>> {
    vec![Arc::new(nonvac_gelu::Gelu), Arc::new(nonvac_shel::Shel), Arc::new(relu::Relu), Arc::new(tanh::Tanh)]
}
