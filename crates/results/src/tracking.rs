//! How each bound ranks the GELU nets on MNIST, beside how their errors do.

use std::collections::{BTreeMap, BTreeSet};

use nonvac_bounds::Kind;
use nonvac_experiment::{Entry, Experiment, Quantity, Ranking, Record, Results};

use crate::markdown::{self, error, table};
use crate::medians::{median_bound, median_test_error};

fn tau(kind: Kind, other: Quantity, entries: &[&Entry]) -> String {
    markdown::tau(Ranking::new(entries, [Quantity::Bound(kind), other]).tau())
}

/// Every built-in kind on the nets of `experiments`, and then the `rivals` on the same nets.
pub fn side_by_side(experiments: [&Results; 2], rivals: &[(Experiment, Results)]) -> String {
    let entries: Vec<&Entry> = experiments.into_iter().flat_map(Results::entries).collect();
    let mut rows: Vec<Vec<String>> = Kind::shown().filter_map(|kind| spread_of(kind, &entries)).collect();

    let of_rivals: Vec<&Entry> = rivals.iter().flat_map(|(_, results)| results.entries()).collect();
    let kinds: BTreeSet<Kind> = rivals.iter().flat_map(|(_, results)| results.kinds()).collect();
    let outside = kinds.into_iter().filter(|kind| matches!(kind, Kind::Outside(_)));
    rows.extend(outside.filter_map(|kind| spread_of(kind, &of_rivals)));

    let headings = ["bound", "about", "nets", "lowest", "median", "highest", "τ with the test error", "τ with the gap"];
    format!("The nets' median test error is {}.\n\n{}", error(median_test_error(&entries)), table(&headings, rows))
}

fn spread_of(kind: Kind, entries: &[&Entry]) -> Option<Vec<String>> {
    let certificates = || entries.iter().filter_map(|entry| entry.record()?.certificates.get(&kind));
    let bounds = || certificates().map(|certificate| certificate.bound);
    Some(vec![
        kind.to_string(),
        certificates().next()?.certifies.title().to_owned(),
        certificates().count().to_string(),
        markdown::bound(bounds().reduce(f64::min)),
        markdown::bound(median_bound(entries, kind)),
        markdown::bound(bounds().reduce(f64::max)),
        tau(kind, Quantity::TestError, entries),
        tau(kind, Quantity::Gap, entries),
    ])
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
        let finished = entries().filter(|entry| entry.record().is_some() && entry.gives(bound));
        let by_net: BTreeMap<String, &Entry> = finished.map(|entry| (entry.run.train_key(), entry)).collect();
        let nets: Vec<&Entry> = by_net.into_values().collect();
        let records: Vec<&Record> = nets.iter().filter_map(|entry| entry.record()).collect();
        let lowest = |quantity: Quantity| {
            let values = records.iter().filter_map(|&record| Some((quantity.of(record)?, record)));
            values.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, record)| record)
        };
        Some(vec![
            kind.to_string(),
            records.len().to_string(),
            tau(kind, Quantity::TestError, &nets),
            tau(kind, Quantity::Gap, &nets),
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
