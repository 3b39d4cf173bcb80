//! Tables of results: means over seeds, or the best run of each group.

mod notes;
mod render;

use std::collections::HashMap;
use std::fmt;

use nonvac_bounds::{Certificate, Kind, round_up};
use serde_json::Value;

use crate::plan::SEED;
use crate::record::Record;
use crate::results::{Entry, Results};
use crate::text::{one_line, plain};
use crate::wording::vacuous_mark;

/// Rows of cells, with the notes that must be shown under them. Nothing is escaped for any markup.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The headings.
    pub columns: Vec<String>,
    /// One cell for each column.
    pub rows: Vec<Vec<Cell>>,
    /// What the figures mean and what they assume.
    pub notes: Vec<String>,
}

/// One value of a [`Table`]. It displays as plain text on one line, a bound rounded up.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// A setting or a count. Null where there is none.
    Plain(Value),
    /// How many of the row's runs are finished.
    Runs {
        /// Those with a record.
        finished: usize,
        /// Those in the plan.
        declared: usize,
    },
    /// A measured error rate, if any run has it.
    Error(Option<Spread>),
    /// A bound, if any run has it.
    Bound(Option<Spread>),
}

/// A mean over runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation, given two runs or more.
    pub deviation: Option<f64>,
}

impl Spread {
    fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<f64> = values.into_iter().collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (count > 0.0).then(|| Self { mean, deviation: (count > 1.0).then(|| (squares / (count - 1.0)).sqrt()) })
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let deviation = |spread: &Spread| spread.deviation.map(|value| format!(" ± {value:.3}")).unwrap_or_default();
        formatter.pad(&match self {
            Self::Plain(Value::Null) | Self::Error(None) | Self::Bound(None) => "–".to_owned(),
            Self::Plain(value) => one_line(&plain(value)),
            Self::Runs { finished, declared } => format!("{finished} of {declared}"),
            Self::Error(Some(spread)) => format!("{:.3}{}", spread.mean, deviation(spread)),
            Self::Bound(Some(spread)) => {
                format!("{}{}{}", round_up(spread.mean, 3), deviation(spread), vacuous_mark(spread.mean))
            }
        })
    }
}

/// One row, with the heading of each cell.
type Row = Vec<(String, Cell)>;

impl Table {
    /// One row for each setting, with the mean and deviation over its finished seeds.
    pub fn means(results: &Results) -> Self {
        let keys: Vec<&str> = results.axes().iter().map(String::as_str).filter(|&key| key != SEED).collect();
        let layout = Layout::of(results);
        let rows = groups(results, &keys).into_iter().map(|group| {
            let records: Vec<&Record> = group.iter().filter_map(|entry| entry.record()).collect();
            let mut row = settings(results, &keys, group.first().copied());
            row.push(runs("seeds", &group));
            row.extend(layout.kinds.iter().map(|&kind| bounds(kind, &records)));
            row.extend(layout.measurements(&records));
            row
        });
        let meaning = "Each figure is the mean ± deviation over the finished seeds, and bounds are rounded up. A \
                       confidence holds for one run's certificate alone, not for a mean or for the best of a table.";
        Self::new(rows.collect(), meaning.to_owned(), results)
    }

    /// For each data set, activation and momentum, the run with the lowest bound of kind `by`, beside the bound that
    /// pays for that choice. By default the kind is `coupled`, as in the paper's Table 1, if every run has it.
    pub fn best(results: &Results, by: Option<Kind>) -> Self {
        let layout = Layout::of(results);
        let in_all = |kind: &Kind| results.entries().iter().all(|entry| entry.run.config.certify.kinds.contains(kind));
        let by =
            by.or_else(|| [Kind::Coupled].into_iter().chain(Kind::shown()).find(in_all)).unwrap_or(layout.kinds[0]);
        let names_a_group =
            |key: &&str| key.starts_with("data.") || ["model.activation", "train.momentum"].contains(key);
        let (group_keys, chosen_keys): (Vec<_>, Vec<_>) =
            results.axes().iter().map(String::as_str).partition(names_a_group);

        let rows = groups(results, &group_keys).into_iter().map(|group| {
            let candidates = group.iter().filter_map(|&entry| Some((entry, entry.record()?.certificates.get(&by)?)));
            let winner = candidates.min_by(|a, b| a.1.bound.total_cmp(&b.1.bound));
            let entry = winner.map(|(entry, _)| entry);
            let record = entry.and_then(Entry::record);
            let paid = winner.map(|(_, certificate)| certificate.among(results.compared()));
            let mut row = settings(results, &group_keys, group.first().copied());
            row.push(runs("runs", &group));
            row.extend(settings(results, &chosen_keys, entry));
            row.push(bounds(by, record.as_slice()));
            row.push((format!("{by} paid"), Cell::Bound(Spread::of(paid))));
            row.extend(layout.kinds.iter().filter(|&&kind| kind != by).map(|&kind| bounds(kind, record.as_slice())));
            row.extend(layout.measurements(record.as_slice()));
            row.push(("id".to_owned(), Cell::Plain(record.map(|record| record.id.as_str()).into())));
            row
        });
        let meaning = format!(
            "Each row is the run with the lowest {by} bound, and bounds are rounded up. Only \"{by} paid\" holds after \
             that choice: it divides every δ by the {} certificates that the experiment declares. The other bounds \
             do not pay for it, and are for comparison.",
            results.compared()
        );
        Self::new(rows.collect(), meaning, results)
    }

    fn new(rows: Vec<Row>, meaning: String, results: &Results) -> Self {
        Self {
            columns: rows.first().into_iter().flatten().map(|(heading, _)| heading.clone()).collect(),
            rows: rows.into_iter().map(|row| row.into_iter().map(|(_, cell)| cell).collect()).collect(),
            notes: [meaning].into_iter().chain(notes::of(results)).collect(),
        }
    }
}

/// The columns that these results call for.
struct Layout {
    kinds: Vec<Kind>,
    has_test: bool,
    has_star_check: bool,
    has_unconverged: bool,
}

impl Layout {
    fn of(results: &Results) -> Self {
        let runs = || results.entries().iter().map(|entry| &entry.run);
        Self {
            kinds: Kind::shown().filter(|kind| runs().any(|run| run.config.certify.kinds.contains(kind))).collect(),
            has_test: runs().any(|run| run.facts.test_rows > 0),
            has_star_check: results.finished().any(|(_, record)| stochastic_test_error(record).is_some()),
            has_unconverged: results.finished().any(|(_, record)| !record.converged),
        }
    }

    fn measurements(&self, records: &[&Record]) -> Row {
        let error = |of: fn(&Record) -> Option<f64>| Cell::Error(Spread::of(records.iter().copied().filter_map(of)));
        let unconverged = records.iter().filter(|record| !record.converged).count();
        let columns = [
            (!self.has_test, "train error", error(|record| Some(record.train_error))),
            (self.has_test, "test error", error(|record| record.test_error)),
            (self.has_star_check, "stochastic test error", error(stochastic_test_error)),
            (self.has_unconverged, "not converged", Cell::Plain(unconverged.into())),
        ];
        columns.into_iter().filter(|column| column.0).map(|(_, heading, cell)| (heading.to_owned(), cell)).collect()
    }
}

/// That of `coupled`, or else of `full`.
fn stochastic_test_error(record: &Record) -> Option<f64> {
    Kind::shown().filter_map(|kind| record.certificates.get(&kind)).find_map(Certificate::stochastic_test_error)
}

/// The runs that agree on `keys`, in the plan's order.
fn groups<'a>(results: &'a Results, keys: &[&str]) -> Vec<Vec<&'a Entry>> {
    let mut positions = HashMap::new();
    let mut groups: Vec<Vec<&Entry>> = Vec::new();
    for entry in results.entries() {
        let values: Vec<_> = keys.iter().map(|key| entry.run.config.get(key)).collect();
        let position = *positions.entry(values).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[position].push(entry);
    }
    groups
}

fn settings(results: &Results, keys: &[&str], entry: Option<&Entry>) -> Row {
    let value = |key| entry.map_or(Value::Null, |entry| results.shown_setting(&entry.run, key));
    keys.iter().map(|&key| (key.to_owned(), Cell::Plain(value(key)))).collect()
}

fn runs(heading: &str, group: &[&Entry]) -> (String, Cell) {
    let finished = group.iter().filter_map(|entry| entry.record()).count();
    (heading.to_owned(), Cell::Runs { finished, declared: group.len() })
}

fn bounds(kind: Kind, records: &[&Record]) -> (String, Cell) {
    let bounds = records.iter().filter_map(|record| Some(record.certificates.get(&kind)?.bound));
    (kind.name().to_owned(), Cell::Bound(Spread::of(bounds)))
}
