//! Sorts runs into panels and groups, so that nothing but the seed is ever averaged over.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use nonvac_bounds::Kind;
use nonvac_experiment::{Config, Entry, Figure, Names, Quantity, Results, Scale, suggestion};
use serde_json::Value;

use super::{Chart, Panel, SeedGroup, XAxis, series};
use crate::text;

pub(crate) const SEED: &str = "train.seed";
const MOST_PANELS: usize = 24;

/// A setting and the distinct values that some runs give it.
pub(crate) struct Dimension {
    pub key: String,
    pub values: Vec<Value>,
    index: HashMap<Value, usize>,
}

impl Dimension {
    /// The values in the order of the plan.
    pub fn new(key: &str, entries: &[&Entry]) -> Self {
        let mut seen = HashSet::new();
        let values = entries.iter().map(|entry| value_of(entry, key)).filter(|value| seen.insert(value.clone()));
        Self::with_values(key.to_owned(), values.collect())
    }

    fn with_values(key: String, values: Vec<Value>) -> Self {
        Self { key, index: values.iter().cloned().zip(0..).collect(), values }
    }

    /// Numbers in rising order. Other values stay as they are.
    pub fn sorted(mut self) -> Self {
        self.values.sort_by(|a, b| a.as_f64().unwrap_or(0.0).total_cmp(&b.as_f64().unwrap_or(0.0)));
        Self::with_values(self.key, self.values)
    }

    pub fn numbers(&self) -> Option<Vec<f64>> {
        self.values.iter().map(Value::as_f64).collect()
    }

    pub fn labels(&self, names: &Names) -> Vec<String> {
        let label = |(value, usual)| names.of_value(&self.key, value).map_or(usual, text::printable);
        self.values.iter().zip(text::value_labels(&self.key, &self.values)).map(label).collect()
    }

    /// Each value with as much of its key as a reader needs. The user's name for a value stands alone.
    fn phrases(&self, names: &Names) -> Vec<String> {
        let phrase = |(value, label): (&Value, String)| match (names.of_value(&self.key, value), names.of(&self.key)) {
            (Some(_), _) => label,
            (None, Some(name)) => format!("{name} {label}"),
            (None, None) => text::phrase(&self.key, &label),
        };
        self.values.iter().zip(self.labels(names)).map(phrase).collect()
    }

    pub fn index_of(&self, entry: &Entry) -> usize {
        self.index[&value_of(entry, &self.key)]
    }
}

fn value_of(entry: &Entry, key: &str) -> Value {
    entry.run.config.get(key).unwrap_or_default()
}

/// Runs by the index of their value in each panel setting, and then by their column on the x axis.
type Grid<'a> = BTreeMap<Vec<usize>, BTreeMap<usize, Vec<&'a Entry>>>;

pub(super) fn chart<'a>(spec: &Figure, results: &'a Results) -> Result<Chart<'a>, String> {
    check_keys(spec)?;
    if spec.y_scale == Some(Scale::Log) && spec.y_range.is_some_and(|(low, _)| low <= 0.0) {
        return Err("on a log axis, `y_range` must start above 0".to_owned());
    }
    let kinds = results.kinds();
    let entries = filtered(spec, results)?;
    let x = XAxis::new(spec, &entries, &kinds)?;
    let series = series::chosen(spec, &entries, &kinds)?;
    check_names(spec, results, series.iter().copied().chain(x.quantity()))?;

    let mut splits: Vec<Dimension> = spec.panels.iter().map(|key| Dimension::new(key, &entries)).collect();
    let others: Vec<&String> = results.axes().iter().filter(|&key| key != SEED && *key != spec.x).collect();
    let mut grid = sort_into_grid(&entries, &splits, &x);
    for key in &others {
        if grid.values().flat_map(BTreeMap::values).any(|group| varies(key, group.iter())) {
            splits.push(Dimension::new(key, &entries));
            grid = sort_into_grid(&entries, &splits, &x);
        }
    }
    if grid.len() > MOST_PANELS {
        let keys: Vec<&str> = splits.iter().map(|split| split.key.as_str()).collect();
        return Err(format!(
            "only seeds are averaged, so {} would need {} panels, and the limit is {MOST_PANELS}; fix some of them \
             with `filter` in a [[figure]] table",
            keys.join(", "),
            grid.len()
        ));
    }
    let along_x = others.into_iter().filter(|key| grid.values().any(|panel| varies(key, panel.values().flatten())));
    let along_x = along_x.map(|key| spec.names.of(key).unwrap_or(key).to_owned()).collect();

    Ok(Chart {
        figure: spec.clone(),
        along_x,
        columns: columns(grid.len(), &splits),
        panels: panels(grid, &splits, &x, &spec.names),
        left_out: x.positions.iter().filter(|position| position.is_none()).count(),
        series,
        x,
    })
}

fn check_keys(spec: &Figure) -> Result<(), String> {
    for key in spec.panels.iter().chain(spec.filter.keys()) {
        if !Config::keys().any(|known| known == key) {
            let hint = suggestion(key, Config::keys()).map(|near| format!("; did you mean `{near}`?"));
            return Err(format!("there is no setting `{key}`{}", hint.unwrap_or_default()));
        }
    }
    let mut seen = HashSet::new();
    match spec.panels.iter().chain([&spec.x]).find(|&key| !seen.insert(key)) {
        Some(key) => Err(format!("`{key}` appears twice in `x` and `panels`")),
        None => Ok(()),
    }
}

/// Figures may share their names, so the usual series can have one even where they are not `drawn`.
fn check_names(spec: &Figure, results: &Results, drawn: impl Iterator<Item = Quantity>) -> Result<(), String> {
    let bounds = results.kinds().into_iter().chain(Kind::ALL.iter().copied()).map(Quantity::Bound);
    let errors = [Quantity::StochasticError, Quantity::TestError, Quantity::TrainError];
    let known: Vec<String> = drawn.chain(bounds).chain(errors).map(|quantity| quantity.to_string()).collect();
    let configs: Vec<&Config> = results.entries().iter().map(|entry| &entry.run.config).collect();
    spec.names.check(&configs, &known.iter().map(String::as_str).collect::<Vec<_>>())
}

fn filtered<'a>(spec: &Figure, results: &'a Results) -> Result<Vec<&'a Entry>, String> {
    let mut entries: Vec<&Entry> = results.entries().iter().collect();
    for (key, wanted) in &spec.filter {
        let present = Dimension::new(key, &entries).values;
        if let Some(missing) = wanted.iter().find(|wanted| !present.iter().any(|value| is_match(value, wanted))) {
            let present = text::plain(&Value::Array(present));
            return Err(format!("the filter asks for {key} = {missing}, but the runs left have only {present}"));
        }
        entries.retain(|entry| wanted.iter().any(|wanted| is_match(&value_of(entry, key), wanted)));
    }
    Ok(entries)
}

/// 0 matches 0.0, and a path as it was typed matches the absolute path that a run holds.
fn is_match(value: &Value, wanted: &Value) -> bool {
    match (value, wanted) {
        (Value::Number(value), Value::Number(wanted)) if value.is_f64() || wanted.is_f64() => {
            value.as_f64() == wanted.as_f64()
        }
        (Value::String(value), Value::String(wanted)) if !wanted.is_empty() => {
            Path::new(value).ends_with(wanted.trim_start_matches("./"))
        }
        _ => value == wanted,
    }
}

fn sort_into_grid<'a>(entries: &[&'a Entry], splits: &[Dimension], x: &XAxis) -> Grid<'a> {
    let mut grid = Grid::new();
    for (&entry, &column) in entries.iter().zip(&x.columns) {
        let panel = splits.iter().map(|split| split.index_of(entry)).collect();
        grid.entry(panel).or_default().entry(column).or_default().push(entry);
    }
    grid
}

fn varies<'a>(key: &str, entries: impl Iterator<Item = &'a &'a Entry>) -> bool {
    let mut values = entries.map(|entry| value_of(entry, key));
    let first = values.next();
    values.any(|value| Some(value) != first)
}

/// The last panel setting runs across the page, if its values fit and every row is full.
fn columns(panels: usize, splits: &[Dimension]) -> usize {
    let is_full = panels == splits.iter().map(|split| split.values.len()).product::<usize>();
    match splits.last().map(|split| split.values.len()) {
        Some(across @ (2 | 3)) if is_full => across,
        _ if panels == 4 => 2,
        _ => panels.min(3),
    }
}

/// Words for a combination of settings, given the index of each one's value.
pub(crate) fn titles(settings: &[Dimension], names: &Names) -> impl Fn(&[usize]) -> String + use<> {
    let phrases: Vec<Vec<String>> = settings.iter().map(|setting| setting.phrases(names)).collect();
    move |indices| phrases.iter().zip(indices).map(|(phrases, &at)| phrases[at].as_str()).collect::<Vec<_>>().join(", ")
}

fn panels<'a>(grid: Grid<'a>, splits: &[Dimension], x: &XAxis, names: &Names) -> Vec<Panel<'a>> {
    let title = titles(splits, names);
    let group = |(column, entries): (usize, _)| Some(SeedGroup { across: x.positions[column]?, entries });
    let groups = |groups: BTreeMap<_, _>| groups.into_iter().filter_map(group).collect();
    grid.into_iter().map(|(indices, panel)| Panel { title: title(&indices), groups: groups(panel) }).collect()
}
