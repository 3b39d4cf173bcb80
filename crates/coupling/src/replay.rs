//! The prefix replay: the same training from the same start on the first rows alone, to find a prior near the net.
//!
//! The initialisation and the end of each epoch are the candidates. Each depends on the prefix alone. But which one is
//! nearest depends on the trained net, and so on the bound set. A certificate therefore pays for every candidate that was
//! declared, whether or not the replay got that far.

use nonvac_core::{NamedWeights, Prefix};
use nonvac_net::{AnyNet, Curve, Init, Learner, Loaded, Net, Recipe, Trainable};
use serde::{Deserialize, Serialize};

use crate::resume::Resumable;

/// A net that was made without the bound set, as one of `candidates` declared ones.
#[derive(Clone, Debug)]
pub struct Prior {
    net: AnyNet,
    candidates: u64,
}

impl Prior {
    /// A prior made elsewhere. That it never saw the bound set, and the count, are the caller's claim.
    pub fn claimed(net: AnyNet, candidates: u64) -> Self {
        Self { net, candidates }
    }

    /// The net, as it is stored.
    pub fn net(&self) -> &AnyNet {
        &self.net
    }

    /// How many it was picked from.
    pub fn candidates(&self) -> u64 {
        self.candidates
    }
}

/// How many candidates a prior has that may be trained for up to `max_epochs`: its start, and the end of each epoch.
pub fn candidates_within(max_epochs: u32) -> u64 {
    u64::from(max_epochs) + 1
}

/// When a replay ends.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most epochs. It is fixed beforehand, and the bound pays for them all.
    pub max_epochs: u32,
    /// Stop once this many epochs have come no nearer. 0 replays to the cap.
    pub patience: u32,
    /// The prior is the candidate this many epochs after the nearest, or else the last one.
    pub lag: u32,
}

/// The part of a [`Replay`] that is not tensors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReplayLog {
    /// Epochs done.
    pub epochs: u32,
    /// The epoch of the nearest candidate.
    pub best_epoch: u32,
    /// Its squared distance from the trained net.
    pub best_distance: f32,
    /// No later candidate can be used.
    pub diverged: bool,
    /// That distance by epoch.
    pub distances: Curve,
}

/// The whole state of a replay between two epochs. It keeps the best candidate only.
///
/// It trains on a prefix and on nothing else:
///
/// ```compile_fail,E0308
/// # use nonvac_net::{Loaded, Net, Recipe};
/// fn leak(replay: &mut nonvac_coupling::Replay, rows: &Loaded<nonvac_core::BoundSet>, net: &Net, recipe: &Recipe) {
///     replay.advance(rows, net, recipe);
/// }
/// ```
///
/// It starts from a seed's initialisation, and never from a trained net:
///
/// ```compile_fail,E0308
/// # use nonvac_net::{Loaded, Net};
/// fn leak(prefix: &Loaded<nonvac_core::Prefix>, trained: &Net, limits: nonvac_coupling::Limits) {
///     nonvac_coupling::Replay::new(trained, prefix, trained, limits);
/// }
/// ```
///
/// Nobody can put another net in its best candidate's place:
///
/// ```compile_fail,E0616
/// fn swap(replay: &mut nonvac_coupling::Replay, trained: nonvac_net::Net) {
///     replay.prior_net = trained;
/// }
/// ```
///
/// Its prior pays for the limits that it ran under, and takes no others:
///
/// ```compile_fail,E0061
/// fn cheapen(replay: &nonvac_coupling::Replay) {
///     replay.prior(nonvac_coupling::Limits { max_epochs: 0, patience: 0, lag: 0 });
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Replay<N = Net> {
    learner: Learner<N>,
    /// The candidate that is the prior so far.
    prior_net: N,
    limits: Limits,
    log: ReplayLog,
}

impl<N: Trainable> Replay<N> {
    /// Before the first epoch.
    pub fn new(init: &Init<N>, prefix: &Loaded<Prefix>, trained: &N, limits: Limits) -> Self {
        let learner = Learner::new(init.net());
        let mut log = ReplayLog { best_distance: learner.distance(prefix, trained), ..ReplayLog::default() };
        log.distances.push(0, log.best_distance);
        Self { learner, prior_net: init.net().clone(), limits, log }
    }

    /// Whether no epoch is left.
    pub fn is_finished(&self) -> bool {
        let ReplayLog { epochs, best_epoch, diverged, .. } = self.log;
        let Limits { max_epochs, patience, lag } = self.limits;
        let is_out_of_patience = patience > 0 && epochs - best_epoch >= patience.max(lag);
        diverged || epochs >= max_epochs || is_out_of_patience
    }

    /// Makes the next candidate, if one is left, and keeps it if it is the nearest yet to `trained`.
    pub fn advance(&mut self, prefix: &Loaded<Prefix>, trained: &N, recipe: &Recipe) {
        if self.is_finished() {
            return;
        }
        let (_, distance) = self.learner.epoch_and_distance(prefix, recipe, trained);
        let log = &mut self.log;
        log.epochs += 1;
        log.diverged = !distance.is_finite();
        if !log.diverged {
            log.distances.push(log.epochs, distance);
        }
        if distance < log.best_distance {
            log.best_epoch = log.epochs;
            log.best_distance = distance;
        }
        if self.prior_epoch() == self.log.epochs {
            self.prior_net = self.learner.net().clone();
        }
    }

    /// The epoch of [`Replay::prior`].
    pub fn prior_epoch(&self) -> u32 {
        let last_usable = if self.log.diverged { self.log.epochs.saturating_sub(1) } else { self.log.epochs };
        self.log.best_epoch.saturating_add(self.limits.lag).min(last_usable)
    }

    /// The nearest candidate, or the one that the lag asks for.
    pub fn prior(&self) -> Prior {
        Prior { net: AnyNet::new(&self.prior_net), candidates: candidates_within(self.limits.max_epochs) }
    }
}

impl<N: Trainable> Resumable for Replay<N> {
    type Log = ReplayLog;

    fn log(&self) -> &ReplayLog {
        &self.log
    }

    fn saved(&self) -> Vec<NamedWeights> {
        [vec![self.prior_net.weights()], self.learner.weights_and_state()].concat()
    }

    fn resumed(&self, log: ReplayLog, saved: Vec<NamedWeights>) -> Option<Self> {
        if log.best_epoch > log.epochs || log.epochs > self.limits.max_epochs {
            return None;
        }
        let mut saved = saved.into_iter();
        let prior_net = self.prior_net.with_weights(saved.next()?)?;
        // A finished replay keeps only its best candidate.
        let learner = if saved.len() == 0 {
            Learner::new(&prior_net)
        } else {
            Learner::resume(&prior_net, saved.collect(), log.epochs)?
        };
        Some(Self { learner, prior_net, limits: self.limits, log })
    }
}
