//! The activations, models and bounds that an experiment may name.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use nonvac_bounds::{ActivationFacts, Capabilities, Declaration, Kind, check_name};

use crate::config::{Config, dense};
use crate::file::results_named_in;
use crate::folder::RunFolder;
use crate::results_file::ResultsFile;
use crate::store::Store;

/// What planning a run needs to know of each.
#[derive(Clone, Debug)]
pub struct Registry {
    activations: Vec<ActivationFacts>,
    /// The version of each outside model.
    models: BTreeMap<String, u32>,
    bounds: BTreeMap<Kind, Declaration>,
}

impl Registry {
    /// These activations, and the built-in model and bounds.
    pub fn new(activations: &[ActivationFacts]) -> Self {
        Self { activations: activations.to_vec(), models: BTreeMap::new(), bounds: BTreeMap::new() }
    }

    /// Adds an outside model, or says why it cannot have this name.
    pub fn add_model(&mut self, name: &str, version: u32) -> Result<(), String> {
        check_name(name)?;
        match name != dense() && self.models.insert(name.to_owned(), version).is_none() {
            true => Ok(()),
            false => Err(format!("two models have the name {name:?}")),
        }
    }

    /// Adds an outside bound, or says why it cannot be one.
    pub fn add_bound(&mut self, declaration: Declaration) -> Result<(), String> {
        let kind = declaration.kind()?;
        self.bounds.insert(kind, declaration).map_or(Ok(()), |_| Err(format!("two bounds have the name \"{kind}\"")))
    }

    /// For a reader without their code: adds the outside models and bounds that it lacks, each in the highest version
    /// that has a record in `store` or in the results file of `experiment`.
    pub fn add_stored(&mut self, store: &Store, experiment: Option<&Path>) {
        let folders = fs::read_dir(store.dir()).into_iter().flatten().flatten();
        let stored =
            folders.filter_map(|folder| Some(RunFolder::read(&folder.path()).ok()?.unchecked().config.clone()));
        let file = experiment.and_then(results_named_in).and_then(|path| ResultsFile::read(&path).ok());
        let exported = file.unwrap_or_default().by_id.into_values().flatten().map(|line| line.record.config);
        let configs: Vec<Config> = stored.chain(exported).collect();

        let mut models: Vec<_> = configs.iter().filter_map(|it| Some((it.model.version?, &it.model.name))).collect();
        models.sort();
        for (version, name) in models.into_iter().rev().filter(|(_, name)| check_name(name).is_ok()) {
            self.models.entry(name.clone()).or_insert(version);
        }
        let mut bounds: Vec<_> = configs.iter().flat_map(|config| &config.certify.outside).collect();
        bounds.sort_by_key(|bound| bound.version);
        for (kind, bound) in bounds.into_iter().rev().filter_map(|bound| Some((bound.kind().ok()?, bound))) {
            self.bounds.entry(kind).or_insert_with(|| bound.clone());
        }
    }

    pub(crate) fn activation_names(&self) -> Vec<&str> {
        self.activations.iter().map(|activation| activation.name).collect()
    }

    pub(crate) fn model_names(&self) -> Vec<&str> {
        ["dense"].into_iter().chain(self.models.keys().map(String::as_str)).collect()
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
