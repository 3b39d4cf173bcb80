//! One planned run, and the ids of it and its stages.
//!
//! Stored runs are found by these ids, so the hashed text must never change. Each key's declaration says where it
//! joins that text.

use nonvac_bounds::Sampling;
use nonvac_core::Facts;
use sha2::{Digest, Sha256};

use crate::choices::{Order, StopOn};
use crate::config::{CertifyConfig, Config, CouplingConfig, DataConfig, ModelConfig, NO_ACTIVATION, TrainConfig, keys};
use crate::key::InId;

/// ` key=value` for each key in this part of the text that is not at its default.
fn departures(config: &Config, part: InId) -> String {
    let mut text = String::new();
    for key in keys().filter(|key| key.in_id == part) {
        let value = (key.get)(config);
        if value != (key.default)() {
            text += &format!(" {}={value}", key.name);
        }
    }
    text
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
    pub fn new(mut config: Config, facts: Facts) -> Self {
        // Settings that play no part must not tell two runs apart. Imported weights keep those that their ids hash.
        if config.model.is_probe() && config.certify.claim.is_none() {
            config.model.width = 0;
            config.model.activation = NO_ACTIVATION.to_owned();
        }
        let mut run = Self { id: String::new(), config, facts };
        let CertifyConfig { kinds, passes, sampling, .. } = &run.config.certify;
        let kinds = kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(",");
        let kl = *sampling == Sampling::Kl;
        let later = departures(&run.config, InId::Certifying);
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

    fn train_text(&self) -> String {
        let Config { data, model, train, .. } = &self.config;
        let DataConfig { binary, train_rows, relabel, order, constant_feature, .. } = data;
        let ModelConfig { activation, width, beta, .. } = model;
        let TrainConfig { learning_rate, momentum, batch_size, stop_loss, stop_on, max_epochs, seed, .. } = train;
        let shuffled = *order == Order::Shuffled;
        let last_batch = *stop_on == StopOn::LastBatch;
        // With groups, the order of the rows depends on where the prefix ends.
        let depends_on_prefix = self.config.fits_on_prefix(&self.facts) || data.group.is_some();
        let standardised_on = if depends_on_prefix { self.config.prefix_share() } else { 0.0 };
        let later = departures(&self.config, InId::Training);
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
        let later = departures(&self.config, InId::Coupling);
        format!("{}\nprefix={prefix} max_epochs={max_epochs} patience={patience}{later}", self.train_text())
    }
}

/// 64 bits: the chance of a clash among a million runs is 3e-8.
pub(crate) fn digest(text: &str) -> String {
    Sha256::digest(text)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
