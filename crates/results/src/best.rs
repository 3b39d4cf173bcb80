//! The lowest certificates: beside the paper's Table 1, and under random labels.

use nonvac_bounds::{Certificate, Kind, round_up};
use nonvac_experiment::{Entry, Record, Results};
use nonvac_report::wording::count;

use crate::markdown::{bound, error, table};
use crate::medians::median_bound;
use crate::pairs::{Pair, TABLE_ONE, select};

/// The finished runs' certificates of one kind, lowest first.
fn ranked<'a>(entries: &[&'a Entry], kind: Kind) -> Vec<(&'a Record, &'a Certificate)> {
    let records = entries.iter().filter_map(|entry| entry.record());
    let mut ranked: Vec<_> = records.filter_map(|record| Some((record, record.certificates.get(&kind)?))).collect();
    ranked.sort_by(|a, b| a.1.bound.total_cmp(&b.1.bound));
    ranked
}

fn choice(record: Option<&Record>) -> String {
    record.map_or("not run".to_owned(), |Record { config, .. }| {
        format!("{}, {}", config.model.width, config.train.learning_rate)
    })
}

fn payment(name: &str, results: &Results) -> String {
    format!(
        "\"Paid\" divides every δ by {}: the {} runs that `experiments/{name}.toml` declares, times their kinds of \
         certificate.",
        results.compared(),
        results.entries().len()
    )
}

pub fn table_one(results: &Results) -> String {
    let row = |pair: &Pair, momentum: bool| {
        let entries = pair.runs(results, momentum);
        let ranked = ranked(&entries, Kind::Coupled);
        let (record, best) = ranked.first().copied().unzip();
        let [test_error, full, coupled] = if momentum { pair.with_momentum } else { pair.without };
        let our_error = error(record.and_then(|record| record.test_error));
        let our_full = record.and_then(|record| record.certificates.get(&Kind::Full));
        vec![
            pair.name(),
            if momentum { "0.9" } else { "0" }.to_owned(),
            format!("{} of {}", ranked.len(), entries.len()),
            choice(record),
            format!("{our_error} / {test_error:.3}"),
            format!("{} / {full:.3}", bound(our_full.map(|full| full.bound))),
            format!("{} / {coupled:.3}", bound(best.map(|best| best.bound))),
            bound(best.map(|best| best.among(results.compared()))),
        ]
    };
    let rows = [true, false].into_iter().flat_map(|momentum| TABLE_ONE.iter().map(move |pair| row(pair, momentum)));
    let headings = [
        "net, data",
        "momentum",
        "our runs",
        "our width, learning rate",
        "test error",
        "full",
        "coupled",
        "coupled, paid",
    ];
    format!("{}\n{}", table(&headings, rows), payment("table-1", results))
}

/// For each pair, the best run of `kind` in the experiment `name`, and how many of its runs are under `rival`.
pub fn of_kind(kind: Kind, rival: Kind, name: &str, results: &Results) -> String {
    let row = |pair: &Pair| {
        let entries = pair.runs(results, true);
        let ranked = ranked(&entries, kind);
        let (record, best) = ranked.first().copied().unzip();
        let is_lower = |(record, ours): &&(&Record, &Certificate)| {
            record.certificates.get(&rival).is_some_and(|theirs| ours.bound < theirs.bound)
        };
        vec![
            pair.name(),
            format!("{:.3}", pair.best_coupled()),
            bound(best.map(|best| best.bound)),
            bound(best.map(|best| best.among(results.compared()))),
            bound(median_bound(&entries, kind)),
            choice(record),
            format!("{} of {}", ranked.iter().filter(is_lower).count(), ranked.len()),
        ]
    };
    let headings = [
        "net, data",
        "paper's best coupled",
        &format!("best {kind}"),
        &format!("best {kind}, paid"),
        &format!("median {kind}"),
        "best width, learning rate",
        &format!("runs with {kind} under {rival}"),
    ];
    format!("{}\n{}", table(&headings, TABLE_ONE.iter().map(row)), payment(name, results))
}

pub fn random_labels(results: &Results) -> String {
    let entries = select(results, |config| config.data.relabel == 1.0);
    let kinds = [Kind::Margin, Kind::Disagreement, Kind::Coupled, Kind::Full, Kind::Holdout];
    let lowest = kinds.map(|kind| ranked(&entries, kind).first().map(|(_, certificate)| certificate.bound));
    let Some(smallest) = lowest.into_iter().flatten().reduce(f64::min) else {
        return "No run with fully random labels has finished.".to_owned();
    };
    let chance = 1.0 - 1.0 / entries[0].run.facts.classes as f64;
    format!(
        "With fully random labels, every net's true error is at least {chance:.1}. The smallest certificate of {} is **{}**, \
         so {} better than chance. The smallest of each kind:\n\n{}",
        count(entries.iter().filter_map(|entry| entry.record()).count(), "run"),
        round_up(smallest, 3),
        if smallest >= chance { "none claims" } else { "**at least one wrongly claims**" },
        table(&kinds.map(Kind::name), [lowest.map(bound).to_vec()]),
    )
}
