//! The repository's experiments, with the committed results and nothing else.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use nonvac_data::Origin;
use nonvac_experiment::{Entry, Experiment, Results, Store};
use nonvac_plot::draw_figures;

use crate::Fallible;

pub const PAGE: &str = "docs/results.md";
pub const ACTIVATIONS: [nonvac_bounds::ActivationFacts; 2] = nonvac_bounds::ActivationFacts::PAPER;

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Repository {
    root: PathBuf,
    /// Those that name a results file, by name.
    pub experiments: BTreeMap<String, (Experiment, Results)>,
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
            let plan = experiment.plan(|source| match &source.origin {
                Origin::Named(named) => Ok(named.facts()),
                Origin::Path(_) => nonvac_data::load(source, &|_| {}).map(|data| data.facts().clone()),
            })?;
            let results = Results::gather(&experiment, &plan, &Store::open(empty.path()))?;
            if let Some(problem) = results.damaged().next() {
                return Err(problem.into());
            }
            experiments.insert(experiment.name(), (experiment, results));
        }
        Ok(Self { root: root.to_owned(), experiments })
    }

    pub fn figures(&self) -> PathBuf {
        self.root.join("figures")
    }

    pub fn page(&self) -> PathBuf {
        self.root.join(PAGE)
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
                paths.extend(draw_figures(experiment, results, to)?);
            }
        }
        Ok(paths)
    }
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
