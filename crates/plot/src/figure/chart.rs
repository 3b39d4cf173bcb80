//! What a figure shows, before it is laid out.

use nonvac_experiment::{Entry, Figure, Quantity, Record, State};
use nonvac_report::Spread;

use super::series;
use super::x_axis::XAxis;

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
    /// A sentence for each file at hand that the runs may not be about.
    pub other_data: Vec<String>,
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
    pub fn groups(&self) -> impl Iterator<Item = &SeedGroup<'a>> {
        self.panels.iter().flat_map(|panel| &panel.groups)
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.groups().flat_map(SeedGroup::records)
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
