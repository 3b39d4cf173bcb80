//! A plan beside what has been computed for it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use nonvac_bounds::{Certificate, Declaration, Kind};
use rayon::prelude::*;
use serde_json::Value;

use crate::config::Config;
use crate::error::StoreError;
use crate::experiment::Experiment;
use crate::folder::{RunFolder, Scrutiny, files_match_their_hashes};
use crate::measure::MeasureName;
use crate::plan::Plan;
use crate::quantity::Quantity;
use crate::record::Record;
use crate::results_file::{ResultsFile, agreed};
use crate::run::Run;
use crate::standalone::Standalone;
use crate::state::State;
use crate::store::Store;
use crate::text::{one_line, plain};

/// The weights of a larger plan can run to gigabytes, so only their sizes are checked until [`Results::scrutinise`].
const MOST_HASHED_RUNS: usize = 100;

/// One planned run and its state.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The run. Group by its settings, not the record's, whose paths may be those of another machine.
    pub run: Run,
    /// What has become of it.
    pub state: State,
    /// Whether the state came from the results file, so that there are no weights.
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

    /// Whether the run has this number, or may have it once it is finished.
    pub fn gives(&self, quantity: Quantity) -> bool {
        self.record().map_or_else(|| quantity.is_planned_by(&self.run), |record| quantity.of(record).is_some())
    }
}

/// Who said how many certificates were compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclaredBy {
    /// An experiment file, which no override can narrow.
    File,
    /// The settings of one call, which may have been picked after a look at the results.
    Settings,
    /// The runs are whatever lies in a folder.
    Nobody,
}

/// Data that the runs were planned without, from what the results file says of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnusedData {
    /// None of the source's files is here. This is the first.
    Absent(PathBuf),
    /// This file is here, but another of its source is not, so that their hash cannot be compared with the runs'.
    Unchecked(PathBuf),
    /// This file is here, and its source holds other rows than those of the runs.
    Differs(PathBuf),
}

/// Every planned run with its state.
#[derive(Clone, Debug)]
pub struct Results {
    entries: Vec<Entry>,
    axes: Vec<String>,
    compared: u64,
    declared_by: DeclaredBy,
    unusable_lines: Vec<String>,
    data_folder: PathBuf,
    /// The data, if any, whose place the results file has taken.
    pub unused_data: Vec<UnusedData>,
}

impl Results {
    /// Reads the store, and then the experiment's results file for the runs that the store lacks.
    pub fn gather(experiment: &Experiment, plan: &Plan, store: &Store) -> Result<Self, StoreError> {
        let file = experiment.results().map(ResultsFile::read).transpose()?.unwrap_or_default();
        let path = experiment.results().unwrap_or(Path::new(""));
        let entry = |run: &Run| {
            let stored = stored_state(store, run, usual_scrutiny(plan));
            let lines = file.by_id.get(&run.id).filter(|_| matches!(stored, State::ToDo | State::Failed(_)));
            let state = match lines.map(|lines| agreed(lines, path)) {
                Some(Ok(record)) => finished(run, record.clone().into(), || format!("{}", path.display())),
                Some(Err(problem)) => State::Damaged(problem),
                None => stored,
            };
            Entry { run: run.clone(), state, exported_only: lines.is_some() }
        };
        let entries = plan.runs().par_iter().map(entry).collect();
        let declared_by = if experiment.path().is_some() { DeclaredBy::File } else { DeclaredBy::Settings };
        Ok(Self::new(plan, declared_by, entries, file.unusable.into_iter().map(|(_, problem)| problem).collect()))
    }

    /// The runs in `store` that no experiment file describes, and then `others`, with their plan. `None` if there
    /// are none of the first sort.
    pub fn of_standalone_runs(store: &Store, others: &[Run]) -> Option<(Plan, Self)> {
        let mut folders: Vec<PathBuf> = fs::read_dir(store.dir()).ok()?.flatten().map(|entry| entry.path()).collect();
        folders.sort();
        let (mut runs, mut unusable) = (Vec::new(), Vec::new());
        for folder in folders {
            let Ok(standalone) = fs::read(folder.join(Standalone::FILE)) else { continue };
            let id = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            match (serde_json::from_slice::<Standalone>(&standalone), RunFolder::read(&folder)) {
                (Ok(it), Ok(folder)) => {
                    runs.push(Run { id, config: folder.unchecked().config.clone(), facts: it.facts })
                }
                (_, Err(error)) => unusable.push(error.to_string()),
                (Err(error), _) => unusable.push(format!("{}: {error}", folder.join(Standalone::FILE).display())),
            }
        }
        runs.first()?;
        let others: Vec<Run> =
            others.iter().filter(|other| runs.iter().all(|run| run.id != other.id)).cloned().collect();
        let plan = Plan::of_runs([runs, others].concat());
        let entry = |run: &Run| Entry {
            run: run.clone(),
            state: stored_state(store, run, usual_scrutiny(&plan)),
            exported_only: false,
        };
        let results = Self::new(&plan, DeclaredBy::Nobody, plan.runs().par_iter().map(entry).collect(), unusable);
        Some((plan, results))
    }

    fn new(plan: &Plan, declared_by: DeclaredBy, entries: Vec<Entry>, unusable_lines: Vec<String>) -> Self {
        Self {
            entries,
            axes: plan.axes().to_vec(),
            compared: plan.compared(),
            declared_by,
            unusable_lines,
            data_folder: data_folder(plan),
            unused_data: Vec::new(),
        }
    }

    /// Hashes the weights of the finished runs at the positions that `is_wanted` takes, however large the plan, and
    /// returns a message for each that turns out damaged.
    pub fn scrutinise(&mut self, store: &Store, is_wanted: impl Fn(usize) -> bool + Sync) -> Vec<String> {
        let was_hashed = self.entries.len() <= MOST_HASHED_RUNS;
        let damage = |(position, entry): (usize, &mut Entry)| {
            entry.record().filter(|_| !was_hashed && !entry.exported_only && is_wanted(position))?;
            if files_match_their_hashes(&store.run_dir(&entry.run.id)) {
                return None;
            }
            entry.state = stored_state(store, &entry.run, Scrutiny::Content);
            if let State::Damaged(problem) = &entry.state { Some(problem.clone()) } else { None }
        };
        self.entries.par_iter_mut().enumerate().filter_map(damage).collect()
    }

    /// Says what became of an attempt at the run at `position`, whatever was stored before.
    pub fn settle(&mut self, position: usize, state: State) {
        (self.entries[position].state, self.entries[position].exported_only) = (state, false);
    }

    /// Gives each finished run the certificate of an outside bound, in memory. There must be one for each, in their
    /// order. The number of certificates compared doubles.
    pub fn add_certificates(&mut self, kind: Kind, declaration: &Declaration, certificates: Vec<Certificate>) {
        let declare = |config: &mut Config| {
            config.certify.kinds.push(kind);
            config.certify.kinds.sort();
            config.certify.outside.push(declaration.clone());
        };
        let mut certificates = certificates.into_iter();
        for entry in &mut self.entries {
            declare(&mut entry.run.config);
            if let State::Finished(record) = &mut entry.state {
                declare(&mut record.config);
                record.certificates.extend(certificates.next().map(|certificate| (kind, certificate)));
            }
        }
        // A file can declare more runs than these, and each has at least one certificate already.
        self.compared = self.compared.saturating_mul(2);
    }

    /// Gives each finished run the value of an outside measure, in memory. There must be one for each, in their order.
    pub fn add_measure(&mut self, name: MeasureName, values: Vec<f64>) {
        let declare = |config: &mut Config| {
            config.certify.measures.push(name.to_string());
            config.certify.measures.sort();
        };
        let mut values = values.into_iter();
        for entry in &mut self.entries {
            declare(&mut entry.run.config);
            if let State::Finished(record) = &mut entry.state {
                declare(&mut record.config);
                record.measures.insert(name.to_string(), values.next().filter(|value| value.is_finite()));
            }
        }
    }

    /// The runs, in the plan's order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The finished runs with their records.
    pub fn finished(&self) -> impl Iterator<Item = (&Run, &Record)> {
        self.entries.iter().filter_map(|entry| Some((&entry.run, entry.record()?)))
    }

    /// The kinds of certificate that the runs have or will have, in the order in which they are shown.
    pub fn kinds(&self) -> Vec<Kind> {
        let planned = self.entries.iter().flat_map(|entry| &entry.run.config.certify.kinds);
        let recorded = self.finished().flat_map(|(_, record)| record.certificates.keys());
        Kind::in_shown_order(planned.chain(recorded).copied().collect::<BTreeSet<_>>())
    }

    /// The measures that the runs have or will have, in the order in which they are shown.
    pub fn measures(&self) -> Vec<MeasureName> {
        MeasureName::in_shown_order(self.entries.iter().flat_map(|entry| &entry.run.config.certify.measures))
    }

    /// The measured number of this name, which may be one of these runs' outside bounds or measures.
    pub fn quantity(&self, name: &str) -> Result<Quantity, String> {
        Quantity::among(name, &self.kinds(), &self.measures())
    }

    /// See [`Plan::axes`].
    pub fn axes(&self) -> &[String] {
        &self.axes
    }

    /// See [`Plan::compared`]. Of [standalone runs](Self::of_standalone_runs) it only counts what is in the folder, and
    /// paying for that many does not make a choice among them hold.
    pub fn compared(&self) -> u64 {
        self.compared
    }

    /// Who declared that number.
    pub fn declared_by(&self) -> DeclaredBy {
        self.declared_by
    }

    /// What sets a run apart from the others, such as `model.width=50 train.seed=1`. Empty for a lone run.
    pub fn label(&self, run: &Run) -> String {
        let keys = self.axes.iter().filter(|key| run.config.uses(key));
        let pairs = keys.map(|key| format!("{key}={}", plain(&self.shown_setting(run, key))));
        one_line(&pairs.collect::<Vec<_>>().join(" "))
    }

    /// A setting, without the folder that all the data shares.
    pub fn shown_setting(&self, run: &Run, key: &str) -> Value {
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

fn usual_scrutiny(plan: &Plan) -> Scrutiny {
    if plan.runs().len() <= MOST_HASHED_RUNS { Scrutiny::Content } else { Scrutiny::Sizes }
}

fn stored_state(store: &Store, run: &Run, scrutiny: Scrutiny) -> State {
    match store.state_under(&run.id, scrutiny) {
        State::Finished(record) => {
            finished(run, record, || store.run_dir(&run.id).join(Record::FILE).display().to_string())
        }
        other => other,
    }
}

/// A record counts for `run` only if its settings give that run's id.
fn finished(run: &Run, record: Box<Record>, place: impl FnOnce() -> String) -> State {
    if record.config == run.config || Run::new(record.config.clone(), run.facts.clone()).id == run.id {
        return State::Finished(record);
    }
    State::Damaged(format!("{}: the record is damaged (its settings are not those of run {})", place(), run.id))
}

/// The deepest folder that holds every data file of the plan.
fn data_folder(plan: &Plan) -> PathBuf {
    let data = plan.runs().iter().map(|run| &run.config.data);
    let paths = data.flat_map(|data| [Some(Path::new(&data.source)), data.test.as_deref(), data.unlabelled.as_deref()]);
    let folders = paths.flatten().filter(|path| path.is_absolute()).filter_map(Path::parent);
    let shared = folders.reduce(|a, b| a.ancestors().find(|folder| b.starts_with(folder)).unwrap_or(Path::new("")));
    shared.map(Path::to_owned).unwrap_or_default()
}
