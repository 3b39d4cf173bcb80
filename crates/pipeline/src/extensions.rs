//! The activations, models, bounds and measures that a run can name: the built-in ones, and those that a program adds.

use std::sync::Arc;

use nonvac_bounds::{ActivationFacts, Kind};
use nonvac_experiment::{CertifyConfig, Registry};
use nonvac_net::{Activation, AnyModel, Relu, Tanh, facts_of};

use crate::bound::built_in;
use crate::bound::interface::{AnyBound, declaration_of};
use crate::control::RunError;
use crate::measure::Measure;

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
    built_in_measures: Vec<Arc<dyn Measure>>,
    /// A user's own, for `certify.measures`.
    pub measures: Vec<Arc<dyn Measure>>,
}

impl Default for Extensions {
    fn default() -> Self {
        Self {
            activations: built_in_activations(),
            models: Vec::new(),
            bounds: built_in::all(),
            built_in_measures: Vec::new(),
            measures: Vec::new(),
        }
    }
}

impl Extensions {
    /// All that is built in, with the `bounds` and `measures` that a crate above this one computes.
    pub fn with_baselines(bounds: Vec<AnyBound>, measures: Vec<Arc<dyn Measure>>) -> Self {
        let mut extensions = Self { built_in_measures: measures, ..Self::default() };
        extensions.bounds.extend(bounds);
        extensions
    }

    /// The measure of this name. For a user's own, `settings` say which version the run was planned with.
    pub(crate) fn measure(&self, name: &str, settings: &CertifyConfig) -> Result<&dyn Measure, RunError> {
        let version = settings.measure_versions.get(name).copied().unwrap_or(0);
        let mut all = self.built_in_measures.iter().chain(&self.measures);
        let found = all.find(|measure| measure.name() == name && measure.version() == version);
        found.map(Arc::as_ref).ok_or_else(|| RunError::unregistered("measure", name, version))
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
        for measure in &self.measures {
            registry.add_measure(measure.name(), measure.version()).map_err(RunError::Refused)?;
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
