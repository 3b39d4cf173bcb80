//! Training and the replay as stages that are saved as they go, resumed, and reused by later runs.
//!
//! A stored stage is a SHA-256 of the rest, then parts with their lengths: a JSON header and safetensors files.

use std::time::Instant;

use burn::tensor::Device;
use nonvac_coupling::Replay;
use nonvac_data::Weights;
use nonvac_experiment::Store;
use nonvac_net::{Architecture, Sgd, Training};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::control::{Control, Progress, RunError};

const FORMAT: u32 = 1;

/// The state of a loop over epochs.
pub trait State: Sized {
    type Log: Serialize + DeserializeOwned;

    fn log(&self) -> &Self::Log;

    /// The result first, and then what only an unfinished stage needs.
    fn weights(&self) -> Vec<Weights>;

    fn restore(log: Self::Log, weights: &[Weights], architecture: &Architecture, device: &Device) -> Option<Self>;
}

impl State for Training {
    type Log = nonvac_net::TrainingLog;

    fn log(&self) -> &Self::Log {
        &self.log
    }

    fn weights(&self) -> Vec<Weights> {
        vec![self.sgd.net().weights(), self.sgd.velocity()]
    }

    fn restore(log: Self::Log, weights: &[Weights], architecture: &Architecture, device: &Device) -> Option<Self> {
        let net = architecture.net(weights.first()?, device);
        let sgd = weights.get(1).map_or_else(|| Sgd::new(&net), |velocity| Sgd::resume(net.clone(), velocity));
        Some(Self { sgd, log })
    }
}

impl State for Replay {
    type Log = nonvac_coupling::ReplayLog;

    fn log(&self) -> &Self::Log {
        &self.log
    }

    fn weights(&self) -> Vec<Weights> {
        vec![self.best.weights(), self.sgd.net().weights(), self.sgd.velocity()]
    }

    fn restore(log: Self::Log, weights: &[Weights], architecture: &Architecture, device: &Device) -> Option<Self> {
        let best = architecture.net(weights.first()?, device);
        let sgd = match weights {
            [_, net, velocity] => Sgd::resume(architecture.net(net, device), velocity),
            _ => Sgd::new(&best),
        };
        Some(Self { sgd, best, log })
    }
}

#[derive(Serialize, Deserialize)]
struct Header<Log> {
    format: u32,
    seconds: f64,
    log: Log,
}

fn encode<S: State>(state: &S, seconds: f64, finished: bool) -> Vec<u8> {
    let header =
        serde_json::to_vec(&Header { format: FORMAT, seconds, log: state.log() }).expect("a log is plain data");
    let weights = state.weights();
    let weights = weights[..if finished { 1 } else { weights.len() }].iter().map(Weights::to_safetensors);
    let mut body = Vec::new();
    for part in std::iter::once(header).chain(weights) {
        body.extend((part.len() as u64).to_le_bytes());
        body.extend(part);
    }
    [&Sha256::digest(&body)[..], &body].concat()
}

fn decode<S: State>(mut bytes: &[u8], architecture: &Architecture, device: &Device) -> Option<(S, f64)> {
    let digest = bytes.split_off(..32)?;
    (*digest == Sha256::digest(bytes)[..]).then_some(())?;
    let mut parts = std::iter::from_fn(|| {
        let length = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
        bytes.split_off(..usize::try_from(length).ok()?)
    });
    let header: Header<S::Log> = serde_json::from_slice(parts.next()?).ok()?;
    let weights: Vec<Weights> = parts.map(|part| Weights::from_bytes(part).ok()).collect::<Option<_>>()?;
    (header.format == FORMAT).then_some((S::restore(header.log, &weights, architecture, device)?, header.seconds))
}

/// Where one stage is kept. Without a store it lives in memory only.
pub struct Stage<'a> {
    pub key: String,
    pub store: Option<&'a Store>,
    pub control: &'a Control<'a>,
    pub architecture: &'a Architecture,
    pub device: &'a Device,
}

impl Stage<'_> {
    fn load<S: State>(&self) -> Result<Option<(S, f64)>, RunError> {
        let Some(store) = self.store.filter(|_| !self.control.force) else { return Ok(None) };
        let Some(bytes) = store.read_stage(&self.key)? else { return Ok(None) };
        let stored = decode(&bytes, self.architecture, self.device);
        if stored.is_none() {
            let warning =
                format!("checkpoint {} in {} cannot be read, so its work is redone", self.key, store.dir().display());
            (self.control.progress)(Progress::Warning(warning));
        }
        Ok(stored)
    }

    /// Advances the stored state, or else a new one, until it is finished. Also returns all the time spent on it.
    pub fn complete<S: State>(
        &self,
        start: impl FnOnce() -> S,
        is_finished: impl Fn(&S) -> bool,
        mut advance: impl FnMut(&mut S) -> Result<(), RunError>,
    ) -> Result<(S, f64), RunError> {
        let (mut state, mut seconds) = self.load()?.unwrap_or_else(|| (start(), 0.0));
        let mut saved = Instant::now();
        while !is_finished(&state) {
            let began = Instant::now();
            advance(&mut state)?;
            seconds += began.elapsed().as_secs_f64();
            let (finished, stop) = (is_finished(&state), self.control.check_stop());
            if let Some(store) = self.store
                && (finished || stop.is_err() || saved.elapsed() >= self.control.checkpoint_every)
            {
                store.write_stage(&self.key, &encode(&state, seconds, finished))?;
                saved = Instant::now();
            }
            stop?;
        }
        Ok((state, seconds))
    }
}
