//! Tables of results: means over seeds, the best run of each group, or rank correlations.

pub mod caveats;
mod cell;
mod columns;
mod correlation;
mod latex;
mod notes;
mod render;
mod spec;

use std::collections::HashMap;

pub use cell::{Cell, Spread};
use columns::{Layout, mean};
use nonvac_bounds::Kind;
use serde_json::Value;
pub use spec::TableSpec;

use crate::names::Names;
use crate::plan::SEED;
use crate::quantity::Quantity;
use crate::record::Record;
use crate::results::{DeclaredBy, Entry, Results};

/// Rows of cells, with what must be shown above and under them. Nothing is escaped for any markup.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// The headings.
    pub columns: Vec<String>,
    /// One cell for each column.
    pub rows: Vec<Vec<Cell>>,
    /// Why some bounds are withheld. These sentences stand above the rows.
    pub void: Vec<String>,
    /// What the figures mean and what they assume.
    pub notes: Vec<String>,
    /// What was asked for.
    pub spec: TableSpec,
}

/// One row, with the heading of each cell.
type Row = Vec<(String, Cell)>;

impl Table {
    /// One row for each setting, with the mean and deviation over its finished seeds.
    pub fn means(results: &Results) -> Self {
        Self::with_every_column(results, &TableSpec::default())
    }

    /// For each data set, model, activation and momentum, the run with the lowest bound of kind `by`, beside the bound that
    /// pays for that choice. By default the kind is `tangent`, or else `coupled` as in the paper's Table 1, if every
    /// run has it.
    pub fn best(results: &Results, by: Option<Kind>) -> Self {
        Self::with_every_column(results, &TableSpec { best: true, by, ..TableSpec::default() })
    }

    /// The table that `spec` asks for, or why it does not fit these runs.
    pub fn of(results: &Results, spec: &TableSpec) -> Result<Self, String> {
        let kinds = results.kinds();
        if let Some(kind) = spec.by.filter(|kind| !kinds.contains(kind)) {
            let known = kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ");
            return Err(format!("--by {kind}: no run of this experiment has that certificate; they have {known}"));
        }
        Self::of_runs(columns::chosen(rows(results, spec), results, spec, &[])?, results, spec).without_repeats()
    }

    fn with_every_column(results: &Results, spec: &TableSpec) -> Self {
        Self::of_runs(rows(results, spec), results, spec)
    }

    fn of_runs(rows: Vec<Row>, results: &Results, spec: &TableSpec) -> Self {
        let headings = columns::headings(&rows);
        let is_shown = |&kind: &Kind| headings.contains(&kind.name()) || headings.contains(&paid(kind).as_str());
        let kinds: Vec<Kind> = results.kinds().into_iter().filter(is_shown).collect();
        let name = |heading: &str| columns::shown(heading, &results.kinds(), &spec.names);
        let meaning = match spec.best.then(|| ranking_kind(results, spec)) {
            Some(by) => {
                let paid = headings.contains(&paid(by).as_str()).then(|| name(&paid(by)));
                notes::best(&name(by.name()), paid, results)
            }
            None => notes::MEANS.to_owned(),
        };
        Self::new(rows, meaning, &kinds, results, spec)
    }

    /// `meaning` says what the figures are, and `kinds` are the bounds among them.
    fn new(rows: Vec<Row>, meaning: String, kinds: &[Kind], results: &Results, spec: &TableSpec) -> Self {
        let known = results.kinds();
        let headings = columns::headings(&rows);
        let mut partly_shown: Vec<Kind> = headings.iter().filter_map(|it| columns::kind_under(it, &known)).collect();
        partly_shown.extend(spec.best.then(|| ranking_kind(results, spec)));
        Self {
            columns: headings.iter().map(|heading| columns::shown(heading, &known, &spec.names)).collect(),
            void: caveats::withheld_bounds(results.finished().map(|(_, record)| record)),
            notes: [meaning].into_iter().chain(notes::of(results, kinds, &partly_shown, &spec.names)).collect(),
            rows: rows.into_iter().map(|row| row.into_iter().map(|(_, cell)| cell).collect()).collect(),
            spec: spec.clone(),
        }
    }

    fn without_repeats(self) -> Result<Self, String> {
        self.repeated_field().map_or(Ok(self), |field| Err(format!("two columns would be called `{field}`")))
    }
}

fn rows(results: &Results, spec: &TableSpec) -> Vec<Row> {
    let layout = Layout::of(results, &spec.columns);
    if spec.best {
        best_rows(results, &layout, ranking_kind(results, spec), &spec.names)
    } else {
        mean_rows(results, &layout, &spec.names)
    }
}

fn mean_rows(results: &Results, layout: &Layout, names: &Names) -> Vec<Row> {
    let keys: Vec<&str> = results.axes().iter().map(String::as_str).filter(|&key| key != SEED).collect();
    let row = |group: Vec<&Entry>| {
        let records: Vec<&Record> = group.iter().filter_map(|entry| entry.record()).collect();
        let mut row = settings(results, names, &keys, group.first().copied());
        row.push(runs("seeds", &group));
        row.extend(layout.caveat(&records));
        row.extend(layout.kinds.iter().map(|&kind| mean(Quantity::Bound(kind), &records)));
        row.extend(layout.measurements(&records));
        row
    };
    groups(results, &keys).into_iter().map(row).collect()
}

fn best_rows(results: &Results, layout: &Layout, by: Kind, names: &Names) -> Vec<Row> {
    let names_a_group =
        |key: &&str| key.starts_with("data.") || ["model.name", "model.activation", "train.momentum"].contains(key);
    let (group_keys, chosen_keys): (Vec<_>, Vec<_>) =
        results.axes().iter().map(String::as_str).partition(names_a_group);
    let row = |group: Vec<&Entry>| {
        let entry = winner(group.iter().copied(), by);
        let record = entry.and_then(Entry::record);
        let payable = record.filter(|_| results.declared_by() != DeclaredBy::Nobody);
        let mut row = settings(results, names, &group_keys, group.first().copied());
        row.push(runs("runs", &group));
        row.extend(settings(results, names, &chosen_keys, entry));
        row.extend(layout.caveat(record.as_slice()));
        // With no winner, the whole group says whether that is because its bounds are withheld.
        let shown: Vec<&Record> =
            record.map_or_else(|| group.iter().filter_map(|entry| entry.record()).collect(), |winner| vec![winner]);
        row.push(mean(Quantity::Bound(by), &shown));
        row.push((paid(by), columns::bounds(by, payable.as_slice(), |it| it.among(results.compared()))));
        row.extend(
            layout.kinds.iter().filter(|&&kind| kind != by).map(|&kind| mean(Quantity::Bound(kind), record.as_slice())),
        );
        row.extend(layout.measurements(record.as_slice()));
        row.push(("id".to_owned(), Cell::Plain(record.map(|record| record.id.as_str()).into())));
        row
    };
    groups(results, &group_keys).into_iter().map(row).collect()
}

/// The entry with the lowest bound of kind `by`.
fn winner<'a>(entries: impl Iterator<Item = &'a Entry>, by: Kind) -> Option<&'a Entry> {
    let candidates = entries.filter_map(|entry| Some((entry, entry.record()?.certificates.get(&by)?)));
    candidates.min_by(|a, b| a.1.bound.total_cmp(&b.1.bound)).map(|(entry, _)| entry)
}

/// The best run of a whole experiment.
pub struct Best {
    /// Its record, with one certificate alone: the one that it was picked by, as that holds after the choice.
    pub record: Record,
    /// A sentence on what was chosen from, and on what paying for that assumes.
    pub choice: String,
}

impl Best {
    /// It ranks the runs as [`Table::best`] does, or says why no bound could pay for the choice.
    pub fn of(results: &Results) -> Result<Self, String> {
        let (by, compared) = (ranking_kind(results, &TableSpec::default()), results.compared());
        let proviso = match results.declared_by() {
            DeclaredBy::Nobody => {
                return Err("no experiment file declared these runs, so no bound pays for a choice among them".into());
            }
            DeclaredBy::File => "that the experiment declares",
            DeclaredBy::Settings => "of these runs, provided that all were fixed before any result was seen",
        };
        if results.entries().iter().any(|entry| entry.run.facts.hash != results.entries()[0].run.facts.hash) {
            return Err("the runs are on several data sets. Pick one with --set data.source=NAME".into());
        }
        let record = winner(results.entries().iter(), by).and_then(Entry::record);
        let mut record = record.ok_or_else(|| format!("no finished run has a {by} bound"))?.clone();
        record.certificates = [(by, record.certificates[&by].picked_from(compared))].into();
        let choice = format!(
            "This run was picked for its {by} bound. The bound here pays for that choice among the {compared} \
             certificates {proviso}."
        );
        Ok(Self { record, choice })
    }
}

/// The headline of every run if they had to ask for it, and otherwise the paper's `coupled` where all have that.
fn ranking_kind(results: &Results, spec: &TableSpec) -> Kind {
    let in_all = |kind: &Kind| results.entries().iter().all(|entry| entry.run.config.certify.kinds.contains(kind));
    let kinds = results.kinds();
    let headline = kinds.iter().copied().find(in_all);
    let preferences =
        [spec.by, headline.filter(|kind| !kind.facts().by_default), Some(Kind::Coupled).filter(in_all), headline];
    preferences.into_iter().flatten().chain(kinds).next().unwrap_or(Kind::Coupled)
}

fn paid(kind: Kind) -> String {
    format!("{kind}{}", columns::PAID)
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

fn settings(results: &Results, names: &Names, keys: &[&str], entry: Option<&Entry>) -> Row {
    let value = |key| {
        let Some(Entry { run, .. }) = entry else { return Value::Null };
        let name = run.config.get(key).and_then(|value| names.of_value(key, &value));
        name.map_or_else(|| results.shown_setting(run, key), Value::from)
    };
    keys.iter().map(|&key| (key.to_owned(), Cell::Plain(value(key)))).collect()
}

fn runs(heading: &str, group: &[&Entry]) -> (String, Cell) {
    let finished = group.iter().filter_map(|entry| entry.record()).count();
    (heading.to_owned(), Cell::Runs { finished, declared: group.len() })
}
