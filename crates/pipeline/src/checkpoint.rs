//! Loops over epochs as stages that are saved as they go, resumed, and reused by later runs.
//!
//! A stored stage is a SHA-256 of the rest, then parts with their lengths: a JSON header and safetensors files.
//!
//! Each length has 64 bits. The header names the stage's key and backend.

use std::time::Instant;

use nonvac_core::NamedWeights;
use nonvac_coupling::Resumable;
use nonvac_experiment::Store;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::control::{Control, Progress, RunError};

const FORMAT: u32 = 1;

/// The stages that go with records of format 1 have neither `key` nor `backend`.
#[derive(Serialize, Deserialize)]
struct Header<Log> {
    format: u32,
    key: Option<String>,
    backend: Option<String>,
    seconds: f64,
    log: Log,
}

fn decode<S: Resumable>(mut bytes: &[u8]) -> Option<(Header<S::Log>, Vec<NamedWeights>)> {
    let digest = bytes.split_off(..32)?;
    if *digest != Sha256::digest(bytes)[..] {
        return None;
    }
    let mut parts = std::iter::from_fn(|| {
        let length = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
        bytes.split_off(..usize::try_from(length).ok()?)
    });
    let header: Header<S::Log> = serde_json::from_slice(parts.next()?).ok()?;
    let saved = parts.map(|part| NamedWeights::from_bytes(part).ok()).collect::<Option<_>>()?;
    (header.format == FORMAT).then_some((header, saved))
}

/// Where one stage is kept. Without a store it lives in memory only.
pub struct Stage<'a> {
    pub key: String,
    pub backend: &'a str,
    pub store: Option<&'a Store>,
    pub control: &'a Control<'a>,
}

impl Stage<'_> {
    fn encode<S: Resumable>(&self, state: &S, seconds: f64, finished: bool) -> Vec<u8> {
        let backend = Some(self.backend.to_owned());
        let header = Header { format: FORMAT, key: Some(self.key.clone()), backend, seconds, log: state.log() };
        let saved = state.saved().into_iter().take(if finished { 1 } else { usize::MAX });
        let header = serde_json::to_vec(&header).expect("a log is plain data");
        let mut bytes = vec![0; 32];
        for part in std::iter::once(header).chain(saved.map(|weights| weights.to_safetensors())) {
            bytes.extend((part.len() as u64).to_le_bytes());
            bytes.extend(part);
        }
        let digest = Sha256::digest(&bytes[32..]);
        bytes[..32].copy_from_slice(&digest);
        bytes
    }

    /// The state that `bytes` hold and the time spent on it, or why they cannot be used.
    fn restore<S: Resumable>(&self, start: &S, bytes: &[u8]) -> Result<(S, f64), String> {
        let (header, saved) = decode::<S>(bytes).ok_or("cannot be read")?;
        if let Some(key) = header.key.filter(|key| *key != self.key) {
            return Err(format!("is a copy of checkpoint {key}"));
        }
        if let Some(backend) = header.backend.filter(|backend| backend != self.backend) {
            return Err(format!("was made on the {backend} backend"));
        }
        Ok((start.resumed(header.log, saved).ok_or("is of another net")?, header.seconds))
    }

    fn load<S: Resumable>(&self, start: &S) -> Result<Option<(S, f64)>, RunError> {
        let Some(store) = self.store.filter(|_| !self.control.force) else { return Ok(None) };
        let Some(bytes) = store.read_stage(&self.key)? else { return Ok(None) };
        match self.restore(start, &bytes) {
            Ok(restored) => Ok(Some(restored)),
            Err(problem) => {
                let place = format!("checkpoint {} in {}", self.key, store.dir().display());
                (self.control.progress)(Progress::Warning(format!("{place} {problem}, so its work is redone")));
                Ok(None)
            }
        }
    }

    /// Stores a state that was reached outside the stage, unless the stage has one already.
    pub fn offer<S: Resumable>(&self, state: &S, finished: bool) -> Result<(), RunError> {
        let Some(store) = self.store else { return Ok(()) };
        if self.control.force || store.read_stage(&self.key)?.is_none() {
            store.write_stage(&self.key, &self.encode(state, 0.0, finished))?;
        }
        Ok(())
    }

    /// Advances the stored state, or else `start`, until it is finished. Also returns all the time spent on it.
    pub fn complete<S: Resumable>(
        &self,
        start: S,
        is_finished: impl Fn(&S) -> bool,
        mut advance: impl FnMut(&mut S) -> Result<(), RunError>,
    ) -> Result<(S, f64), RunError> {
        let (mut state, mut seconds) = self.load(&start)?.unwrap_or((start, 0.0));
        let mut saved = Instant::now();
        while !is_finished(&state) {
            let began = Instant::now();
            advance(&mut state)?;
            seconds += began.elapsed().as_secs_f64();
            let finished = is_finished(&state);
            let stop = self.control.check_stop();
            if let Some(store) = self.store
                && (finished || stop.is_err() || saved.elapsed() >= self.control.checkpoint_every)
            {
                store.write_stage(&self.key, &self.encode(&state, seconds, finished))?;
                saved = Instant::now();
            }
            stop?;
        }
        Ok((state, seconds))
    }
}
