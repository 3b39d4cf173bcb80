//! The lowest certificates: beside the paper's Table 1, and under random labels.

use nonvac_bounds::{Certificate, Kind, round_up};
use nonvac_experiment::wording::count;
use nonvac_experiment::{Config, Entry, Record, Results};

use crate::page::{pair_name, table};

/// A pair of net and data in Table 1 of Biggs and Guedj (2022), with the test error, the full bound and the coupled
/// bound of its best run.
struct Pair {
    activation: &'static str,
    source: &'static str,
    binary: bool,
    with_momentum: [f64; 3],
    without: [f64; 3],
}

#[rustfmt::skip]
const TABLE_ONE: [Pair; 6] = [
    Pair { activation: "shel", source: "mnist", binary: true, with_momentum: [0.038, 0.837, 0.286], without: [0.037, 0.835, 0.286] },
    Pair { activation: "shel", source: "fashion", binary: true, with_momentum: [0.085, 0.426, 0.297], without: [0.085, 0.425, 0.300] },
    Pair { activation: "shel", source: "mnist", binary: false, with_momentum: [0.046, 0.772, 0.490], without: [0.038, 0.821, 0.522] },
    Pair { activation: "shel", source: "fashion", binary: false, with_momentum: [0.150, 0.984, 0.727], without: [0.136, 1.109, 0.844] },
    Pair { activation: "gelu", source: "mnist", binary: false, with_momentum: [0.043, 0.693, 0.293], without: [0.036, 0.742, 0.317] },
    Pair { activation: "gelu", source: "fashion", binary: false, with_momentum: [0.153, 0.976, 0.568], without: [0.135, 1.100, 0.709] },
];

impl Pair {
    fn name(&self) -> String {
        pair_name(self.activation, self.source, self.binary)
    }

    fn runs<'a>(&self, results: &'a Results, momentum: bool) -> Vec<&'a Entry> {
        select(results, |Config { data, model, train, .. }| {
            (model.activation.as_str(), data.source.as_str(), data.binary)
                == (self.activation, self.source, self.binary)
                && (train.momentum > 0.0) == momentum
        })
    }
}

fn select(results: &Results, is_wanted: impl Fn(&Config) -> bool) -> Vec<&Entry> {
    results.entries().iter().filter(|entry| is_wanted(&entry.run.config)).collect()
}

/// The finished runs' certificates of one kind, lowest first.
fn ranked<'a>(entries: &[&'a Entry], kind: Kind) -> Vec<(&'a Record, &'a Certificate)> {
    let records = entries.iter().filter_map(|entry| entry.record());
    let mut ranked: Vec<_> = records.filter_map(|record| Some((record, record.certificates.get(&kind)?))).collect();
    ranked.sort_by(|a, b| a.1.bound.total_cmp(&b.1.bound));
    ranked
}

fn bound(value: Option<f64>) -> String {
    value.map_or("–".to_owned(), |value| round_up(value, 3))
}

fn choice(record: Option<&Record>) -> String {
    record.map_or("not run".to_owned(), |Record { config, .. }| {
        format!("{}, {}", config.model.width, config.train.learning_rate)
    })
}

fn payment(results: &Results) -> String {
    format!(
        "\"Paid\" divides every δ by {}: the {} runs that `experiments/table-1.toml` declares, times their kinds of \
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
        let our_error =
            record.and_then(|record| record.test_error).map_or("–".to_owned(), |error| format!("{error:.3}"));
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
    format!("{}\n{}", table(&headings, rows), payment(results))
}

pub fn margin(results: &Results) -> String {
    let row = |pair: &Pair| {
        let entries = pair.runs(results, true);
        let ranked = ranked(&entries, Kind::Margin);
        let (record, best) = ranked.first().copied().unzip();
        let middle = |index: usize| ranked[index / 2].1.bound;
        let median = best.map(|_| (middle(ranked.len() - 1) + middle(ranked.len())) / 2.0);
        let is_lower = |(record, margin): &&(&Record, &Certificate)| {
            record.certificates.get(&Kind::Coupled).is_some_and(|coupled| margin.bound < coupled.bound)
        };
        vec![
            pair.name(),
            format!("{:.3}", pair.with_momentum[2].min(pair.without[2])),
            bound(best.map(|best| best.bound)),
            bound(best.map(|best| best.among(results.compared()))),
            bound(median),
            choice(record),
            format!("{} of {}", ranked.iter().filter(is_lower).count(), ranked.len()),
        ]
    };
    let headings = [
        "net, data",
        "paper's best coupled",
        "best margin",
        "best margin, paid",
        "median margin",
        "best width, learning rate",
        "runs with margin under coupled",
    ];
    format!("{}\n{}", table(&headings, TABLE_ONE.iter().map(row)), payment(results))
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
