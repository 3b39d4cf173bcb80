//! The activations, models, bounds and measures that an experiment may name.

use std::collections::BTreeMap;

use nonvac_bounds::{ActivationFacts, Capabilities, Declaration, Kind, check_name};

use crate::measure::{BUILT_IN_MEASURES, MeasureName};
use crate::names::is_same_word;

/// The value of `model.name` that names no outside model.
pub(crate) const BUILT_IN_MODEL: &str = "dense";

/// What planning a run needs to know of each.
#[derive(Clone, Debug)]
pub struct Registry {
    activations: Vec<ActivationFacts>,
    /// The version of each outside model.
    pub(crate) models: BTreeMap<String, u32>,
    pub(crate) bounds: BTreeMap<Kind, Declaration>,
    /// The version of each outside measure.
    pub(crate) measures: BTreeMap<String, u32>,
}

impl Registry {
    /// These activations, and the built-in model, bounds and measures.
    pub fn new(activations: &[ActivationFacts]) -> Self {
        Self {
            activations: activations.to_vec(),
            models: BTreeMap::new(),
            bounds: BTreeMap::new(),
            measures: BTreeMap::new(),
        }
    }

    /// Adds an outside model, or says why it cannot have this name.
    pub fn add_model(&mut self, name: &str, version: u32) -> Result<(), String> {
        check_name(name)?;
        match name != BUILT_IN_MODEL && self.models.insert(name.to_owned(), version).is_none() {
            true => Ok(()),
            false => Err(format!("two models have the name {name:?}")),
        }
    }

    /// Adds an outside bound, or says why it cannot be one.
    pub fn add_bound(&mut self, declaration: Declaration) -> Result<(), String> {
        let kind = declaration.kind()?;
        self.bounds.insert(kind, declaration).map_or(Ok(()), |_| Err(format!("two bounds have the name \"{kind}\"")))
    }

    /// Adds an outside measure, or says why it cannot have this name.
    pub fn add_measure(&mut self, name: &str, version: u32) -> Result<(), String> {
        MeasureName::outside(name)?;
        if self.kind_names().into_iter().chain(self.measure_names()).any(|other| is_same_word(other, name)) {
            return Err(format!("a bound or another measure has the name {name:?}"));
        }
        self.measures.insert(name.to_owned(), version);
        Ok(())
    }

    pub(crate) fn measure_names(&self) -> Vec<&str> {
        BUILT_IN_MEASURES.into_iter().chain(self.measures.keys().map(String::as_str)).collect()
    }

    pub(crate) fn activation_names(&self) -> Vec<&str> {
        self.activations.iter().map(|activation| activation.name).collect()
    }

    pub(crate) fn model_names(&self) -> Vec<&str> {
        [BUILT_IN_MODEL].into_iter().chain(self.models.keys().map(String::as_str)).collect()
    }

    pub(crate) fn kind_names(&self) -> Vec<&str> {
        Kind::ALL.iter().chain(self.bounds.keys()).map(|kind| kind.name()).collect()
    }

    pub(crate) fn capabilities(&self, activation: &str) -> Capabilities {
        self.activations.iter().find(|known| known.name == activation).map(|it| it.capabilities).unwrap_or_default()
    }

    pub(crate) fn model_version(&self, name: &str) -> Option<u32> {
        self.models.get(name).copied()
    }

    pub(crate) fn declaration(&self, kind: Kind) -> Option<&Declaration> {
        self.bounds.get(&kind)
    }
}
