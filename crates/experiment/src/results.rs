//! A plan beside what has been computed for it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use crate::error::StoreError;
use crate::experiment::Experiment;
use crate::export;
use crate::plan::Plan;
use crate::record::Record;
use crate::run::Run;
use crate::store::Store;
use crate::text::{one_line, plain};

/// What has become of a run.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// It has a record.
    Finished(Box<Record>),
    /// It failed, for this reason. Running the experiment tries it again.
    Failed(String),
    /// Its record is damaged or of a newer format. The message names the file, which is left alone.
    Damaged(String),
    /// It has not been run, or not to the end.
    ToDo,
}

/// One planned run and its state.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The run. Group by its settings, not the record's, whose paths may be those of another machine.
    pub run: Run,
    /// What has become of it.
    pub state: State,
    /// Whether the record came from the results file, so that there are no weights.
    pub exported_only: bool,
}

impl Entry {
    /// The record, if the run is finished.
    pub fn record(&self) -> Option<&Record> {
        match &self.state {
            State::Finished(record) => Some(record),
            _ => None,
        }
    }
}

/// Every planned run with its state.
#[derive(Clone, Debug)]
pub struct Results {
    entries: Vec<Entry>,
    axes: Vec<String>,
    compared: u64,
    unusable_lines: Vec<String>,
    data_folder: PathBuf,
}

impl Results {
    /// Reads the store, and then the experiment's results file for the runs that the store lacks.
    pub fn gather(experiment: &Experiment, plan: &Plan, store: &Store) -> Result<Self, StoreError> {
        let mut exported = HashMap::new();
        let mut unusable_lines = Vec::new();
        for line in experiment.results().map(export::read_lines).transpose()?.into_iter().flatten() {
            match line.record {
                Ok(record) => drop(exported.insert(record.id.clone(), record)),
                Err(problem) => unusable_lines.push(problem),
            }
        }
        let stored: Vec<State> = plan.runs().par_iter().map(|run| store.state(&run.id)).collect();
        let entries = plan.runs().iter().zip(stored).map(|(run, stored)| {
            let exported = exported.remove(&run.id).filter(|_| matches!(stored, State::ToDo | State::Failed(_)));
            Entry {
                run: run.clone(),
                exported_only: exported.is_some(),
                state: exported.map_or(stored, State::Finished),
            }
        });
        Ok(Self {
            entries: entries.collect(),
            axes: plan.axes().to_vec(),
            compared: plan.compared(),
            unusable_lines,
            data_folder: data_folder(plan),
        })
    }

    /// The runs, in the plan's order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The finished runs with their records.
    pub fn finished(&self) -> impl Iterator<Item = (&Run, &Record)> {
        self.entries.iter().filter_map(|entry| Some((&entry.run, entry.record()?)))
    }

    /// See [`Plan::axes`].
    pub fn axes(&self) -> &[String] {
        &self.axes
    }

    /// See [`Plan::compared`].
    pub fn compared(&self) -> u64 {
        self.compared
    }

    /// What sets a run apart from the others, such as `model.width=50 train.seed=1`. Empty for a lone run.
    pub fn label(&self, run: &Run) -> String {
        let pairs = self.axes.iter().map(|key| format!("{key}={}", plain(&self.shown_setting(run, key))));
        one_line(&pairs.collect::<Vec<_>>().join(" "))
    }

    /// A setting, without the folder that all the data shares.
    pub(crate) fn shown_setting(&self, run: &Run, key: &str) -> Value {
        let value = run.config.get(key).unwrap_or_default();
        let short = value.as_str().and_then(|text| Path::new(text).strip_prefix(&self.data_folder).ok()?.to_str());
        short.map(Value::from).unwrap_or(value)
    }

    /// A message for each record that could not be used, in the store or in the results file.
    pub fn damaged(&self) -> impl Iterator<Item = &str> {
        let in_the_store = self.entries.iter().filter_map(|entry| match &entry.state {
            State::Damaged(problem) => Some(problem),
            _ => None,
        });
        in_the_store.chain(&self.unusable_lines).map(String::as_str)
    }
}

/// The deepest folder that holds every data file of the plan.
fn data_folder(plan: &Plan) -> PathBuf {
    let data = plan.runs().iter().map(|run| &run.config.data);
    let paths = data.flat_map(|data| [Some(Path::new(&data.source)), data.test.as_deref(), data.unlabelled.as_deref()]);
    let folders = paths.flatten().filter(|path| path.is_absolute()).filter_map(Path::parent);
    let shared = folders.reduce(|a, b| a.ancestors().find(|folder| b.starts_with(folder)).unwrap_or(Path::new("")));
    shared.map(Path::to_owned).unwrap_or_default()
}
