//! Sorts runs into panels and groups, so that nothing but the seed is ever averaged over.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use nonvac_bounds::Kind;
use nonvac_experiment::{Config, Entry, Figure, Names, Quantity, Results, SEED, Scale, suggestion};
use nonvac_report::caveats::other_data;
use nonvac_report::dimension::{Dimension, titles, value_of};
use nonvac_report::labels::{self, setting_name};
use serde_json::Value;

use super::chart::{Chart, Panel, SeedGroup};
use super::colouring::Colouring;
use super::series;
use super::x_axis::XAxis;

const MOST_PANELS: usize = 24;

/// Runs by the index of their value in each panel setting, and then by their column on the x axis and their shade.
type Grid<'a> = BTreeMap<Vec<usize>, Groups<'a>>;
type Groups<'a> = BTreeMap<(usize, usize), Vec<&'a Entry>>;

pub(super) fn chart<'a>(spec: &Figure, results: &'a Results) -> Result<Chart<'a>, String> {
    check_keys(spec)?;
    if spec.y_scale == Some(Scale::Log) && spec.y_range.is_some_and(|(low, _)| low <= 0.0) {
        return Err("on a log axis, `y_range` must start above 0".to_owned());
    }
    let entries = filtered(spec, results)?;
    let x = XAxis::new(spec, &entries, results)?;
    let series = series::chosen(spec, &entries, results)?;
    let colouring = spec.colour.as_ref().map(|key| Colouring::new(key, spec, &entries)).transpose()?;
    check_names(spec, results, series.iter().copied().chain(x.quantity()))?;

    let mut splits: Vec<Dimension> = spec.panels.iter().map(|key| Dimension::new(key, &entries)).collect();
    let is_shown = |key: &String| *key == spec.x || Some(key) == spec.colour.as_ref();
    let others: Vec<&String> = results.axes().iter().filter(|&key| key != SEED && !is_shown(key)).collect();
    let mut grid = sort_into_grid(&entries, &splits, &x, colouring.as_ref());
    for key in &others {
        if grid.values().flat_map(BTreeMap::values).any(|group| varies(key, group.iter())) {
            splits.push(Dimension::new(key, &entries));
            grid = sort_into_grid(&entries, &splits, &x, colouring.as_ref());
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
    let along_x = others.into_iter().filter(|key| {
        let configs = |panel: &Groups<'a>| Vec::from_iter(panel.values().flatten().map(|entry| &entry.run.config));
        grid.values().any(|panel| Config::differ_in(key, configs(panel)))
    });
    let along_x = along_x.map(|key| spec.names.of(key).map_or_else(|| setting_name(key), str::to_owned)).collect();

    Ok(Chart {
        figure: spec.clone(),
        along_x,
        other_data: other_data(results),
        columns: columns(grid.len(), &splits),
        panels: panels(grid, &splits, &x, &spec.names),
        left_out: x.positions.iter().filter(|position| position.is_none()).count(),
        series,
        x,
        colouring,
    })
}

fn check_keys(spec: &Figure) -> Result<(), String> {
    for key in spec.panels.iter().chain(&spec.colour).chain(spec.filter.keys()) {
        if !Config::keys().any(|known| known == key) {
            let hint = suggestion(key, Config::keys()).map(|near| format!("; did you mean `{near}`?"));
            return Err(format!("there is no setting `{key}`{}", hint.unwrap_or_default()));
        }
    }
    let mut seen = HashSet::new();
    match spec.panels.iter().chain([&spec.x]).chain(&spec.colour).find(|&key| !seen.insert(key)) {
        Some(key) => Err(format!("`{key}` appears twice in `x`, `panels` and `colour`")),
        None => Ok(()),
    }
}

/// Figures may share their names, so the usual series can have one even where they are not `drawn`.
fn check_names(spec: &Figure, results: &Results, drawn: impl Iterator<Item = Quantity>) -> Result<(), String> {
    let bounds = results.kinds().into_iter().chain(Kind::ALL.iter().copied()).map(Quantity::Bound);
    let errors = [Quantity::StochasticError, Quantity::TestError, Quantity::TrainError];
    let measures = results.measures().into_iter().map(Quantity::Measure);
    let known: Vec<String> =
        drawn.chain(bounds).chain(measures).chain(errors).map(|quantity| quantity.to_string()).collect();
    let configs: Vec<&Config> = results.entries().iter().map(|entry| &entry.run.config).collect();
    spec.names.check(&configs, &known.iter().map(String::as_str).collect::<Vec<_>>())
}

fn filtered<'a>(spec: &Figure, results: &'a Results) -> Result<Vec<&'a Entry>, String> {
    let mut entries: Vec<&Entry> = results.entries().iter().collect();
    for (key, wanted) in &spec.filter {
        let present = Dimension::new(key, &entries).values;
        if let Some(missing) = wanted.iter().find(|wanted| !present.iter().any(|value| is_match(value, wanted))) {
            let present = labels::plain(&Value::Array(present));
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

fn sort_into_grid<'a>(
    entries: &[&'a Entry],
    splits: &[Dimension],
    x: &XAxis,
    colouring: Option<&Colouring>,
) -> Grid<'a> {
    let mut grid = Grid::new();
    for (&entry, &column) in entries.iter().zip(&x.columns) {
        let panel = splits.iter().map(|split| split.index_of(entry)).collect();
        let shade = colouring.map_or(0, |colouring| colouring.setting.index_of(entry));
        grid.entry(panel).or_default().entry((column, shade)).or_default().push(entry);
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

fn panels<'a>(grid: Grid<'a>, splits: &[Dimension], x: &XAxis, names: &Names) -> Vec<Panel<'a>> {
    let title = titles(splits, names);
    let group = |((column, shade), entries): ((usize, usize), _)| {
        Some(SeedGroup { across: x.positions[column]?, shade, entries })
    };
    let groups = |groups: BTreeMap<_, _>| groups.into_iter().filter_map(group).collect();
    grid.into_iter().map(|(indices, panel)| Panel { title: title(&indices), groups: groups(panel) }).collect()
}
