//! From a `[[figure]]` table and the results to a picture: `select` sorts the runs into groups, `x_axis` and `y_axes`
//! give them their places, `notes` says what a reader must know about them, and `layout` and `panel` draw everything.

mod layout;
mod notes;
mod panel;
mod select;
mod series;
mod style;
mod x_axis;
mod x_scale;
mod y_axes;

use std::collections::HashSet;

use nonvac_experiment::{Entry, Experiment, Figure, Quantity, Record, Results, Spread, State};

use crate::PlotError;
pub(crate) use select::{Dimension, SEED, titles};
use x_axis::XAxis;

/// Everything that one figure shows.
pub(crate) struct Chart<'a> {
    pub figure: Figure,
    pub x: XAxis,
    pub panels: Vec<Panel<'a>>,
    pub columns: usize,
    pub series: Vec<Quantity>,
    /// The runs that have no place on the x axis.
    pub left_out: usize,
    /// Other settings that differ within a panel.
    pub along_x: Vec<String>,
}

pub(crate) struct Panel<'a> {
    pub title: String,
    /// One for each x value that the experiment declares in this panel, from left to right.
    pub groups: Vec<SeedGroup<'a>>,
}

/// Runs that differ only in their seed. Along a measured number, it is one run.
pub(crate) struct SeedGroup<'a> {
    /// Its share of the x axis.
    pub across: f64,
    pub entries: Vec<&'a Entry>,
}

impl<'a> Chart<'a> {
    fn groups(&self) -> impl Iterator<Item = &SeedGroup<'a>> {
        self.panels.iter().flat_map(|panel| &panel.groups)
    }

    fn records(&self) -> impl Iterator<Item = &Record> {
        self.groups().flat_map(SeedGroup::records)
    }

    fn series_name(&self, series: Quantity) -> String {
        series::name(series, &self.figure.names)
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
    pub fn point(&self, series: Quantity) -> Option<Spread> {
        let values: Vec<f64> = self.records().map(|record| series::value(series, record)).collect::<Option<_>>()?;
        Spread::of(values)
    }
}

/// The declared figures, or the default one.
pub(crate) fn charts<'a>(experiment: &Experiment, results: &'a Results) -> Result<Vec<Chart<'a>>, PlotError> {
    let default = [default_spec(experiment, results)];
    charts_of(
        experiment,
        if experiment.figures().is_empty() { &default } else { experiment.declared_figures() },
        results,
    )
}

pub(crate) fn charts_of<'a>(
    experiment: &Experiment,
    specs: &[Figure],
    results: &'a Results,
) -> Result<Vec<Chart<'a>>, PlotError> {
    let refuse = |spec: &Figure, problem| PlotError::Figure {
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
fn default_spec(experiment: &Experiment, results: &Results) -> Figure {
    let entries: Vec<&Entry> = results.entries().iter().collect();
    let axes = results.axes().iter().map(|key| Dimension::new(key, &entries));
    let x = axes.max_by_key(|axis| (axis.key != SEED, axis.values.len(), axis.numbers().is_some()));
    let wanted = results.kinds().into_iter().map(Quantity::Bound).chain([Quantity::TestError]);
    let series = series::available(wanted, &entries).iter().map(Quantity::to_string).collect();
    Figure::new(experiment.name(), x.map_or("model.width".to_owned(), |axis| axis.key), series)
}
