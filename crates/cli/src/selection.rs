//! From the arguments that name an experiment to its plan, data and results.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueHint;
use nonvac_data::{DataError, Dataset, Origin, Preparation, Source, Task};
use nonvac_experiment::{Experiment, Plan, Record, Results, Run, Store};

use crate::failure::{Failure, Outcome};
use crate::terminal::note;

/// Changes to the settings.
#[derive(clap::Args)]
pub(crate) struct Overrides {
    /// Your own data, a file or a folder, in place of data.source
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    data: Option<String>,
    /// Override a setting, such as model.width=200 or 'train.seed=[0, 1, 2]'
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Overrides {
    pub fn experiment(&self, file: Option<&Path>) -> Outcome<Experiment> {
        let source = self.data.as_deref().map(|data| {
            // A folder that is called `mnist` is still the user's own.
            let is_here = Path::new(data).is_relative() && Path::new(data).exists();
            format!("data.source={}", serde_json::json!(if is_here { format!("./{data}") } else { data.to_owned() }))
        });
        if let Some(file) = file.filter(|file| file.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)) {
            note(&format!("warning: {} is empty, so every setting has its default", file.display()));
        }
        let overrides: Vec<String> = self.set.iter().cloned().chain(source).collect();
        Ok(Experiment::read(file, &overrides, &nonvac_pipeline::activations())?)
    }
}

/// The arguments that name an experiment and the folder of its runs.
#[derive(clap::Args)]
pub(crate) struct Selection {
    /// The experiment file. Without one, every setting has its default
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    /// The folder of runs
    #[arg(long, value_name = "DIR", default_value = "runs", value_hint = ValueHint::DirPath)]
    out: PathBuf,
}

/// An experiment, and what has been computed for it.
pub(crate) struct Selected {
    pub experiment: Experiment,
    pub plan: Plan,
    pub store: Store,
    pub results: Results,
}

impl Selection {
    /// For commands that only read results. Warns of records that cannot be used.
    pub fn read(&self) -> Outcome<Selected> {
        self.read_with(&mut Datasets::default())
    }

    pub fn read_with(&self, datasets: &mut Datasets) -> Outcome<Selected> {
        let experiment = self.overrides.experiment(self.file.as_deref())?;
        let plan = experiment.plan(|source| match source.origin {
            Origin::Named(named) if *source == source.origin.clone().into() => Ok(named.facts()),
            _ => datasets.load(source).map(|data| data.facts()),
        })?;
        if self.out.exists() && !self.out.is_dir() {
            return Err(Failure::BadInput(format!("--out {} is not a folder", self.out.display())));
        }
        let store = Store::open(&self.out);
        let results = Results::gather(&experiment, &plan, &store).map_err(Failure::bad_input)?;
        results.damaged().for_each(|problem| note(&format!("warning: {problem}")));
        Ok(Selected { experiment, plan, store, results })
    }
}

/// One copy of each data set, shared by all runs.
#[derive(Default)]
pub(crate) struct Datasets {
    loaded: HashMap<Source, Arc<Dataset>>,
    announce: bool,
}

impl Datasets {
    /// Says what it read, each time that it loads a set.
    pub fn announcing() -> Self {
        Self { announce: true, ..Self::default() }
    }

    pub fn load(&mut self, source: &Source) -> Result<Arc<Dataset>, DataError> {
        if let Some(data) = self.loaded.get(source) {
            return Ok(data.clone());
        }
        let data = Arc::new(nonvac_data::load(source, &note)?);
        if self.announce {
            let name = match &source.origin {
                Origin::Named(named) => named.name().into(),
                Origin::Path(path) => path.to_string_lossy(),
            };
            note(&format!("{name}: {}", data.summary()));
        }
        self.loaded.insert(source.clone(), data.clone());
        Ok(data)
    }

    /// Names are no part of an id, so a finished run may have come from a file that names things otherwise.
    pub fn warn_of_other_names(&self, run: &Run, record: &Record) {
        let Some(data) = self.loaded.get(&run.config.source()) else { return };
        if record.layout != *data.layout() || record.classes.join("/") != data.class_names().join("/") {
            note(&format!(
                "warning: run {} has the same rows, but keeps the class and column names of {}, which `predict` uses; \
                 --force takes those of {}",
                run.id, record.config.data.source, run.config.data.source
            ));
        }
    }

    /// The data of each run. Whatever is wrong with any of it is found here, before the first run starts.
    pub fn for_runs(&mut self, runs: &[&Run]) -> Outcome<Vec<Arc<Dataset>>> {
        let mut checked = HashSet::new();
        let data_of = |run: &&Run| {
            let data = self.load(&run.config.source())?;
            let preparation = Preparation { seed: 0, ..run.config.preparation() };
            if checked.insert(format!("{} {preparation:?}", run.facts.hash)) {
                Task::new(data.clone(), &preparation)?;
            }
            Ok(data)
        };
        runs.iter().map(data_of).collect()
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn mnist_plan(overrides: &[&str]) -> Plan {
        let overrides = Overrides { data: None, set: overrides.iter().map(|&text| text.to_owned()).collect() };
        overrides.experiment(None).unwrap().plan(|_| Ok(nonvac_data::Named::Mnist.facts())).unwrap()
    }
}
