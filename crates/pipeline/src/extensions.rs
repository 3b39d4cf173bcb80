//! The activations, models and bounds that a run can name: the built-in ones, and those that a program adds.

use std::sync::Arc;

use nonvac_bounds::{ActivationFacts, Kind};
use nonvac_experiment::{CertifyConfig, Registry};
use nonvac_net::{Activation, AnyModel, Relu, Tanh, facts_of};

use crate::bound::built_in;
use crate::bound::interface::{AnyBound, declaration_of};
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
    /// For `certify.kinds`. The built-in ones come first.
    pub bounds: Vec<AnyBound>,
}

impl Default for Extensions {
    fn default() -> Self {
        Self { activations: built_in_activations(), models: Vec::new(), bounds: built_in::all() }
    }
}

impl Extensions {
    /// All that is built in, with the `baselines` that a crate above this one measures.
    pub fn with_baselines(baselines: Vec<AnyBound>) -> Self {
        let mut extensions = Self::default();
        extensions.bounds.extend(baselines);
        extensions
    }

    /// The bound that measures `kind`. For a user's own, `settings` say which version the run was planned with.
    pub(crate) fn bound(&self, kind: Kind, settings: &CertifyConfig) -> Result<&AnyBound, RunError> {
        let wanted = settings.declaration(kind).cloned().unwrap_or_else(|| declaration_of(kind));
        let found = self.bounds.iter().find(|bound| bound.declaration == wanted);
        found.ok_or_else(|| RunError::unregistered("bound", &wanted.name, wanted.version))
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
        for model in &self.models {
            registry.add_model(model.name, model.version).map_err(RunError::Refused)?;
        }
        for bound in self.bounds.iter().filter(|bound| !bound.is_built_in) {
            registry.add_bound(bound.declaration.clone()).map_err(RunError::Refused)?;
        }
        Ok(registry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_facts_that_plan_without_a_backend_are_the_activations_own() {
        assert_eq!(Extensions::default().activations()[..2], ActivationFacts::PAPER);
    }
}
