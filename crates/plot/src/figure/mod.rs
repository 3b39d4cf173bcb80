//! From a `[[figure]]` table and the results to a picture: `select` sorts the runs into groups, `x_axis` and `y_axes`
//! give them their places, `notes` says what a reader must know about them, and `layout` and `panel` draw everything.

mod chart;
mod colouring;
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

use nonvac_experiment::{Entry, Experiment, Figure, Quantity, Results, SEED};
use nonvac_report::dimension::Dimension;

pub(crate) use self::chart::Chart;
use crate::error::PlotError;

/// The declared figures, or the default one.
pub(crate) fn charts<'a>(experiment: &Experiment, results: &'a Results) -> Result<Vec<Chart<'a>>, PlotError> {
    let default = [default_spec(experiment, results)];
    charts_of(experiment, if experiment.figures().is_empty() { &default } else { experiment.figures() }, results)
}

pub(crate) fn charts_of<'a>(
    experiment: &Experiment,
    specs: &[Figure],
    results: &'a Results,
) -> Result<Vec<Chart<'a>>, PlotError> {
    let refuse =
        |spec: &Figure, problem| PlotError::Figure { place: experiment.place(), name: spec.name.clone(), problem };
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
    let lone_x = if entries[0].run.config.uses("model.width") { "model.width" } else { "model.depth" };
    Figure::new(experiment.name(), x.map_or(lone_x.to_owned(), |axis| axis.key), series)
}
