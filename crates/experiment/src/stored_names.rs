//! The outside models, bounds and measures that stored runs name.

use std::fs;
use std::path::Path;

use nonvac_bounds::check_name;

use crate::config::Config;
use crate::file::results_named_in;
use crate::folder::RunFolder;
use crate::registry::Registry;
use crate::results_file::ResultsFile;
use crate::store::Store;

impl Registry {
    /// For a reader without their code: adds the outside models, bounds and measures that it lacks, each in the highest version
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
        let mut measures: Vec<_> = configs.iter().flat_map(|config| &config.certify.measure_versions).collect();
        measures.sort_by_key(|&(_, version)| version);
        for (name, &version) in measures.into_iter().rev().filter(|(name, _)| check_name(name).is_ok()) {
            self.measures.entry(name.clone()).or_insert(version);
        }
    }
}
