//! How each bound ranks the GELU nets on MNIST, beside how their errors do.

use std::collections::BTreeMap;

use nonvac_bounds::Kind;
use nonvac_experiment::{Entry, Quantity, Record, Results};

use crate::markdown::{self, error, table};
use crate::medians::{median_bound, median_test_error};

fn tau(bound: Quantity, other: Quantity, records: &[&Record]) -> String {
    bound.tau_with(other, records).map_or("–".to_owned(), |tau| format!("{tau:+.2}").replace('-', "−"))
}

/// For experiments that give every run every kind.
pub fn side_by_side(experiments: [&Results; 2]) -> String {
    let entries: Vec<&Entry> = experiments.into_iter().flat_map(Results::entries).collect();
    let records: Vec<&Record> = entries.iter().filter_map(|entry| entry.record()).collect();
    let row = |kind: Kind| {
        let bounds = || records.iter().filter_map(|record| Quantity::Bound(kind).of(record));
        Some(vec![
            kind.to_string(),
            kind.facts().subject.title().to_owned(),
            markdown::bound(Some(bounds().reduce(f64::min)?)),
            markdown::bound(median_bound(&entries, kind)),
            markdown::bound(bounds().reduce(f64::max)),
            tau(Quantity::Bound(kind), Quantity::TestError, &records),
            tau(Quantity::Bound(kind), Quantity::Gap, &records),
        ])
    };
    let headings = ["bound", "about", "lowest", "median", "highest", "τ with the test error", "τ with the gap"];
    let rows = table(&headings, Kind::shown().filter_map(row));
    format!(
        "There are {} nets, and their median test error is {}.\n\n{rows}",
        records.len(),
        error(median_test_error(&entries))
    )
}

pub fn correlations(experiments: [&Results; 2]) -> String {
    let is_wanted = |entry: &&Entry| {
        let config = &entry.run.config;
        config.model.activation == "gelu" && config.data.source == "mnist"
    };
    let entries = || experiments.into_iter().flat_map(Results::entries).filter(is_wanted);
    let row = |kind: Kind| {
        let bound = Quantity::Bound(kind);
        // A net that both experiments certify counts once.
        let by_net: BTreeMap<String, &Record> = (entries().filter(|entry| entry.gives(bound)))
            .filter_map(|entry| Some((entry.run.train_key(), entry.record()?)))
            .collect();
        let records: Vec<&Record> = by_net.into_values().collect();
        let lowest = |quantity: Quantity| {
            let values = records.iter().filter_map(|&record| Some((quantity.of(record)?, record)));
            values.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, record)| record)
        };
        Some(vec![
            kind.to_string(),
            records.len().to_string(),
            tau(bound, Quantity::TestError, &records),
            tau(bound, Quantity::Gap, &records),
            error(lowest(bound)?.test_error),
            error(lowest(Quantity::TestError)?.test_error),
        ])
    };
    let headings = [
        "bound",
        "nets",
        "τ with the test error",
        "τ with the gap",
        "test error at the lowest bound",
        "lowest test error",
    ];
    table(&headings, Kind::shown().filter_map(row))
}
