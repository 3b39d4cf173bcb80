//! One planned run, and the ids of it and its stages.
//!
//! Stored runs are found by these ids, so the hashed text must never change. A new key may join it only when its
//! value is not the default.

use nonvac_bounds::Sampling;
use nonvac_data::Facts;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::config::{CertifyConfig, Config, CouplingConfig, DataConfig, ModelConfig, Order, StopOn, TrainConfig};

/// The keys that the first release lacked and that change the trained net, each with its default.
fn later_training_keys() -> [(&'static str, Value); 9] {
    [
        ("data.unit_length", json!(true)),
        ("data.scale", json!(1.0)),
        ("model.depth", json!(1)),
        ("model.bias", json!(false)),
        ("model.init", json!("paper")),
        ("train.optimiser", json!("sgd")),
        ("train.weight_decay", json!(0.0)),
        ("train.schedule", json!("constant")),
        ("train.reshuffle", json!(false)),
    ]
}

/// The other keys that it lacked. `data.drop` is not among them, as the data's hash stands for it.
fn later_certifying_keys() -> [(&'static str, Value); 6] {
    [
        ("twin.held_out", Value::Null),
        ("twin.threshold", Value::Null),
        ("twin.delivered", json!(false)),
        ("twin.after_prefix", json!(false)),
        ("certify.confidence", Value::Null),
        ("certify.claim", Value::Null),
    ]
}

/// ` key=value` for each of `keys` that is not at its default.
fn departures(config: &Config, keys: &[(&str, Value)]) -> String {
    let departure = |(key, default): &(&str, Value)| {
        config.get(key).filter(|value| value != default).map(|value| format!(" {key}={value}"))
    };
    keys.iter().filter_map(departure).collect()
}

/// One net to train and certify.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// A hash of the resolved settings and the data's content. Paths and the backend are no part of it.
    pub id: String,
    /// The settings.
    pub config: Config,
    /// The size and hash of the data.
    pub facts: Facts,
}

impl Run {
    /// The run of these settings on this data.
    pub fn new(config: Config, facts: Facts) -> Self {
        let mut run = Self { id: String::new(), config, facts };
        let CertifyConfig { kinds, passes, sampling, .. } = &run.config.certify;
        let kinds = kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(",");
        let kl = *sampling == Sampling::Kl;
        let later = departures(&run.config, &later_certifying_keys());
        run.id = digest(&format!("{}\nkinds={kinds} passes={passes} kl={kl}{later}", run.prior_text()));
        run
    }

    /// The id of the trained net, which runs that differ only in `[coupling]` and `[certify]` share.
    pub fn train_key(&self) -> String {
        digest(&self.train_text())
    }

    /// The id of the prior, which runs that differ only in `[certify]` share.
    pub fn prior_key(&self) -> String {
        digest(&self.prior_text())
    }

    /// The id of the net that repeats the training for `epochs` with these row weights: a scout or a twin.
    pub fn weighted_key(&self, epochs: u32, weights: &[f32]) -> String {
        let weights = Sha256::digest(weights.iter().flat_map(|weight| weight.to_le_bytes()).collect::<Vec<_>>());
        digest(&format!("{}\nepochs={epochs} weights={weights:x}", self.train_text()))
    }

    /// Whether the first release could have planned this run, and so reads its record rightly.
    pub fn fits_format_1(&self) -> bool {
        let config = &self.config;
        departures(config, &later_training_keys()).is_empty()
            && departures(config, &later_certifying_keys()).is_empty()
            && config.certify.kinds.iter().all(|kind| kind.facts().by_default)
            && config.data.drop.is_empty()
            && config.coupling.prefix_rows.is_none()
            && !self.facts.encoded
    }

    fn train_text(&self) -> String {
        let Config { data, model, train, .. } = &self.config;
        // The other keys of [data] only say where the content is, and its hash stands for them.
        let DataConfig { binary, train_rows, relabel, order, constant_feature, .. } = data;
        let ModelConfig { activation, width, beta, .. } = model;
        let TrainConfig { learning_rate, momentum, batch_size, stop_loss, stop_on, max_epochs, seed, .. } = train;
        let (shuffled, last_batch) = (*order == Order::Shuffled, *stop_on == StopOn::LastBatch);
        let standardised_on = if self.config.fits_on_prefix(&self.facts) { self.config.prefix_share() } else { 0.0 };
        let later = departures(&self.config, &later_training_keys());
        format!(
            "nonvac 1\n\
             data={} binary={binary} rows={train_rows} relabel={relabel} shuffled={shuffled} \
             standardised_on={standardised_on} constant_feature={constant_feature}\n\
             activation={activation} width={width} beta={beta}\n\
             learning_rate={learning_rate} momentum={momentum} batch_size={batch_size} stop_loss={stop_loss} \
             last_batch={last_batch} max_epochs={max_epochs} seed={seed}{later}",
            self.facts.hash
        )
    }

    fn prior_text(&self) -> String {
        let CouplingConfig { max_epochs, patience, .. } = &self.config.coupling;
        let prefix = self.config.prefix_share();
        format!("{}\nprefix={prefix} max_epochs={max_epochs} patience={patience}", self.train_text())
    }
}

/// 64 bits: the chance of a clash among a million runs is 3e-8.
fn digest(text: &str) -> String {
    Sha256::digest(text)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
