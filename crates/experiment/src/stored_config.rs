//! A run's settings as its record holds them.
//!
//! Weights from elsewhere were trained by none of `[train]`, but those settings still enter the run's id. So the record
//! keeps them under `unused`, where no one takes them for what was done, and `train` has only the seed of the noise.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::{Map, Value};

use crate::config::{CertifyConfig, Config, CouplingConfig, DataConfig, ModelConfig, TwinConfig};

#[derive(Serialize, Deserialize)]
struct Stored {
    data: DataConfig,
    model: ModelConfig,
    train: Map<String, Value>,
    coupling: CouplingConfig,
    #[serde(default)]
    twin: TwinConfig,
    certify: CertifyConfig,
    #[serde(default)]
    unused: Map<String, Value>,
}

pub(crate) fn serialize<S: Serializer>(config: &Config, serializer: S) -> Result<S::Ok, S::Error> {
    if config.certify.claim.is_none() {
        return config.serialize(serializer);
    }
    let Config { data, model, train, coupling, twin, certify } = config.clone();
    let mut unused: Map<String, Value> =
        serde_json::to_value(train).and_then(serde_json::from_value).map_err(ser::Error::custom)?;
    let train = unused.remove_entry("seed").into_iter().collect();
    Stored { data, model, train, coupling, twin, certify, unused }.serialize(serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Config, D::Error> {
    let Stored { data, model, mut train, coupling, twin, certify, unused } = Stored::deserialize(deserializer)?;
    train.extend(unused);
    let train = serde_json::from_value(train.into()).map_err(de::Error::custom)?;
    Ok(Config { data, model, train, coupling, twin, certify })
}
