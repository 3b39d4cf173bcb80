//! How each bound ranks the GELU nets on MNIST, beside how their errors do.

use std::collections::BTreeMap;

use nonvac_bounds::Kind;
use nonvac_experiment::{Entry, Quantity, Record, Results};

use crate::markdown::{error, table};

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
        let tau = |other| bound.tau_with(other, &records).map_or("–".to_owned(), |tau| format!("{tau:+.2}"));
        let lowest = |quantity: Quantity| {
            let values = records.iter().filter_map(|&record| Some((quantity.of(record)?, record)));
            values.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, record)| record)
        };
        Some(vec![
            kind.to_string(),
            records.len().to_string(),
            tau(Quantity::TestError).replace('-', "−"),
            tau(Quantity::Gap).replace('-', "−"),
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
