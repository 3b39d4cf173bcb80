//! The activations, models and bounds that a program adds to the built-in ones.

use std::sync::Arc;

use nonvac_bounds::{ActivationFacts, Evidence};
use nonvac_experiment::Registry;
use nonvac_net::{Activation, AnyModel, Relu, Tanh, facts_of};

use crate::bound::{AnyBound, Bound};
use crate::control::RunError;

/// One of each built-in activation.
pub fn built_in_activations() -> Vec<Arc<dyn Activation>> {
    vec![Arc::new(nonvac_gelu::Gelu), Arc::new(nonvac_shel::Shel), Arc::new(Relu), Arc::new(Tanh)]
}

/// What runs may name.
#[derive(Clone, Debug)]
pub struct Extensions {
    pub(crate) activations: Vec<Arc<dyn Activation>>,
    /// For `model.name`.
    pub models: Vec<AnyModel>,
    /// For `certify.kinds`.
    pub bounds: Vec<AnyBound>,
    /// The built-in kinds that a crate above this one measures.
    pub(crate) baselines: Vec<Arc<dyn Bound<Evidence = Evidence>>>,
}

impl Default for Extensions {
    fn default() -> Self {
        Self { activations: built_in_activations(), models: Vec::new(), bounds: Vec::new(), baselines: Vec::new() }
    }
}

impl Extensions {
    /// All that is built in.
    pub fn with_baselines(baselines: Vec<Arc<dyn Bound<Evidence = Evidence>>>) -> Self {
        Self { baselines, ..Self::default() }
    }

    /// Lets `model.activation` name this activation, in place of any other of its name.
    pub fn add_activation(&mut self, activation: Arc<dyn Activation>) {
        self.activations.retain(|other| other.name() != activation.name());
        self.activations.push(activation);
    }

    /// What planning needs to know of the activations.
    pub fn activations(&self) -> Vec<ActivationFacts> {
        self.activations.iter().map(|unit| facts_of(unit.as_ref())).collect()
    }

    /// What planning needs to know of them all. It refuses names that cannot be used.
    pub fn registry(&self) -> Result<Registry, RunError> {
        let mut registry = Registry::new(&self.activations());
        self.models
            .iter()
            .try_for_each(|model| registry.add_model(model.name, model.version))
            .map_err(RunError::Refused)?;
        self.bounds
            .iter()
            .try_for_each(|bound| registry.add_bound(bound.declaration.clone()))
            .map_err(RunError::Refused)?;
        Ok(registry)
    }
}
