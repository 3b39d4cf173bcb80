//! An experiment file with its overrides, checked but not yet expanded into runs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use nonvac_bounds::ActivationFacts;
use serde_json::{Map, Value, json};

use crate::domain::Context;
use crate::error::ExperimentError;
use crate::figure::Figure;
use crate::file::{self, Declared};
use crate::keys::Settings;
use crate::overrides;
use crate::registry::Registry;

pub(crate) const MOST_RUNS: u128 = 1_000_000;
/// The keys that say which rows are read.
pub const SOURCE_KEYS: [&str; 7] =
    ["data.source", "data.label", "data.header", "data.test", "data.unlabelled", "data.drop", "data.group"];

/// A checked experiment: every key is known and every value is in range.
#[derive(Clone, Debug)]
pub struct Experiment {
    path: Option<PathBuf>,
    declared: Declared,
    /// The file before any override.
    written: Declared,
    overrides: Settings,
    pub(crate) registry: Registry,
}

impl Experiment {
    /// Reads the file, if there is one, and applies `KEY=VALUE` overrides, which win over cases too.
    /// `activations` are those that `model.activation` may name.
    pub fn read(
        path: Option<&Path>,
        overrides: &[String],
        activations: &[ActivationFacts],
    ) -> Result<Self, ExperimentError> {
        Self::read_knowing(path, overrides, &Registry::new(activations))
    }

    /// The same, for settings that may name all that `registry` has.
    #[doc(hidden)]
    pub fn read_knowing(
        path: Option<&Path>,
        overrides: &[String],
        registry: &Registry,
    ) -> Result<Self, ExperimentError> {
        let here = Context { folder: Path::new("."), registry };
        let declared = match path {
            Some(path) => file::read(path, Context { folder: path.parent().unwrap_or(here.folder), ..here })?,
            None => Declared::default(),
        };
        let overrides = overrides::read(overrides, here)?;
        let experiment = Self {
            path: path.map(Path::to_owned),
            declared: declared.overridden(&overrides),
            written: declared,
            overrides,
            registry: registry.clone(),
        };
        let combinations = experiment.declared.combinations();
        if combinations > MOST_RUNS {
            let problem =
                format!("this expands to {combinations} runs, and the limit is a million; shorten some lists");
            return Err(ExperimentError::at(experiment.place(), problem));
        }
        Ok(experiment)
    }

    /// Whether a dotted key was given a value outside the cases, and so does not stand at its default unasked.
    pub fn states(&self, key: &str) -> bool {
        self.declared.base.contains_key(key)
    }

    /// The file, as it was named.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The file's name without its extension, for naming what is made from it.
    pub fn name(&self) -> String {
        let stem = self.path().and_then(Path::file_stem);
        stem.map_or("experiment".into(), |stem| stem.to_string_lossy().into_owned())
    }

    /// The `[[figure]]` tables.
    pub fn figures(&self) -> &[Figure] {
        &self.declared.figures
    }

    /// The compact results file that the top-level key `results` names.
    pub fn results(&self) -> Option<&Path> {
        self.declared.results.as_deref()
    }

    /// A file that plans the same runs from any folder: overrides are applied, and paths are absolute.
    ///
    /// `compared` is that of the plan. The file states it, since the overrides may have narrowed the lists.
    pub fn to_toml(&self, compared: u64) -> Result<String, ExperimentError> {
        let declared = &self.declared;
        let mut document = nested(&declared.base);
        document["case"] = declared.cases.iter().map(nested).collect();
        document["figure"] = json!(declared.figure_tables);
        document["compared"] = json!(compared.min(i64::MAX as u64));
        if let Some(results) = &declared.results {
            document["results"] = json!(results);
        }
        toml::to_string(&document).map_err(|error| ExperimentError::at(self.place(), error.to_string()))
    }

    /// The place to blame when no single line is at fault.
    pub fn place(&self) -> String {
        self.path().map_or("the settings".to_owned(), |path| path.display().to_string())
    }

    /// The file with the overrides applied.
    pub(crate) fn declared(&self) -> &Declared {
        &self.declared
    }

    /// The distinct values that the file or its overrides give `key`. `None` stands for a case that leaves it unset.
    pub(crate) fn values_of(&self, key: &str) -> HashSet<Option<Value>> {
        &self.written.values_of(key) | &self.declared.values_of(key)
    }

    /// The wider experiments that the overrides may have narrowed after a look at their results: the file alone, and
    /// the file with more and more of those overrides that shorten no list. A single value, too, can rule out kinds.
    pub(crate) fn before_narrowing(&self) -> Vec<Declared> {
        let narrows = |key: &str| self.written.values_of(key).len() > self.overrides[key].len();
        // The file's own data need not exist where an override replaces it.
        let names_data = |key: &str| SOURCE_KEYS.contains(&key);
        let lengthens = |key: &str| names_data(key) || self.overrides[key].len() > 1;
        let filters: [&dyn Fn(&str) -> bool; 4] = [&names_data, &lengthens, &|key| key != "certify.kinds", &|_| true];
        let mut wider: Vec<Settings> = Vec::new();
        for is_kept in filters {
            let mut kept = self.overrides.clone();
            kept.retain(|key, _| is_kept(key) && !narrows(key));
            // Each filter keeps all that the one before it kept, so equal sizes mean equal settings.
            if kept.len() < self.overrides.len() && wider.last().is_none_or(|last| last.len() < kept.len()) {
                wider.push(kept);
            }
        }
        wider.iter().filter(|_| self.path.is_some()).map(|overrides| self.written.overridden(overrides)).collect()
    }
}

fn nested(settings: &Settings) -> Value {
    let mut tables = Value::Object(Map::new());
    for (key, values) in settings {
        let (table, field) = key.split_once('.').unwrap_or_default();
        tables[table][field] = match &values[..] {
            [only] => only.value.clone(),
            axis => axis.iter().map(|setting| setting.value.clone()).collect(),
        };
    }
    tables
}
