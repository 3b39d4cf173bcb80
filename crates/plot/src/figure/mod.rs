//! From a `[[figure]]` table and the results to a picture: `select` sorts the runs into groups, `notes` says what a
//! reader must know about them, and `layout` and `panel` place everything.

mod layout;
mod notes;
mod panel;
mod select;
mod series;
mod style;

use std::collections::HashSet;

use nonvac_experiment::{Entry, Experiment, FigureSpec, Names, Record, Results, Series, Spread, State};

use crate::PlotError;
pub(crate) use select::{Dimension, SEED, titles};

/// Everything that one figure shows.
pub(crate) struct Chart<'a> {
    pub name: String,
    pub title: Option<String>,
    pub x: Dimension,
    /// Where each x value lies, as a share of the axis.
    pub positions: Vec<f64>,
    pub is_log: bool,
    pub panels: Vec<Panel<'a>>,
    pub columns: usize,
    pub series: Vec<Series>,
    pub one_scale: bool,
    pub y_name: Option<String>,
    pub names: Names,
    /// Other settings that cases change together with x.
    pub along_x: Vec<String>,
}

pub(crate) struct Panel<'a> {
    pub title: String,
    /// One for each x value that the experiment declares in this panel, from left to right.
    pub groups: Vec<SeedGroup<'a>>,
}

/// Runs that differ only in their seed.
pub(crate) struct SeedGroup<'a> {
    /// The index of its x value.
    pub column: usize,
    pub entries: Vec<&'a Entry>,
}

impl<'a> Chart<'a> {
    fn groups(&self) -> impl Iterator<Item = &SeedGroup<'a>> {
        self.panels.iter().flat_map(|panel| &panel.groups)
    }

    fn records(&self) -> impl Iterator<Item = &Record> {
        self.groups().flat_map(SeedGroup::records)
    }

    fn series_name(&self, series: Series) -> String {
        self.names.of(series.key()).map_or_else(|| series::name(series), str::to_owned)
    }
}

impl SeedGroup<'_> {
    fn records(&self) -> impl Iterator<Item = &Record> {
        self.entries.iter().filter_map(|entry| entry.record())
    }

    fn finished(&self) -> usize {
        self.records().count()
    }

    fn has_failures(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.state, State::Failed(_) | State::Damaged(_)))
    }

    /// The mean over the finished seeds, if every one of them has a value.
    pub fn point(&self, series: Series) -> Option<Spread> {
        let values: Vec<f64> = self.records().map(|record| series::value(series, record)).collect::<Option<_>>()?;
        Spread::of(values)
    }
}

/// The declared figures, or the default one.
pub(crate) fn charts<'a>(experiment: &Experiment, results: &'a Results) -> Result<Vec<Chart<'a>>, PlotError> {
    let default = [default_spec(experiment, results)];
    let specs = if experiment.figures().is_empty() { &default } else { experiment.figures() };
    let refuse = |spec: &FigureSpec, problem| PlotError::Figure {
        place: crate::place_of(experiment),
        name: spec.name.clone(),
        problem,
    };
    let mut names = HashSet::new();
    // Some file systems ignore case.
    if let Some(spec) = specs.iter().find(|spec| !names.insert(spec.name.to_lowercase())) {
        return Err(refuse(spec, "another figure has this name, and would be overwritten".to_owned()));
    }
    specs.iter().map(|spec| select::chart(spec, results).map_err(|problem| refuse(spec, problem))).collect()
}

/// Every bound and the test error on one scale, against the setting with the most values.
fn default_spec(experiment: &Experiment, results: &Results) -> FigureSpec {
    let entries: Vec<&Entry> = results.entries().iter().collect();
    let axes = results.axes().iter().map(|key| Dimension::new(key, &entries));
    let x = axes.max_by_key(|axis| (axis.key != SEED, axis.values.len(), axis.numbers().is_some()));
    FigureSpec {
        name: experiment.name(),
        title: None,
        x: x.map_or("model.width".to_owned(), |axis| axis.key),
        x_scale: None,
        panels: Vec::new(),
        filter: Default::default(),
        series: Some([series::bounds(&entries), series::available(&[Series::TestError], &entries)].concat()),
        y_name: None,
        names: Names::default(),
        one_scale: true,
    }
}
