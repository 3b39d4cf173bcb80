//! What was not run, and what running it would cost.

use std::collections::HashMap;

use nonvac_experiment::{Config, Entry, Record};

use crate::markdown::table;
use crate::repository::Repository;

/// The phases whose time grows with the number of epochs.
const EPOCH_PHASES: [&str; 4] = ["train", "replay", "train_scout", "train_twin"];
/// A run on another task counts as far off as one with this many times the width.
const OTHER_TASK: f64 = 1000.0;

fn seconds(record: &Record) -> f64 {
    record.seconds.values().sum()
}

/// How far the weights move for each row seen. The epochs needed fall in proportion.
fn pace(config: &Config) -> f64 {
    config.train.learning_rate / (1.0 - config.train.momentum) / config.train.batch_size as f64
}

/// The cost of an epoch, and of a certificate, is in proportion to this.
fn size(config: &Config) -> f64 {
    config.model.width as f64 * config.data.train_rows as f64
}

fn remoteness(a: &Config, b: &Config) -> f64 {
    let ratio = |of: fn(&Config) -> f64| (of(a) / of(b)).max(of(b) / of(a));
    let differences = [
        a.data.source != b.data.source,
        a.data.binary != b.data.binary,
        a.data.train_rows != b.data.train_rows,
        a.data.relabel != b.data.relabel,
        a.model.activation != b.model.activation,
        a.model.depth != b.model.depth,
        a.certify.kinds != b.certify.kinds,
        a.coupling.prefix != b.coupling.prefix,
    ];
    differences.into_iter().filter(|&differs| differs).fold(ratio(size) * ratio(pace), |far, _| far * OTHER_TASK)
}

/// Seconds for a run: the mean of the nearest measured ones, each scaled to its size and pace.
pub fn estimate(config: &Config, measured: &[&Record]) -> Option<f64> {
    let distances: Vec<f64> = measured.iter().map(|record| remoteness(config, &record.config)).collect();
    let least = distances.iter().copied().reduce(f64::min)?;
    let scaled = |record: &Record| {
        let epochs = f64::from(record.epochs.max(1));
        let needed = (epochs * pace(&record.config) / pace(config)).clamp(1.0, f64::from(config.train.max_epochs));
        let by_epoch: f64 = EPOCH_PHASES.iter().filter_map(|&phase| record.seconds.get(phase)).sum();
        (seconds(record) + by_epoch * (needed / epochs - 1.0)) * size(config) / size(&record.config)
    };
    let nearest = measured.iter().zip(distances).filter(|(_, distance)| *distance == least);
    let estimates: Vec<f64> = nearest.map(|(record, _)| scaled(record)).collect();
    Some(estimates.iter().sum::<f64>() / estimates.len() as f64)
}

pub fn coverage(repository: &Repository) -> String {
    let distinct = repository.distinct_runs();
    let measured: Vec<&Record> = distinct.iter().filter_map(|entry| entry.record()).collect();
    let missing = distinct.iter().filter(|entry| entry.record().is_none());
    let estimates: HashMap<&str, Option<f64>> =
        missing.map(|entry| (entry.run.id.as_str(), estimate(&entry.run.config, &measured))).collect();

    let row = |name: String, entries: Vec<&Entry>| {
        let mut settings: HashMap<String, bool> = HashMap::new();
        for entry in &entries {
            let mut config = entry.run.config.clone();
            config.train.seed = 0;
            *settings.entry(format!("{config:?}")).or_default() |= entry.record().is_some();
        }
        let records = || entries.iter().filter_map(|entry| entry.record());
        let spent: f64 = records().map(seconds).sum();
        let rest: Option<f64> = entries.iter().filter_map(|entry| estimates.get(entry.run.id.as_str())).copied().sum();
        // An empty sum is −0.
        let hours = |seconds: f64| format!("{:.1}", seconds.abs() / 3600.0);
        vec![
            name,
            format!("{} of {}", records().count(), entries.len()),
            format!("{} of {}", settings.values().filter(|&&was_run| !was_run).count(), settings.len()),
            hours(spent),
            rest.map_or("unknown".to_owned(), hours),
            rest.map_or("unknown".to_owned(), |rest| hours(spent + rest)),
        ]
    };
    let files = repository.experiments.iter();
    let files = files.map(|(name, (_, results))| row(format!("`{name}.toml`"), results.entries().iter().collect()));
    let headings =
        ["experiment", "runs finished", "settings not run", "hours measured", "hours left, estimated", "full grid"];
    table(&headings, files.chain([row("**all, shared runs once**".to_owned(), distinct.clone())]))
}
