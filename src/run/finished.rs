//! A finished run: its record and its files, in memory.

use std::fmt;
use std::path::{Path, PathBuf};

use nonvac_bounds::Subject;
use nonvac_core::{DataError, Inputs, NamedWeights, Parameters};
use nonvac_experiment::{Files, Record, RunFolder, SplitFile, Standalone, Store, StoreError};
use nonvac_pipeline::Outcome;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::summary::{self, Detail};

/// A run's record, with the weights that it is about. It prints as its summary.
#[derive(Clone, PartialEq)]
pub struct FinishedRun {
    record: Record,
    files: Files,
}

impl FinishedRun {
    pub(super) fn new(outcome: Outcome) -> Self {
        Self { files: outcome.files().into_iter().collect(), record: outcome.record }
    }

    /// Reads a run's folder. It recomputes each bound from its evidence, and refuses files that are not the run's own.
    pub fn open(run_dir: impl AsRef<Path>) -> Result<Self> {
        let (record, files) = RunFolder::read(run_dir.as_ref()).and_then(RunFolder::open).map_err(Error::Unusable)?;
        Ok(Self { record, files })
    }

    /// Joins what [`FinishedRun::record`] and [`FinishedRun::files`] gave. Keeping them together is up to the caller.
    pub fn from_parts(record: Record, files: Files) -> Result<Self> {
        record.check().map_err(|cause| damaged(&record, Record::FILE, cause))?;
        Ok(Self { record, files })
    }

    /// Stores the run in the folder of runs `out`, and returns its own folder.
    pub fn save(&self, out: impl AsRef<Path>) -> Result<PathBuf> {
        let store = Store::create(out).map_err(Error::Unusable)?;
        let files: Vec<_> = self.files.iter().map(|(name, content)| (name.as_str(), content.clone())).collect();
        store.finish(&self.record, &files).map_err(Error::Write)?;
        Ok(store.run_dir(&self.record.id))
    }

    /// The same nets with no certificate, for a caller who knows that an assumption fails.
    #[must_use]
    pub fn withholding(mut self, reason: &str) -> Self {
        self.record.withhold_all(reason);
        self
    }

    /// The settings, errors and certificates.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The content of each file that is stored beside the record.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// The nets that the run has.
    pub fn nets(&self) -> Vec<Subject> {
        Subject::STORED.iter().copied().filter(|&net| self.files.contains_key(&file_of(net))).collect()
    }

    /// The weights of one of them, for any model.
    pub fn weights(&self, net: Subject) -> Result<NamedWeights> {
        let content = self.files.get(&file_of(net));
        let content = content.ok_or_else(|| Error::NoSuchNet { wanted: net, present: self.nets() })?;
        NamedWeights::from_bytes(content).map_err(|error| damaged(&self.record, &file_of(net), error.to_string()))
    }

    /// The initialisation, unless the net was imported without one.
    pub fn init(&self) -> Option<NamedWeights> {
        NamedWeights::from_bytes(self.files.get("init.safetensors")?).ok()
    }

    /// One of its nets as layers, for the built-in model. A convolution's filters are the rows of the first.
    pub fn net(&self, net: Subject) -> Result<Parameters> {
        let model = &self.record.config.model;
        if model.is_outside() {
            return Err(
                DataError::Unusable(format!("the model {} is not built in, so it has no layers", model.name)).into()
            );
        }
        Parameters::of_named(self.weights(net)?, self.record.config.convolution())
            .map_err(|error| damaged(&self.record, &file_of(net), error.to_string()))
    }

    /// Which training rows were held out, if there was a scout.
    pub fn split(&self) -> Option<SplitFile> {
        SplitFile::from_bytes(self.files.get(SplitFile::FILE)?).ok()
    }

    /// The settings that the pilot of `fit` chose, by dotted key.
    pub fn chosen(&self) -> Vec<(String, Value)> {
        let standalone = self.files.get(Standalone::FILE).and_then(|json| serde_json::from_slice(json).ok());
        standalone.map(|standalone: Standalone| standalone.chosen).unwrap_or_default()
    }

    /// Reads rows to label, as the training file was read.
    pub fn read_inputs(&self, path: impl AsRef<Path>) -> Result<Inputs> {
        Ok(nonvac_data::read_inputs(path, &self.record.layout, &self.record.preprocessing)?)
    }

    /// Says how rows to label are unlike the training rows: a sentence for each column with unknown categories, values
    /// far outside the seen range, or new gaps. The certificates do not cover such rows.
    pub fn unfamiliar(&self, inputs: &Inputs) -> Vec<String> {
        inputs.unfamiliar(&self.record.layout, &self.record.ranges)
    }

    /// The record as JSON. A run of `fit` adds `chosen`, and imported weights add `prefix_rows`.
    pub fn to_json(&self) -> Value {
        // Through text, which keeps an f32 as short as it is in the record's file.
        let text = serde_json::to_string(&self.record).unwrap_or_default();
        let mut json: Value = serde_json::from_str(&text).unwrap_or_default();
        if self.record.config.twin.delivered || !self.chosen().is_empty() {
            json["chosen"] = self.chosen().into_iter().collect();
        }
        if self.record.is_claimed() {
            json["prefix_rows"] = self.record.config.coupling.prefix_rows.unwrap_or(0).into();
        }
        json
    }

    /// The result in words, a line at a time, with its [main certificates](Detail::Brief).
    pub fn summary(&self) -> Vec<String> {
        self.summary_in(Detail::Brief)
    }

    /// The same with the certificates that `detail` asks for.
    pub fn summary_in(&self, detail: Detail) -> Vec<String> {
        summary::in_detail(&self.record, &self.chosen(), detail)
    }
}

fn file_of(net: Subject) -> String {
    format!("{}.safetensors", net.name())
}

fn damaged(record: &Record, file: &str, cause: String) -> Error {
    let place = format!("{file} of run {}", record.id);
    Error::Unusable(StoreError::Unusable { place, problem: format!("the run is damaged ({cause})") })
}

impl fmt::Display for FinishedRun {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.summary().join("\n"))
    }
}

impl fmt::Debug for FinishedRun {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("FinishedRun").field("record", &self.record).field("files", &self.files.keys()).finish()
    }
}
