//! What a figure shows, before it is laid out.

use nonvac_experiment::{Entry, Figure, Quantity, Record, State};
use nonvac_report::Spread;

use super::colouring::Colouring;
use super::series;
use super::style::Style;
use super::x_axis::XAxis;

/// Everything that one figure shows.
pub(crate) struct Chart<'a> {
    pub figure: Figure,
    pub x: XAxis,
    pub colouring: Option<Colouring>,
    pub panels: Vec<Panel<'a>>,
    pub columns: usize,
    pub series: Vec<Quantity>,
    /// The runs that have no place on the x axis.
    pub left_out: usize,
    /// Other settings that differ within a panel.
    pub along_x: Vec<String>,
    /// A sentence for each file at hand that the runs may not be about.
    pub other_data: Vec<String>,
}

pub(crate) struct Panel<'a> {
    pub title: String,
    /// One for each x value that the experiment declares in this panel, from left to right, and for each colour.
    pub groups: Vec<SeedGroup<'a>>,
}

/// Runs that differ only in their seed. Along a measured number, it is one run.
pub(crate) struct SeedGroup<'a> {
    /// Its share of the x axis.
    pub across: f64,
    /// Which of the colouring's values it has, or 0 if there is no colouring.
    pub shade: usize,
    pub entries: Vec<&'a Entry>,
}

impl<'a> Chart<'a> {
    pub fn groups(&self) -> impl Iterator<Item = &SeedGroup<'a>> {
        self.panels.iter().flat_map(|panel| &panel.groups)
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.groups().flat_map(SeedGroup::records)
    }

    /// How a series looks for the groups of one shade.
    pub(super) fn style(&self, series: Quantity, shade: usize) -> Style {
        let style = Style::of(series, &self.series);
        match &self.colouring {
            Some(colouring) => style.coloured(colouring.shades[shade].1),
            None => style,
        }
    }

    pub fn series_name(&self, series: Quantity) -> String {
        series::name(series, &self.figure.names)
    }
}

impl SeedGroup<'_> {
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.entries.iter().filter_map(|entry| entry.record())
    }

    pub fn finished(&self) -> usize {
        self.records().count()
    }

    pub fn has_failures(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.state, State::Failed(_) | State::Damaged(_)))
    }

    /// The mean over the finished seeds, if every one of them has a value.
    pub fn point(&self, series: Quantity) -> Option<Spread> {
        let values: Vec<f64> = self.records().map(|record| series::value(series, record)).collect::<Option<_>>()?;
        Spread::of(values)
    }
}
