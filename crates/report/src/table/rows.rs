//! Which runs share a row of a table, and the cells of that row.

use std::collections::HashMap;

use nonvac_bounds::Kind;
use nonvac_experiment::{DeclaredBy, Entry, Names, Quantity, Record, Results, SEED};
use serde_json::Value;

use super::cell::{Cell, Row};
use super::columns::{self, Layout, mean};
use super::spec::TableSpec;

pub(super) fn rows(results: &Results, spec: &TableSpec) -> Vec<Row> {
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
pub(super) fn winner<'a>(entries: impl Iterator<Item = &'a Entry>, by: Kind) -> Option<&'a Entry> {
    let candidates = entries.filter_map(|entry| Some((entry, entry.record()?.certificates.get(&by)?)));
    candidates.min_by(|a, b| a.1.bound.total_cmp(&b.1.bound)).map(|(entry, _)| entry)
}

/// The headline of every run if they had to ask for it, and otherwise the paper's `coupled` where all have that.
pub(super) fn ranking_kind(results: &Results, spec: &TableSpec) -> Kind {
    let in_all = |kind: &Kind| results.entries().iter().all(|entry| entry.run.config.certify.kinds.contains(kind));
    let kinds = results.kinds();
    let headline = kinds.iter().copied().find(in_all);
    let preferences =
        [spec.by, headline.filter(|kind| !kind.facts().by_default), Some(Kind::Coupled).filter(in_all), headline];
    preferences.into_iter().flatten().chain(kinds).next().unwrap_or(Kind::Coupled)
}

pub(super) fn paid(kind: Kind) -> String {
    format!("{kind}{}", columns::PAID)
}

/// The runs that agree on `keys`, in the plan's order.
pub(super) fn groups<'a>(results: &'a Results, keys: &[&str]) -> Vec<Vec<&'a Entry>> {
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

pub(super) fn settings(results: &Results, names: &Names, keys: &[&str], entry: Option<&Entry>) -> Row {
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
