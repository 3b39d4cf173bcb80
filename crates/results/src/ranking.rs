//! The ranking study: how `tangent` and the measures order the nets of two recipes.

use nonvac_bounds::Kind;
use nonvac_experiment::{Entry, Quantity, Ranking, Results, Tau};

use crate::markdown::{self, bound, error, pair_name, table};
use crate::medians::{median_bound, median_test_error};

const TANGENT: Quantity = Quantity::Bound(Kind::Tangent);
/// The swept settings, with their headings.
const SETTINGS: [(&str, &str); 4] = [
    ("model.width", "width"),
    ("train.max_epochs", "epochs"),
    ("train.weight_decay", "decay"),
    ("data.train_rows", "rows"),
];

/// The runs of each pair of net and data, in the order of the plan.
fn by_pair(results: &Results) -> Vec<(String, Vec<&Entry>)> {
    let mut pairs: Vec<(String, Vec<&Entry>)> = Vec::new();
    for entry in results.entries() {
        let config = &entry.run.config;
        let name = pair_name(&config.model.activation, &config.data.source, config.data.binary);
        match pairs.iter_mut().find(|(known, _)| *known == name) {
            Some((_, entries)) => entries.push(entry),
            None => pairs.push((name, vec![entry])),
        }
    }
    pairs.sort_by_key(|(_, entries)| entries[0].run.config.data.source != "mnist");
    pairs
}

/// For each pair of net and data, one row for each recipe.
fn recipe_rows(gentle: &Results, constant: &Results, cells: impl Fn(&[&Entry]) -> Vec<String>) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for (gentle, constant) in by_pair(gentle).into_iter().zip(by_pair(constant)) {
        for (recipe, (pair, entries)) in [("gentle", gentle), ("constant", constant)] {
            rows.push([vec![pair, recipe.to_owned()], cells(&entries)].concat());
        }
    }
    rows
}

fn has_all_rows(entry: &&Entry) -> bool {
    entry.run.config.data.train_rows == entry.run.facts.rows
}

fn with_interval(tau: Option<Tau>) -> String {
    let interval = tau.and_then(|tau| tau.interval);
    let interval = interval.map(|(low, high)| format!(" ({} to {})", markdown::signed(low), markdown::signed(high)));
    markdown::tau(tau) + &interval.unwrap_or_default()
}

pub fn overall(gentle: &Results, constant: &Results) -> String {
    let cells = |entries: &[&Entry]| {
        let tau_with = |other, entries: &[&Entry]| with_interval(Ranking::new(entries, [TANGENT, other]).tau());
        let on_all_rows: Vec<&Entry> = entries.iter().copied().filter(has_all_rows).collect();
        let records = || entries.iter().filter_map(|entry| entry.record());
        let bounds = records().filter_map(|record| Some((TANGENT.of(record)?, record)));
        let lowest = bounds.min_by(|a, b| a.0.total_cmp(&b.0));
        vec![
            records().filter_map(|record| TANGENT.of(record)).count().to_string(),
            tau_with(Quantity::TestError, entries),
            tau_with(Quantity::TestError, &on_all_rows),
            tau_with(Quantity::Gap, entries),
            format!("{} ({})", bound(lowest.map(|it| it.0)), error(lowest.and_then(|it| it.1.test_error))),
            error(records().filter_map(|record| record.test_error).reduce(f64::min)),
        ]
    };
    let headings = [
        "net, data",
        "recipe",
        "nets",
        "τ of `tangent` with the test error",
        "the same, at 60,000 rows",
        "τ with the gap",
        "lowest `tangent` (its test error)",
        "lowest test error",
    ];
    table(&headings, recipe_rows(gentle, constant, cells))
}

pub fn granulated(gentle: &Results, constant: &Results) -> String {
    let cells = |entries: &[&Entry]| {
        let granulated = Ranking::new(entries, [TANGENT, Quantity::TestError]).granulated(&SETTINGS.map(|it| it.0));
        let along = |key| granulated.settings.iter().find(|setting| setting.key == key).and_then(|it| it.tau);
        let mut cells = SETTINGS.map(|(key, _)| markdown::tau(along(key))).to_vec();
        cells.push(with_interval(granulated.mean));
        cells
    };
    let headings = [&["net, data", "recipe"][..], &SETTINGS.map(|it| it.1), &["mean"]].concat();
    table(&headings, recipe_rows(gentle, constant, cells))
}

/// The median `tangent` and test error after each number of epochs, at the one width that has them all.
pub fn by_epochs(gentle: &Results, constant: &Results) -> String {
    const WIDTH: usize = 72;
    const EPOCHS: [u32; 4] = [3, 10, 30, 120];
    let cells = |entries: &[&Entry]| {
        let cell = |epochs: u32| {
            let is_wanted = |entry: &&Entry| {
                let config = &entry.run.config;
                has_all_rows(entry) && config.model.width == WIDTH && config.train.max_epochs == epochs
            };
            let entries: Vec<&Entry> = entries.iter().copied().filter(is_wanted).collect();
            format!("{} ({})", bound(median_bound(&entries, Kind::Tangent)), error(median_test_error(&entries)))
        };
        EPOCHS.map(cell).to_vec()
    };
    let mut headings = vec!["net, data".to_owned(), "recipe".to_owned()];
    headings.extend(EPOCHS.map(|epochs| format!("{epochs} epochs")));
    table(&headings, recipe_rows(gentle, constant, cells))
}

/// Each bound's and each measure's τ with `other`, over all runs and granulated.
pub fn measures(results: &Results, other: Quantity) -> String {
    let pairs = by_pair(results);
    let numbers = results.kinds().into_iter().map(Quantity::Bound);
    let row = |number: Quantity| {
        let mut row = vec![number.to_string()];
        for (_, entries) in &pairs {
            let ranking = Ranking::new(entries, [number, other]);
            let granulated = ranking.granulated(&SETTINGS.map(|it| it.0)).mean;
            row.push(format!("{} / {}", markdown::tau(ranking.tau()), markdown::tau(granulated)));
        }
        row
    };
    let mut headings = vec![format!("τ with the {}", other.title())];
    headings.extend(pairs.iter().map(|(name, _)| name.clone()));
    table(&headings, numbers.chain(results.measures().into_iter().map(Quantity::Measure)).map(row))
}
