//! Records and certificates as the first release gave them. They have the JSON form of today's, and convert through it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use nonvac_bounds::{Cost, Evidence, Sampling, Spent};
use nonvac_data::{Layout, Preparation, Preprocessing, Source};
use nonvac_experiment::{CouplingConfig, Curves, DataConfig, ModelConfig, Provenance, StoreError, TrainConfig};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Fails on a kind or a net that the first release did not have.
pub(super) fn convert<T: DeserializeOwned>(value: &impl Serialize) -> Result<T, serde_json::Error> {
    serde_json::to_value(value).and_then(serde_json::from_value)
}

/// The certificates of the first release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The paper's bound, with the initialisation as its prior.
    Full,
    /// The paper's bound, with the prefix net as its prior.
    Coupled,
    /// A margin bound around the prefix net.
    Margin,
    /// The prefix net's errors on the bound set.
    Holdout,
    /// `holdout`, plus how often the two nets differ on unlabelled rows.
    Disagreement,
}

impl Kind {
    /// All five.
    pub const ALL: [Self; 5] = [Self::Full, Self::Coupled, Self::Margin, Self::Holdout, Self::Disagreement];

    /// Its name in files.
    pub fn name(self) -> &'static str {
        nonvac_bounds::Kind::ALL[self as usize].name()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The net whose true error is bounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    /// The net trained on all rows.
    Net,
    /// The net trained on the prefix.
    Prior,
}

/// An upper bound on a net's true error, which holds with probability `confidence`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Certificate {
    /// Not clipped: from 1 up it is vacuous.
    pub bound: f64,
    /// The probability with which it holds.
    pub confidence: f64,
    /// The net that it is about.
    pub certifies: Subject,
    /// What it needs beyond independent, identically distributed rows.
    pub assumes: Vec<String>,
    /// The measurements.
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Every δ that was spent.
    pub ledger: Vec<Spent>,
    /// The costs add up to the bound.
    pub breakdown: Vec<Cost>,
}

impl Certificate {
    fn current(&self) -> nonvac_bounds::Certificate {
        convert(self).unwrap_or_else(|_| self.evidence.clone().certify())
    }

    /// The number of labelled rows that the bound was measured on.
    pub fn rows(&self) -> u64 {
        self.current().rows()
    }

    /// The divergence κ from the prior, for a PAC-Bayes bound.
    pub fn kl(&self) -> Option<f64> {
        self.current().kl()
    }

    /// The loss of the stochastic net, for a bound that has one.
    pub fn stochastic_error(&self) -> Option<f64> {
        self.current().stochastic_error()
    }

    /// The stochastic net's test error, for a certificate that rests on assumption ⋆.
    pub fn stochastic_test_error(&self) -> Option<f64> {
        self.current().stochastic_test_error()
    }

    /// The bound that still holds after this certificate was picked as the best of `compared`.
    pub fn among(&self, compared: u64) -> f64 {
        self.current().among(compared)
    }

    /// For a vacuous bound, the term that costs most and what would help.
    pub fn advice(&self) -> Option<String> {
        self.current().advice()
    }
}

/// The resolved settings of a run. Each field is a table of the experiment file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// `[data]`
    pub data: DataConfig,
    /// `[model]`
    pub model: ModelConfig,
    /// `[train]`
    pub train: TrainConfig,
    /// `[coupling]`
    pub coupling: CouplingConfig,
    /// `[certify]`
    pub certify: CertifyConfig,
}

/// The settings of the certificates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CertifyConfig {
    /// Sorted, and all applicable.
    pub kinds: Vec<Kind>,
    /// Monte Carlo passes over the rows.
    pub passes: u32,
    /// How `full` and `coupled` pay for sampling.
    pub sampling: Sampling,
}

impl Config {
    fn current(&self) -> nonvac_experiment::Config {
        let Self { data, model, train, coupling, certify } = self.clone();
        let certify = convert(&certify).expect("today's kinds include the released ones");
        nonvac_experiment::Config { data, model, train, coupling, twin: Default::default(), certify }
    }

    /// Where the data comes from.
    pub fn source(&self) -> Source {
        self.current().source()
    }

    /// How the data becomes this run's task.
    pub fn preparation(&self) -> Preparation {
        self.current().preparation()
    }

    /// The value of a dotted key such as `model.width`, or `None` if there is no such key.
    pub fn get(&self, key: &str) -> Option<serde_json::Value> {
        self.current().get(key)
    }
}

/// The settings, results and provenance of a finished run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The format of its file.
    pub format: u32,
    /// The run's id, which is also its folder's name.
    pub id: String,
    /// The resolved settings.
    pub config: Config,
    /// Epochs trained.
    pub epochs: u32,
    /// False if training stopped at `max_epochs` before it reached `stop_loss`.
    pub converged: bool,
    /// The replay's epoch that serves as the prior, if there was a replay.
    pub prior_epoch: Option<u32>,
    /// Epochs replayed.
    pub replay_epochs: u32,
    /// The net's error on the training rows.
    pub train_error: f64,
    /// The net's error on the test set, if there is one.
    pub test_error: Option<f64>,
    /// The prior net's error on the test set.
    pub prior_test_error: Option<f64>,
    /// The certificates.
    pub certificates: BTreeMap<Kind, Certificate>,
    /// Time taken, by phase.
    pub seconds: BTreeMap<String, f64>,
    /// The course of training and of the replay.
    pub curves: Curves,
    /// The name of each class, in the order of the net's labels.
    pub classes: Vec<String>,
    /// What is done to a row before the net sees it.
    pub preprocessing: Preprocessing,
    /// How the data file was read.
    pub layout: Layout,
    /// Reasons to doubt that the rows are independent, and the like.
    pub warnings: Vec<String>,
    /// What made this record.
    pub provenance: Provenance,
}

impl Record {
    /// The format of the first release.
    pub const FORMAT: u32 = 1;
    /// The record's name in its run's folder.
    pub const FILE: &str = nonvac_experiment::Record::FILE;

    /// Reads the record of a run's folder. Certificates of later kinds are left out.
    pub fn read(run_dir: &Path) -> Result<Self, StoreError> {
        let mut record = nonvac_experiment::Record::read(run_dir)?;
        let is_released = |kind: &nonvac_bounds::Kind| convert::<Kind>(kind).is_ok();
        record.certificates.retain(|kind, _| is_released(kind));
        record.config.certify.kinds.retain(is_released);
        Self::of(&record)
            .map_err(|error| StoreError::Unusable { place: run_dir.display().to_string(), problem: error.to_string() })
    }

    pub(super) fn of(record: &nonvac_experiment::Record) -> Result<Self, serde_json::Error> {
        let mut json = serde_json::to_value(record)?;
        // The record of a claim sets the settings of `[train]` aside, and `Config` needs them in their place.
        json["config"] = serde_json::to_value(&record.config)?;
        serde_json::from_value(json)
    }
}
