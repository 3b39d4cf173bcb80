//! Scores settings by training on one part of the prefix and predicting another.

use std::collections::BTreeMap;
use std::slice;
use std::sync::Arc;

use nonvac_core::{Dataset, Preparation, Task};
use nonvac_experiment::{ClassWeights, Config, Run};
use nonvac_net::{Learner, PackedTask};
use nonvac_resources::{Memory, RunCost};
use rayon::prelude::*;

use crate::control::{Control, RunError};
use crate::engine::Engine;
use crate::setup::recipe;

/// With fewer rows than this, a trial would tell nothing.
const LEAST_ROWS: usize = 40;
/// A trial takes at most this many.
const MOST_ROWS: usize = 12_000;
const TRAINING_SHARE: f64 = 0.75;
/// A small table is split several times, until about this many rows have been predicted.
const PREDICTED_ROWS: usize = 200;
const MOST_SPLITS: usize = 4;
const FEW_GROUPS: usize = 100;

/// Each class or group counts alike. `parts` says which each score belongs to.
fn mean_of_means(scores: &[f64], parts: &[u32]) -> f64 {
    let mut sums = BTreeMap::<u32, (f64, f64)>::new();
    for (score, &part) in scores.iter().zip(parts) {
        let (sum, count) = sums.entry(part).or_default();
        (*sum, *count) = (*sum + score, *count + 1.0);
    }
    sums.values().map(|(sum, count)| sum / count).sum::<f64>() / sums.len() as f64
}

pub struct Trials<'a> {
    engine: &'a Engine,
    prefix: Arc<Dataset>,
    rows: usize,
    splits: usize,
    memory: Memory,
    control: &'a Control<'a>,
    scored: Vec<(Config, Score)>,
}

/// How well some settings predicted the rows that their trials did not train on.
#[derive(Clone, Copy)]
struct Score {
    /// The error plus the Brier score.
    loss: f64,
    is_flawless: bool,
}

impl<'a> Trials<'a> {
    /// `None` if the prefix is too small.
    pub fn new(engine: &'a Engine, prefix: Arc<Dataset>, memory: Memory, control: &'a Control<'a>) -> Option<Self> {
        let rows = prefix.facts().rows.min(MOST_ROWS);
        let splits =
            ((PREDICTED_ROWS as f64 / (rows as f64 * (1.0 - TRAINING_SHARE))).ceil() as usize).min(MOST_SPLITS);
        // Groups differ more than rows do, so one split of them says less.
        let groups = prefix.facts().groups;
        let splits = if groups.is_some_and(|groups| groups < FEW_GROUPS) { MOST_SPLITS } else { splits };
        (rows >= LEAST_ROWS && groups.is_none_or(|groups| groups >= 2)).then(|| Self {
            engine,
            prefix,
            rows,
            splits,
            memory,
            control,
            scored: Vec::new(),
        })
    }

    /// Each candidate's error plus its Brier score. The error alone is noisy, and the Brier score alone can favour a
    /// timid net that always predicts one class. Unlike with the cross-entropy, no single row can decide it.
    pub fn score(&mut self, candidates: &[Config]) -> Result<Vec<f64>, RunError> {
        Ok(self.try_out(candidates)?.into_iter().map(|score| score.loss).collect())
    }

    /// Whether every predicted row comes out right.
    pub fn is_flawless(&mut self, candidate: &Config) -> Result<bool, RunError> {
        Ok(self.try_out(slice::from_ref(candidate))?[0].is_flawless)
    }

    fn try_out(&mut self, candidates: &[Config]) -> Result<Vec<Score>, RunError> {
        let new: Vec<&Config> = candidates.iter().filter(|candidate| self.known(candidate).is_none()).collect();
        let jobs: Vec<_> =
            new.iter().flat_map(|config| (0..self.splits as u64).map(move |split| (*config, split))).collect();
        let side_by_side = new.iter().map(|config| self.memory.copies_that_fit(&self.cost(config))).min().unwrap_or(1);
        let mut scores = Vec::new();
        for together in jobs.chunks(side_by_side) {
            let threads = (self.control.threads / together.len()).max(1);
            let trials = together.par_iter().with_max_len(1).map(|&(config, split)| self.trial(config, split, threads));
            scores.extend(trials.collect::<Result<Vec<Score>, _>>()?);
        }
        let means = scores.chunks(self.splits).map(|scores| Score {
            loss: scores.iter().map(|score| score.loss).sum::<f64>() / self.splits as f64,
            is_flawless: scores.iter().all(|score| score.is_flawless),
        });
        self.scored.extend(new.into_iter().cloned().zip(means));
        Ok(candidates.iter().filter_map(|candidate| self.known(candidate)).collect())
    }

    fn cost(&self, config: &Config) -> RunCost {
        let mut config = config.clone();
        config.data.train_rows = self.rows;
        config.certify.kinds.clear();
        RunCost::of(&Run::new(config, self.prefix.facts()), self.prefix.stored_values())
    }

    fn known(&self, config: &Config) -> Option<Score> {
        self.scored.iter().find(|(other, _)| other == config).map(|(_, score)| *score)
    }

    fn trial(&self, config: &Config, split: u64, threads: usize) -> Result<Score, RunError> {
        // The prefix's labels are the task's already.
        let preparation = Preparation {
            binary: false,
            relabel: 0.0,
            train_rows: Some(self.rows),
            shuffle: true,
            prefix: TRAINING_SHARE,
            seed: config.train.seed.wrapping_add(split),
            ..config.preparation()
        };
        let task = Task::new(self.prefix.clone(), &preparation)?;
        let (init, placement) = self.engine.initialise(config, &task)?;
        let packed = PackedTask::new(&task, config.train.batch_size, &placement);
        let (mut learner, rows, recipe) = (Learner::new(init.net()), packed.prefix(), recipe(&config.train, threads));
        for _ in 0..config.train.max_epochs {
            self.control.check_stop()?;
            learner.epoch(&rows, &recipe);
        }
        let others = packed.bound_set();
        let scores = learner.net().map_scores(others.batches(), |row| {
            let label = others.labels()[row.index];
            let squared_miss = |(class, probability): (u32, f64)| (probability - f64::from(class == label)).powi(2);
            f64::from(row.class() != Some(label)) + (0..).zip(row.probabilities()).map(squared_miss).sum::<f64>()
        });
        let mean = match config.train.class_weights {
            ClassWeights::Balanced => mean_of_means(&scores, others.labels()),
            _ => others
                .rows()
                .groups()
                .map_or(scores.iter().sum::<f64>() / scores.len() as f64, |it| mean_of_means(&scores, it)),
        };
        // A wrong row scores over 1, and a right one under 1.
        let is_flawless = scores.iter().all(|&score| score < 1.0);
        Ok(Score { loss: if mean.is_nan() { f64::INFINITY } else { mean }, is_flawless })
    }
}
