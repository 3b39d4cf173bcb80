//! One planned run, and the ids of it and its stages.
//!
//! Stored runs are found by these ids, so the hashed text must never change. A new key may join it only when its
//! value is not the default.

use nonvac_bounds::Sampling;
use nonvac_data::Facts;
use sha2::{Digest, Sha256};

use crate::config::{CertifyConfig, Config, CouplingConfig, DataConfig, ModelConfig, Order, StopOn, TrainConfig};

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
        let CertifyConfig { kinds, passes, sampling } = &run.config.certify;
        let kinds = kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(",");
        let kl = *sampling == Sampling::Kl;
        run.id = digest(&format!("{}\nkinds={kinds} passes={passes} kl={kl}", run.prior_text()));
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

    fn train_text(&self) -> String {
        let Config { data, model, train, coupling, .. } = &self.config;
        // The other keys of [data] only say where the content is, and its hash stands for them.
        let DataConfig { binary, train_rows, relabel, order, standardise, constant_feature, .. } = data;
        let ModelConfig { activation, width, beta } = model;
        let TrainConfig { learning_rate, momentum, batch_size, stop_loss, stop_on, max_epochs, seed } = train;
        let (shuffled, last_batch) = (*order == Order::Shuffled, *stop_on == StopOn::LastBatch);
        let standardised_on = if *standardise { coupling.prefix } else { 0.0 };
        format!(
            "nonvac 1\n\
             data={} binary={binary} rows={train_rows} relabel={relabel} shuffled={shuffled} \
             standardised_on={standardised_on} constant_feature={constant_feature}\n\
             activation={activation} width={width} beta={beta}\n\
             learning_rate={learning_rate} momentum={momentum} batch_size={batch_size} stop_loss={stop_loss} \
             last_batch={last_batch} max_epochs={max_epochs} seed={seed}",
            self.facts.hash
        )
    }

    fn prior_text(&self) -> String {
        let CouplingConfig { prefix, max_epochs, patience } = &self.config.coupling;
        format!("{}\nprefix={prefix} max_epochs={max_epochs} patience={patience}", self.train_text())
    }
}

/// 64 bits: the chance of a clash among a million runs is 3e-8.
fn digest(text: &str) -> String {
    Sha256::digest(text)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
