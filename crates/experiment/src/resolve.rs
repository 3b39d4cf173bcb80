//! The defaults, and the rules that tie one key to another or to the data.

use std::collections::BTreeMap;

use nonvac_bounds::{Kind, MIN_ROWS, Sampling};
use nonvac_data::{Facts, Named, Origin, Source, prefix_rows};
use serde::de::DeserializeOwned;

use crate::config::{self, CertifyConfig, Config, CouplingConfig, DataConfig, ModelConfig, Order, StopOn, TrainConfig};
use crate::error::ExperimentError;
use crate::experiment::Experiment;
use crate::keys::Setting;

/// One point of a grid: a single value for each key that is set.
pub(crate) struct Choice<'a> {
    pub settings: BTreeMap<&'static str, &'a Setting>,
    pub experiment: &'a Experiment,
}

impl Choice<'_> {
    pub fn source(&self) -> Source {
        Source {
            origin: config::origin(&self.source_text()),
            label: self.get("data.label"),
            header: self.get("data.header"),
            test: self.get("data.test"),
            unlabelled: self.get("data.unlabelled"),
            drop: Vec::new(),
        }
    }

    pub fn resolve(&self, source: Source, facts: &Facts) -> Result<Config, ExperimentError> {
        let own_data = matches!(source.origin, Origin::Path(_));
        let binary = facts.classes == 2 || self.get("data.binary").unwrap_or(false);
        let papers_loss = match (&source.origin, binary) {
            (Origin::Named(Named::Fashion), false) => 0.3,
            (Origin::Named(Named::Fashion), true) => 0.2,
            _ => 0.1,
        };
        let usual_stop = if binary || own_data { StopOn::TrainSet } else { StopOn::LastBatch };
        let mut config = Config {
            data: DataConfig {
                source: self.source_text(),
                binary,
                train_rows: self.get("data.train_rows").unwrap_or(facts.rows),
                relabel: self.get("data.relabel").unwrap_or(0.0),
                label: source.label,
                header: source.header,
                test: source.test,
                unlabelled: source.unlabelled,
                order: self.get("data.order").unwrap_or(if own_data { Order::Shuffled } else { Order::File }),
                standardise: self.get("data.standardise").unwrap_or(false),
                constant_feature: self.get("data.constant_feature").unwrap_or(false),
            },
            model: ModelConfig {
                activation: self.get("model.activation").unwrap_or_else(|| "gelu".to_owned()),
                width: self.get("model.width").unwrap_or(100),
                beta: self.get("model.beta").unwrap_or(5.0),
            },
            train: TrainConfig {
                learning_rate: self.get("train.learning_rate").unwrap_or(0.01),
                momentum: self.get("train.momentum").unwrap_or(0.9),
                batch_size: self.get("train.batch_size").unwrap_or(200),
                stop_loss: self.get("train.stop_loss").unwrap_or(papers_loss),
                stop_on: self.get("train.stop_on").unwrap_or(usual_stop),
                max_epochs: self.get("train.max_epochs").unwrap_or(4000),
                seed: self.get("train.seed").unwrap_or(0),
            },
            coupling: CouplingConfig {
                prefix: self.get("coupling.prefix").unwrap_or(0.6),
                max_epochs: self.get("coupling.max_epochs").unwrap_or(4000),
                patience: self.get("coupling.patience").unwrap_or(3),
            },
            certify: CertifyConfig {
                kinds: Vec::new(),
                passes: self.get("certify.passes").unwrap_or(20),
                sampling: self.get("certify.sampling").unwrap_or(Sampling::Hoeffding),
            },
        };
        self.check_split(&config, facts)?;
        config.certify.kinds = self.kinds(&config, facts)?;
        Ok(config)
    }

    fn check_split(&self, config: &Config, facts: &Facts) -> Result<(), ExperimentError> {
        let (source, rows, share) = (&config.data.source, config.data.train_rows, config.coupling.prefix);
        if rows > facts.rows {
            let problem = format!("data.train_rows is {rows}, but {source} has only {} rows", facts.rows);
            return Err(self.refuse(&["data.train_rows"], problem));
        }
        let prefix = prefix_rows(rows, share);
        let problem = match rows - prefix {
            left if (left as u64) < MIN_ROWS => format!(
                "a prefix of {share} leaves {left} of {rows} rows for the bound set, which needs at least \
                 {MIN_ROWS}; use more rows or lower coupling.prefix"
            ),
            _ if prefix == 0 => format!("a prefix of {share} of {rows} rows is empty; raise coupling.prefix"),
            _ => return Ok(()),
        };
        Err(self.refuse(&["coupling.prefix", "data.train_rows", "data.source"], problem))
    }

    fn kinds(&self, config: &Config, facts: &Facts) -> Result<Vec<Kind>, ExperimentError> {
        let Some(mut asked) = self.get::<Vec<Kind>>("certify.kinds") else {
            return Ok(Kind::ALL.into_iter().filter(|&kind| self.obstacle(kind, config, facts).is_none()).collect());
        };
        asked.sort();
        asked.dedup();
        match asked.iter().find_map(|&kind| Some((kind.name(), self.obstacle(kind, config, facts)?))) {
            Some((kind, why)) => Err(self.refuse(
                &["certify.kinds"],
                format!("`{kind}` does not apply: {why}. Without certify.kinds, each run gets all that apply to it"),
            )),
            None => Ok(asked),
        }
    }

    /// Why a kind of certificate does not apply, if it does not.
    fn obstacle(&self, kind: Kind, config: &Config, facts: &Facts) -> Option<&'static str> {
        let activation = &config.model.activation;
        match kind {
            Kind::Full | Kind::Coupled if config.data.binary && activation != "shel" => {
                Some("on a binary task its theorem needs model.activation = \"shel\"")
            }
            Kind::Full if config.data.standardise => {
                Some("its prior may see no data, and data.standardise looks at the prefix")
            }
            Kind::Margin if self.experiment.without_margin.contains(activation) => {
                Some("this activation has no sharpened unit")
            }
            Kind::Disagreement if facts.unlabelled_rows + facts.test_rows == 0 => {
                Some("it needs data.unlabelled or a test set")
            }
            _ => None,
        }
    }

    fn source_text(&self) -> String {
        self.get("data.source").unwrap_or_else(|| Named::Mnist.name().to_owned())
    }

    fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.settings.get(key).map(|setting| T::deserialize(&setting.value).expect("a key's rule fits its field"))
    }

    /// Blames the first of `keys` that was set.
    fn refuse(&self, keys: &[&str], problem: String) -> ExperimentError {
        let setting = keys.iter().find_map(|key| self.settings.get(key));
        ExperimentError::at(setting.map_or_else(|| self.experiment.place(), |setting| setting.place.clone()), problem)
    }
}
