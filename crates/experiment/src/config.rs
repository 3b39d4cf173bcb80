//! The settings of one run, with every default filled in.

use std::path::{Path, PathBuf};

use nonvac_bounds::{Kind, Sampling};
use nonvac_data::{Named, Origin, Preparation, Source};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::keys::KEYS;

/// The resolved, checked settings of one run. Each field is a table of the experiment file.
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

/// Which rows a run sees, and how they are prepared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataConfig {
    /// The name of a known set, or an absolute path.
    pub source: String,
    /// Whether the net has one output: asked for, or because the data has two classes.
    pub binary: bool,
    /// How many rows are used, prefix and bound set together.
    pub train_rows: usize,
    /// The share of labels redrawn at random.
    pub relabel: f64,
    /// The label column of a table.
    pub label: Option<String>,
    /// Whether a table has a header, where the user said so.
    pub header: Option<bool>,
    /// The absolute path of a test set.
    pub test: Option<PathBuf>,
    /// The absolute path of unlabelled rows.
    pub unlabelled: Option<PathBuf>,
    /// The order of the rows before the split.
    pub order: Order,
    /// Whether columns are centred and scaled by the prefix's statistics.
    pub standardise: bool,
    /// Whether a constant column is appended, to act as a bias.
    pub constant_feature: bool,
}

/// The order of the rows before the split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// As in the file.
    File,
    /// Permuted once, by the seed alone.
    Shuffled,
}

/// The net.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelConfig {
    /// The activation's registered name.
    pub activation: String,
    /// The number of hidden units.
    pub width: usize,
    /// The scale of the pre-activations.
    pub beta: f64,
}

/// The optimiser and when it stops.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainConfig {
    /// The step size.
    pub learning_rate: f64,
    /// The share of the velocity kept at each step.
    pub momentum: f64,
    /// Rows per step.
    pub batch_size: usize,
    /// Training stops under this loss.
    pub stop_loss: f64,
    /// Which loss is compared with `stop_loss`.
    pub stop_on: StopOn,
    /// Training stops here in any case.
    pub max_epochs: u32,
    /// The seed of every random choice.
    pub seed: u64,
}

/// Which loss ends training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StopOn {
    /// That of an epoch's last batch, before its update.
    LastBatch,
    /// That of the whole training set.
    TrainSet,
}

/// The replay on the prefix, which gives the prior.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CouplingConfig {
    /// The share of the rows that the prior may see.
    pub prefix: f64,
    /// The declared number of epochs. The bounds pay for one more candidate than this.
    pub max_epochs: u32,
    /// The replay stops after this many epochs that came no nearer. 0 replays to the cap.
    pub patience: u32,
}

/// The certificates.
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
    /// Where the data comes from.
    pub fn source(&self) -> Source {
        let data = &self.data;
        Source {
            origin: origin(&data.source),
            label: data.label.clone(),
            header: data.header,
            test: data.test.clone(),
            unlabelled: data.unlabelled.clone(),
            drop: Vec::new(),
        }
    }

    /// How the data becomes this run's task.
    pub fn preparation(&self) -> Preparation {
        Preparation {
            binary: self.data.binary,
            train_rows: Some(self.data.train_rows),
            relabel: self.data.relabel,
            shuffle: self.data.order == Order::Shuffled,
            standardise: self.data.standardise,
            constant_feature: self.data.constant_feature,
            prefix: self.coupling.prefix,
            seed: self.train.seed,
            ..Preparation::default()
        }
    }

    /// The value of a dotted key such as `model.width`, or `None` if there is no such key.
    pub fn get(&self, key: &str) -> Option<Value> {
        KEYS.iter().find(|known| known.name == key).map(|known| (known.get)(self))
    }

    /// Every dotted key, in the order of the experiment file.
    pub fn keys() -> impl Iterator<Item = &'static str> {
        KEYS.iter().map(|key| key.name)
    }
}

pub(crate) fn origin(source: &str) -> Origin {
    Named::from_name(source).map_or_else(|| Origin::Path(Path::new(source).to_owned()), Origin::Named)
}
