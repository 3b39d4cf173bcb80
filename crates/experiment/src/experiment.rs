//! An experiment file with its overrides, checked but not yet expanded into runs.

use std::path::{Path, PathBuf};

use nonvac_bounds::ActivationFacts;
use nonvac_data::{DataError, Facts, Source};
use serde_json::{Map, Value, json};

use crate::error::ExperimentError;
use crate::figure::FigureSpec;
use crate::file::{self, Declared};
use crate::keys::{Context, Settings};
use crate::overrides;
use crate::plan::Plan;

const MOST_RUNS: u128 = 1_000_000;

/// A checked experiment: every key is known and every value is in range.
///
/// ```
/// use nonvac_data::Named;
/// use nonvac_experiment::Experiment;
///
/// let experiment = Experiment::read(None, &["model.width=[50, 100]".to_owned()], &nonvac_bounds::ActivationFacts::PAPER)?;
/// let plan = experiment.plan(|_| Ok(Named::Mnist.facts()))?;
/// assert_eq!(plan.runs().len(), 2);
/// assert_eq!(plan.axes(), ["model.width"]);
/// # Ok::<(), nonvac_experiment::ExperimentError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Experiment {
    path: Option<PathBuf>,
    declared: Declared,
    /// The file's own count of runs, where overrides have made it fewer.
    pub(crate) narrowed_from: Option<u64>,
    pub(crate) activations: Vec<ActivationFacts>,
}

impl Experiment {
    /// Reads the file, if there is one, and applies `KEY=VALUE` overrides, which win over cases too.
    /// `activations` are those that `model.activation` may name.
    pub fn read(
        path: Option<&Path>,
        overrides: &[String],
        activations: &[ActivationFacts],
    ) -> Result<Self, ExperimentError> {
        let here = Context { folder: Path::new("."), activations };
        let declared = match path {
            Some(path) => file::read(path, Context { folder: path.parent().unwrap_or(here.folder), ..here })?,
            None => Declared::default(),
        };
        let mut experiment =
            Self { path: path.map(Path::to_owned), declared, narrowed_from: None, activations: activations.to_vec() };
        let in_the_file = experiment.combinations();

        let overrides = overrides::read(overrides, here)?;
        for case in &mut experiment.declared.cases {
            case.retain(|key, _| !overrides.contains_key(key));
        }
        experiment.declared.base.extend(overrides);

        let combinations = experiment.combinations();
        if combinations > MOST_RUNS {
            let problem =
                format!("this expands to {combinations} runs, and the limit is a million; shorten some lists");
            return Err(ExperimentError::at(experiment.place(), problem));
        }
        experiment.narrowed_from = (combinations < in_the_file).then(|| in_the_file.try_into().unwrap_or(u64::MAX));
        Ok(experiment)
    }

    /// Expands the axes and cases into runs. `facts_of` is asked once for each distinct source.
    pub fn plan(&self, facts_of: impl FnMut(&Source) -> Result<Facts, DataError>) -> Result<Plan, ExperimentError> {
        Plan::new(self, facts_of)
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
    pub fn figures(&self) -> &[FigureSpec] {
        &self.declared.figures
    }

    /// The compact results file that the top-level key `results` names.
    pub fn results(&self) -> Option<&Path> {
        self.declared.results.as_deref()
    }

    /// A file that plans the same runs from any folder: overrides are applied, and paths are absolute.
    pub fn to_toml(&self) -> Result<String, ExperimentError> {
        let declared = &self.declared;
        let mut document = nested(&declared.base);
        document["case"] = declared.cases.iter().map(nested).collect();
        document["figure"] = json!(declared.figure_tables);
        if let Some(results) = &declared.results {
            document["results"] = json!(results);
        }
        toml::to_string(&document).map_err(|error| ExperimentError::at(self.place(), error.to_string()))
    }

    /// The place to blame when no single line is at fault.
    pub(crate) fn place(&self) -> String {
        self.path().map_or("the settings".to_owned(), |path| path.display().to_string())
    }

    /// The settings of each case, over those of the file. A file without cases is one grid.
    pub(crate) fn grids(&self) -> impl Iterator<Item = Grid<'_>> {
        static NO_CASE: [Settings; 1] = [Settings::new()];
        let Declared { base, cases, .. } = &self.declared;
        let cases = if cases.is_empty() { &NO_CASE[..] } else { cases };
        cases.iter().map(move |case| base.iter().chain(case).map(|(&key, values)| (key, &values[..])).collect())
    }

    fn combinations(&self) -> u128 {
        let size = |grid: Grid| grid.values().fold(1_u128, |size, values| size.saturating_mul(values.len() as u128));
        self.grids().map(size).fold(0, u128::saturating_add)
    }
}

pub(crate) type Grid<'a> = std::collections::BTreeMap<&'static str, &'a [crate::keys::Setting]>;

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
