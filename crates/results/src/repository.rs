//! The repository's experiments, with the committed results and nothing else.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use nonvac_bounds::{ActivationFacts, Capabilities};
use nonvac_data::{DataError, Facts, Origin, Source};
use nonvac_experiment::{Entry, Experiment, ExportedData, Plan, Results, Store, export, known_facts};
use nonvac_plot::{FigureFormat, draw_figures_as};

use crate::rivals;

pub type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// What planning needs to know. Asking the activations themselves would add the build of Burn to this small tool.
pub const ACTIVATIONS: [ActivationFacts; 4] = {
    let capabilities = Capabilities { stochastic: false, votes: false, sharpened: false, minorant: true };
    let [gelu, shel] = ActivationFacts::PAPER;
    [gelu, shel, ActivationFacts { name: "relu", capabilities }, ActivationFacts { name: "tanh", capabilities }]
};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Repository {
    root: PathBuf,
    /// Those that name a results file, by name.
    pub experiments: BTreeMap<String, (Experiment, Results)>,
    /// Some of those again, with the bounds of the examples.
    pub rivals: Vec<(Experiment, Results)>,
}

impl Repository {
    pub fn read(root: &Path) -> Fallible<Self> {
        // A folder without runs, so that local ones cannot get into a committed figure.
        let empty = tempfile::tempdir()?;
        let mut experiments = BTreeMap::new();
        for path in files_in(&root.join("experiments"), &["toml"])? {
            let experiment = Experiment::read(Some(&path), &[], &ACTIVATIONS)?;
            if experiment.results().is_none() {
                continue;
            }
            let results = gather(&experiment, &committed_plan(&experiment)?, empty.path())?;
            experiments.insert(experiment.name(), (experiment, results));
        }
        let mut rivals = Vec::new();
        for experiment in rivals::experiments(root)? {
            let results = gather(&experiment, &committed_plan(&experiment)?, empty.path())?;
            rivals.push((experiment, results));
        }
        Ok(Self { root: root.to_owned(), experiments, rivals })
    }

    /// Adds the finished runs in the folder `runs` to the committed results, and counts them.
    pub fn export_from(&self, runs: &Path) -> Fallible<usize> {
        if !runs.is_dir() {
            return Err(format!("{} is not a folder of runs", runs.display()).into());
        }
        let mut added = 0;
        for (experiment, _) in self.experiments.values().chain(&self.rivals) {
            if let Some(file) = experiment.results() {
                added += export(&gather(experiment, &local_plan(experiment)?, runs)?, file)?.added;
            }
        }
        Ok(added)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn results(&self, name: &str) -> Fallible<&Results> {
        Ok(&self.experiments.get(name).ok_or(format!("experiments/{name}.toml is missing"))?.1)
    }

    /// Every declared run, once, though many experiments share it.
    pub fn distinct_runs(&self) -> Vec<&Entry> {
        let entries = self.experiments.values().flat_map(|(_, results)| results.entries());
        entries.map(|entry| (&entry.run.id, entry)).collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// Draws the figures of every experiment that has a finished run.
    pub fn draw(&self, to: &Path) -> Fallible<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for (experiment, results) in self.experiments.values() {
            if results.finished().next().is_some() {
                paths.extend(draw_figures_as(experiment, results, to, &[FigureFormat::Svg, FigureFormat::Png])?);
            }
        }
        Ok(paths)
    }
}

/// The plan of the committed runs. It reads only data that has none, so every clone gives the same figures.
fn committed_plan(experiment: &Experiment) -> Fallible<Plan> {
    let exported = ExportedData::of(experiment);
    Ok(experiment.plan(|source| match known_facts(source).or_else(|| exported.facts_of(source)) {
        Some(facts) => Ok(facts),
        None => read_facts(source),
    })?)
}

/// The plan of new runs, which are on the data that is here. Where there is none, it is that of the committed runs.
fn local_plan(experiment: &Experiment) -> Fallible<Plan> {
    let exported = ExportedData::of(experiment);
    Ok(experiment.plan(|source| match known_facts(source) {
        Some(facts) => Ok(facts),
        None if matches!(&source.origin, Origin::Path(path) if !path.exists()) => {
            exported.facts_of(source).map_or_else(|| read_facts(source), Ok)
        }
        None => read_facts(source),
    })?)
}

fn read_facts(source: &Source) -> Result<Facts, DataError> {
    nonvac_data::load(source, &|_| {}).map(|data| data.facts())
}

fn gather(experiment: &Experiment, plan: &Plan, runs: &Path) -> Fallible<Results> {
    let results = Results::gather(experiment, plan, &Store::open(runs))?;
    let problem = results.damaged().next().map(str::to_owned);
    problem.map_or(Ok(results), |problem| Err(problem.into()))
}

pub fn files_in(folder: &Path, extensions: &[&str]) -> Fallible<Vec<PathBuf>> {
    let files = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths = files.map(|file| Ok(file?.path())).collect::<Fallible<Vec<_>>>()?;
    paths.retain(|path| extensions.iter().any(|&wanted| path.extension().is_some_and(|extension| extension == wanted)));
    paths.sort();
    Ok(paths)
}

/// A text file with Unix line ends, whatever git made of them.
pub fn read_text(path: &Path) -> Fallible<String> {
    Ok(fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?.replace("\r\n", "\n"))
}
