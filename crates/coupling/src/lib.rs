//! The prefix replay: the same SGD from the same start on the first rows alone, to find a prior near the trained net.
//!
//! The initialisation and the end of each epoch are candidates. They depend on the prefix alone. Which one is
//! nearest depends on the bound set, so a certificate pays for every candidate that was declared, run or not.

use nonvac_data::Prefix;
use nonvac_net::{Curve, Loaded, Net, Rule, Sgd};
use serde::{Deserialize, Serialize};

/// A net that was made without the bound set, as one of `candidates` declared ones.
#[derive(Clone, Debug)]
pub struct Prior {
    net: Net,
    candidates: u64,
}

impl Prior {
    /// A prior made elsewhere. That it never saw the bound set, and the count, are the caller's claim.
    pub fn claimed(net: Net, candidates: u64) -> Self {
        Self { net, candidates }
    }

    pub fn net(&self) -> &Net {
        &self.net
    }

    pub fn candidates(&self) -> u64 {
        self.candidates
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub max_epochs: u32,
    /// Stop once this many epochs have come no nearer. 0 replays to the cap.
    pub patience: u32,
}

/// The part of a [`Replay`] that is not tensors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReplayLog {
    pub epochs: u32,
    pub best_epoch: u32,
    pub best_distance: f32,
    /// No later candidate can be used.
    pub diverged: bool,
    pub distances: Curve,
}

/// The whole state of a replay between two epochs. It keeps the best candidate only.
///
/// It trains on a prefix and on nothing else:
///
/// ```compile_fail,E0308
/// # use nonvac_net::{Loaded, Net, Rule};
/// fn leak(replay: &mut nonvac_coupling::Replay, rows: &Loaded<nonvac_data::BoundSet>, net: &Net, rule: Rule) {
///     replay.advance(rows, net, rule);
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Replay {
    pub sgd: Sgd,
    pub best: Net,
    pub log: ReplayLog,
}

impl Replay {
    pub fn new(init: &Net, prefix: &Loaded<Prefix>, trained: &Net) -> Self {
        let sgd = Sgd::new(init);
        let mut log = ReplayLog { best_distance: sgd.distance(prefix, trained), ..ReplayLog::default() };
        log.distances.push(0, log.best_distance);
        Self { sgd, best: init.clone(), log }
    }

    pub fn is_finished(&self, limits: Limits) -> bool {
        let ReplayLog { epochs, best_epoch, diverged, .. } = self.log;
        diverged || epochs >= limits.max_epochs || (limits.patience > 0 && epochs - best_epoch >= limits.patience)
    }

    /// Makes the next candidate, and keeps it if it is the nearest yet to `trained`.
    pub fn advance(&mut self, prefix: &Loaded<Prefix>, trained: &Net, rule: Rule) {
        self.sgd.epoch(prefix, rule);
        let distance = self.sgd.distance(prefix, trained);
        let log = &mut self.log;
        log.epochs += 1;
        log.diverged = !distance.is_finite();
        if !log.diverged {
            log.distances.push(log.epochs, distance);
        }
        if distance < log.best_distance {
            (log.best_epoch, log.best_distance, self.best) = (log.epochs, distance, self.sgd.net().clone());
        }
    }

    /// The nearest candidate.
    pub fn prior(&self, limits: Limits) -> Prior {
        Prior { net: self.best.clone(), candidates: u64::from(limits.max_epochs) + 1 }
    }
}
