use std::fs;
use std::path::PathBuf;

use nonvac_bounds::{ActivationFacts, Evidence, Holdout, Kind};
use nonvac_core::{Facts, Named, Origin};
use nonvac_experiment::{Experiment, ExperimentError, Plan, Record, Results, Run, Store};
use tempfile::TempDir;

/// A record of format 1. It must open for ever, so it is never regenerated.
pub const FORMAT_1: &str = include_str!("record-format-1.json");

/// A folder that holds one experiment file.
pub struct Project {
    pub folder: TempDir,
}

impl Project {
    pub fn new(file: impl AsRef<[u8]>) -> Self {
        let project = Self { folder: TempDir::new().unwrap() };
        fs::write(project.path("e.toml"), file).unwrap();
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, overrides: &[&str]) -> Result<Experiment, ExperimentError> {
        let overrides: Vec<String> = overrides.iter().map(|&text| text.to_owned()).collect();
        Experiment::read(
            Some(&self.path("e.toml")),
            &overrides,
            &[&ActivationFacts::PAPER[..], &[ActivationFacts { name: "relu", capabilities: Default::default() }]]
                .concat(),
        )
    }

    pub fn plan(&self, overrides: &[&str]) -> Plan {
        plan_of(&self.read(overrides).unwrap()).unwrap()
    }

    pub fn store(&self) -> Store {
        Store::create(self.path("runs")).unwrap()
    }

    pub fn results(&self, overrides: &[&str]) -> Results {
        Results::gather(&self.read(overrides).unwrap(), &self.plan(overrides), &self.store()).unwrap()
    }
}

/// Every path stands for the same 100 rows of two classes, with no test set.
pub fn plan_of(experiment: &Experiment) -> Result<Plan, ExperimentError> {
    experiment.plan(|source| {
        Ok(match source.origin {
            Origin::Named(named) => named.facts(),
            Origin::Path(_) => {
                Facts { hash: "own".into(), rows: 100, features: 3, classes: 2, test_rows: 0, ..Named::Mnist.facts() }
            }
        })
    })
}

pub fn runs(file: impl AsRef<[u8]>) -> Vec<Run> {
    Project::new(file).plan(&[]).runs().to_vec()
}

pub fn only_run(file: impl AsRef<[u8]>) -> Run {
    let [run] = runs(file).try_into().unwrap();
    run
}

pub fn refusal(file: impl AsRef<[u8]>, overrides: &[&str]) -> String {
    Project::new(file).read(overrides).and_then(|experiment| plan_of(&experiment)).unwrap_err().to_string()
}

/// The sample record as if `run` had made it, with a prefix net that erred on so many of 24,000 rows.
pub fn record_of(run: &Run, prior_errors: u64) -> Record {
    let mut record =
        Record { id: run.id.clone(), config: run.config.clone(), ..serde_json::from_str(FORMAT_1).unwrap() };
    let holdout = Holdout { rows: 24_000, candidates: 4001, errors: prior_errors };
    record.certificates.insert(Kind::Holdout, Evidence::Holdout(holdout).certify());
    record.certificates.retain(|kind, _| run.config.certify.kinds.contains(kind));
    record
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
