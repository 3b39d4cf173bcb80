//! What a run gives, and how it is stored.

use std::collections::BTreeMap;

use nonvac_bounds::Subject;
use nonvac_data::Parameters;
use nonvac_experiment::{Record, SplitFile, Store, StoreError};

/// A finished run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Its settings, errors and certificates.
    pub record: Record,
    /// The trained net, and the others that its certificates needed, as they are stored.
    pub nets: BTreeMap<Subject, Parameters>,
    /// The initialisation, unless the net came from elsewhere without one.
    pub init: Option<Parameters>,
    /// The held-out rows, if there was a scout.
    pub split: Option<SplitFile>,
}

impl Outcome {
    /// The name and content of each file beside the record.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let nets = self.nets.iter().map(|(net, parameters)| (net.name(), parameters));
        let weights = nets.chain(self.init.iter().map(|init| ("init", init)));
        let weights = weights.map(|(name, parameters)| (format!("{name}.safetensors"), parameters.to_safetensors()));
        weights.chain(self.split.iter().map(|split| (SplitFile::FILE.to_owned(), split.to_safetensors()))).collect()
    }

    /// Writes the run's folder, and returns its record.
    pub fn save(&self, store: &Store) -> Result<Record, StoreError> {
        let (names, contents): (Vec<_>, Vec<_>) = self.files().into_iter().unzip();
        store.finish(&self.record, &names.iter().map(String::as_str).zip(contents).collect::<Vec<_>>())?;
        Ok(self.record.clone())
    }
}
