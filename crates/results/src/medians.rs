//! Medians over seeds, for the experiments that have no published numbers.

use std::collections::BTreeMap;

use nonvac_bounds::Kind;
use nonvac_experiment::{Config, Entry, Quantity, Results};

use crate::markdown::{activation_name, bound, error, pair_name, table};
use crate::published::Setting;
use crate::repository::Repository;

const TWIN_KINDS: [Kind; 3] = [Kind::Tangent, Kind::Twin, Kind::Scout];

fn sorted(entries: &[&Entry], quantity: Quantity) -> Vec<f64> {
    let mut values: Vec<f64> = entries.iter().filter_map(|entry| quantity.of(entry.record()?)).collect();
    values.sort_by(f64::total_cmp);
    values
}

fn median(sorted: &[f64]) -> Option<f64> {
    Some((sorted.get(sorted.len() / 2)? + sorted[(sorted.len() - 1) / 2]) / 2.0)
}

pub fn median_bound(entries: &[&Entry], kind: Kind) -> Option<f64> {
    median(&sorted(entries, Quantity::Bound(kind)))
}

pub fn median_test_error(entries: &[&Entry]) -> Option<f64> {
    median(&sorted(entries, Quantity::TestError))
}

/// One row for each setting that `words` tells apart, in the order of the runs. The first kind also gets its range.
fn by_setting<'a>(
    entries: impl IntoIterator<Item = &'a Entry>,
    headings: &[&str],
    words: impl Fn(&Config) -> Vec<String>,
    kinds: &[Kind],
) -> String {
    let mut settings: Vec<(Vec<String>, Vec<&Entry>)> = Vec::new();
    for entry in entries {
        let words = words(&entry.run.config);
        match settings.iter_mut().find(|(known, _)| *known == words) {
            Some((_, seeds)) => seeds.push(entry),
            None => settings.push((words, vec![entry])),
        }
    }
    let row = |(mut row, seeds): (Vec<String>, Vec<&Entry>)| {
        let first = sorted(&seeds, Quantity::Bound(kinds[0]));
        row.extend([format!("{} of {}", first.len(), seeds.len()), error(median_test_error(&seeds))]);
        row.push(match first[..] {
            [least, .., most] => format!("{} ({} to {})", bound(median(&first)), bound(Some(least)), bound(Some(most))),
            _ => bound(median(&first)),
        });
        row.extend(kinds[1..].iter().map(|&kind| bound(median_bound(&seeds, kind))));
        row
    };
    let names: Vec<&str> = kinds.iter().map(|kind| kind.name()).collect();
    table(&[headings, &["seeds", "test error"], &names].concat(), settings.into_iter().map(row))
}

fn pair_of(Config { data, model, .. }: &Config) -> String {
    pair_name(&model.activation, &data.source, data.binary)
}

pub fn tangent(results: &Results) -> String {
    let words = |config: &Config| vec![pair_of(config), config.model.width.to_string()];
    let kinds = [&TWIN_KINDS[..], &[Kind::Margin, Kind::Coupled]].concat();
    by_setting(results.entries(), &["net, data", "width"], words, &kinds)
}

pub fn held_out(results: &Results) -> String {
    let words =
        |config: &Config| vec![pair_of(config), config.twin.held_out.map_or("default".into(), |it| it.to_string())];
    by_setting(results.entries(), &["net, data", "share held out"], words, &TWIN_KINDS)
}

pub fn depth(results: &Results) -> String {
    let words = |Config { model, .. }: &Config| vec![activation_name(&model.activation), model.depth.to_string()];
    by_setting(results.entries(), &["activation", "hidden layers"], words, &TWIN_KINDS)
}

pub fn along_training(results: &Results) -> String {
    let kinds = [Kind::Tangent, Kind::Draw, Kind::Twin, Kind::Scout, Kind::Coupled];
    by_setting(results.entries(), &["epochs"], |config| vec![config.train.max_epochs.to_string()], &kinds)
}

/// The runs whose labels are all random, with their training error, which shows whether they were learnt by heart.
pub fn random_labels(results: &Results) -> String {
    let entries = || results.entries().iter().filter(|entry| entry.run.config.data.relabel == 1.0);
    let words = |config: &Config| {
        let is_alike =
            |entry: &&Entry| (&entry.run.config.data, &entry.run.config.model) == (&config.data, &config.model);
        let train_error = median(&sorted(&entries().filter(is_alike).collect::<Vec<_>>(), Quantity::TrainError));
        vec![pair_of(config), config.data.train_rows.to_string(), error(train_error)]
    };
    by_setting(entries(), &["net, data", "rows", "training error"], words, &TWIN_KINDS)
}

pub fn by_layers(results: &Results) -> String {
    let words = |config: &Config| {
        let layers = match config.model.kernel {
            0 => format!("{} × {} units", config.model.depth, config.model.width),
            kernel => format!("{} filters of {kernel} × {kernel}", config.model.width),
        };
        vec![pair_of(config), layers]
    };
    by_setting(results.entries(), &["net, data", "hidden layers"], words, &TWIN_KINDS)
}

pub fn transfer(results: &Results) -> String {
    let words = |Config { model, .. }: &Config| {
        vec![if model.is_probe() { "linear probe".to_owned() } else { format!("{} GELU units", model.width) }]
    };
    by_setting(results.entries(), &["on the encoder"], words, &TWIN_KINDS)
}

/// The paper's nets among the runs on CIFAR-10, with the certificates that cover only them.
pub fn dense_cifar10(results: &Results) -> String {
    let dense = results.entries().iter().filter(|entry| entry.run.config.model.kernel == 0);
    by_setting(dense, &["net, data"], |config| vec![pair_of(config)], &[Kind::Coupled, Kind::Margin, Kind::Tangent])
}

/// The settings of Figures 5 to 12 for which the authors released no numbers.
pub fn unpublished(repository: &Repository, published: &[Setting]) -> String {
    let is_figure = |name: &str| name.contains("-gelu-") || name.contains("-shel-");
    let figures = repository.experiments.iter().filter(|(name, _)| is_figure(name));
    let order = |config: &Config| {
        (pair_of(config), config.model.width, config.train.learning_rate.to_bits(), config.train.seed)
    };
    let entries: BTreeMap<_, &Entry> = (figures.flat_map(|(_, (_, results))| results.entries()))
        .filter(|entry| !published.iter().any(|setting| setting.describes(&entry.run.config)))
        .map(|entry| (order(&entry.run.config), entry))
        .collect();
    let words =
        |config: &Config| vec![pair_of(config), config.model.width.to_string(), config.train.learning_rate.to_string()];
    let kinds = [Kind::Coupled, Kind::Full, Kind::Margin];
    by_setting(entries.into_values(), &["net, data", "width", "learning rate"], words, &kinds)
}
