//! The values that the pilot tries for each setting, and its search along them.

use std::sync::Arc;

use nonvac_core::{Dataset, Preparation, Task};
use nonvac_experiment::{Config, Experiment};

use crate::control::RunError;

const RATES: [f64; 5] = [0.0003, 0.001, 0.003, 0.01, 0.03];
const DECAYS: [f64; 9] = [0.0, 1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1];
const EPOCH_FACTORS: [f64; 5] = [1.0 / 6.0, 1.0 / 3.0, 1.0, 3.0, 9.0];
pub const EPOCHS_KEY: &str = "train.max_epochs";
/// A step along a ladder must lower the score by this share. A smaller gain is chance, and not worth the next trial.
const LEAST_GAIN: f64 = 0.02;

type Change = Box<dyn Fn(&mut Config)>;

/// The values of one setting, in order.
pub struct Ladder {
    pub keys: &'static [&'static str],
    pub start: usize,
    rungs: Vec<Change>,
}

impl Ladder {
    /// Starts at the first value that is not below `start`.
    fn of(keys: &'static [&'static str], values: &[f64], start: f64, set: fn(&mut Config, f64)) -> Self {
        let start = values.iter().position(|value| *value >= start).unwrap_or(0);
        let rung = |&value: &f64| Box::new(move |config: &mut Config| set(config, value)) as Change;
        Self { keys, start, rungs: values.iter().map(rung).collect() }
    }

    pub fn apply(&self, rung: usize, config: &mut Config) {
        self.rungs[rung](config);
    }

    /// Goes from the start to the better neighbour for as long as that is clearly better. `score` is lower for better settings.
    pub fn climb(
        &self,
        config: &Config,
        mut score: impl FnMut(&[Config]) -> Result<Vec<f64>, RunError>,
    ) -> Result<Config, RunError> {
        let at = |rung: usize| {
            let mut config = config.clone();
            self.apply(rung, &mut config);
            config
        };
        let mut best = self.start;
        loop {
            let near = [Some(best), best.checked_sub(1), Some(best + 1).filter(|rung| *rung < self.rungs.len())];
            let near: Vec<usize> = near.into_iter().flatten().collect();
            let scores = score(&near.iter().copied().map(at).collect::<Vec<_>>())?;
            let needed = (1.0 - LEAST_GAIN) * scores[0];
            match near.into_iter().zip(scores).min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((rung, score)) if score < needed => best = rung,
                _ => return Ok(at(best)),
            }
        }
    }
}

/// The power of two that brings the root mean square of the values that are not zero nearest to 1.
fn overall_scale(prefix: &Arc<Dataset>) -> f64 {
    // In file order, the prefix would cut a group.
    let (shuffle, share) = if prefix.facts().groups.is_some() { (true, 0.5) } else { (false, 0.2) };
    let preparation = Preparation { unit_length: false, shuffle, prefix: share, ..Preparation::default() };
    let Ok(task) = Task::new(prefix.clone(), &preparation) else { return 1.0 };
    let (rows, mut values) = (task.train(), Vec::new());
    let (mut squares, mut count) = (0.0, 0);
    for row in 0..rows.len().min(2000) {
        rows.inputs().write_sparse_row(row, &mut values);
        squares += values.iter().map(|(_, value)| f64::from(*value).powi(2)).sum::<f64>();
        count += values.len();
    }
    let exponent = if squares > 0.0 { -(libm::log2(squares / count as f64) / 2.0).round() } else { 0.0 };
    libm::exp2(exponent.clamp(-90.0, 90.0))
}

/// Each column by its own mean and deviation, or all by one factor. Centring would fill in sparse rows.
fn scaling(experiment: &Experiment, rows: usize, prefix: &Arc<Dataset>) -> Ladder {
    let scale = overall_scale(prefix);
    let keeps_scale = experiment.states("data.scale");
    let rung = |standardise: bool| {
        Box::new(move |config: &mut Config| {
            config.data.standardise = standardise;
            if !keeps_scale {
                config.data.scale = if standardise { 1.0 } else { scale };
            }
        }) as Change
    };
    let rungs = if prefix.suits_standardising(rows) { vec![rung(true), rung(false)] } else { vec![rung(false)] };
    Ladder { keys: &["data.standardise", "data.scale"], start: 0, rungs }
}

/// One for each setting that the experiment leaves open, in the order in which they are climbed.
pub fn ladders(experiment: &Experiment, start: &Config, rows: usize, prefix: &Arc<Dataset>) -> Vec<Ladder> {
    let train = &start.train;
    let epochs = EPOCH_FACTORS.map(|factor| (factor * f64::from(train.max_epochs)).ceil());
    let all = [
        Ladder::of(&["train.weight_decay"], &DECAYS, train.weight_decay, |it, value| it.train.weight_decay = value),
        // After the weight decay, or a scaling could win only by keeping the net from overfitting.
        scaling(experiment, rows, prefix),
        Ladder::of(&["train.learning_rate"], &RATES, train.learning_rate, |it, value| it.train.learning_rate = value),
        Ladder::of(&[EPOCHS_KEY], &epochs, train.max_epochs.into(), |it, value| it.train.max_epochs = value as u32),
    ];
    all.into_iter().filter(|ladder| !experiment.states(ladder.keys[0])).collect()
}
