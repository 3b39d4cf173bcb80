//! Draws the paper's figures, and any other of bounds and errors against a setting, from stored records alone.
//!
//! An experiment file declares each [`Figure`] in a `[[figure]]` table. The paper's Figure 1 is much like this one:
//!
//! ```toml
//! [[figure]]
//! name = "width"
//! x = "model.width"
//! panels = ["data.source", "model.activation"]
//! series = ["coupled", "stochastic-error", "test-error"]
//! ```
//!
//! A *series* is a measured number, such as a bound. A *panel* is one pair of axes. A point is the mean over the seeds,
//! and nothing else is ever averaged. [`draw_figures`] writes each figure in every [`FigureFormat`], in two steps:
//!
//! 1. `figure` sorts the runs into panels and points, and lays them out as a *scene*: a list of lines, discs and text.
//! 2. `scene` writes that list as SVG, PNG or PDF. The same records always give the same bytes.
//!
//! [`write_report`] draws the same figures, and the training curves, for the HTML page that `nonvac-report` sets.

#![deny(missing_docs)]

mod axis;
mod curves;
mod error;
mod figure;
mod page;
mod scene;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use nonvac_experiment::{Experiment, Figure, Results, write_atomically};

pub use self::error::PlotError;
pub use self::page::write_report;

/// A kind of picture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FigureFormat {
    /// For the web.
    Svg,
    /// Two pixels for each of the SVG's.
    Png,
    /// For papers, with its font embedded.
    Pdf,
}

impl FigureFormat {
    /// All of them.
    pub const ALL: &[Self] = &[Self::Svg, Self::Png, Self::Pdf];

    /// The end of its file names.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Svg => "svg",
            Self::Png => "png",
            Self::Pdf => "pdf",
        }
    }
}

/// Writes `NAME.svg`, `NAME.png` and `NAME.pdf` into the folder `to` for each `[[figure]]`, and returns their paths.
///
/// An experiment without such a table gets one figure of all its bounds. If any table is wrong, nothing is written.
pub fn draw_figures(experiment: &Experiment, results: &Results, to: &Path) -> Result<Vec<PathBuf>, PlotError> {
    draw_figures_as(experiment, results, to, FigureFormat::ALL)
}

/// As [`draw_figures`], in these formats only.
pub fn draw_figures_as(
    experiment: &Experiment,
    results: &Results,
    to: &Path,
    formats: &[FigureFormat],
) -> Result<Vec<PathBuf>, PlotError> {
    write_charts(figure::charts(experiment, results)?, experiment, results, to, formats)
}

/// As [`draw_figures`], for one figure that the experiment need not declare.
pub fn draw_figure(
    experiment: &Experiment,
    figure: Figure,
    results: &Results,
    to: &Path,
) -> Result<Vec<PathBuf>, PlotError> {
    write_charts(figure::charts_of(experiment, &[figure], results)?, experiment, results, to, FigureFormat::ALL)
}

/// A warning for each of the experiment's figures that has text which these formats cannot show rightly.
pub fn text_warnings(
    experiment: &Experiment,
    results: &Results,
    formats: &[FigureFormat],
) -> Result<Vec<String>, PlotError> {
    Ok(figure::charts(experiment, results)?.iter().filter_map(|chart| warning_about(chart, formats)).collect())
}

/// As [`text_warnings`], for what [`draw_figure`] draws.
pub fn text_warning(experiment: &Experiment, figure: Figure, results: &Results) -> Result<Option<String>, PlotError> {
    let charts = figure::charts_of(experiment, &[figure], results)?;
    Ok(charts.first().and_then(|chart| warning_about(chart, FigureFormat::ALL)))
}

fn warning_about(chart: &figure::Chart, formats: &[FigureFormat]) -> Option<String> {
    let spoilt = formats.iter().filter(|&&format| format != FigureFormat::Svg);
    let files: Vec<String> = spoilt.map(|format| format!("{}.{}", chart.figure.name, format.extension())).collect();
    let faults = chart.scene().text_faults();
    if files.is_empty() || faults.is_empty() {
        return None;
    }
    Some(format!(
        "in {}, {}. Use the SVG, whose text the viewer sets, or give other words in the figure's `title`, `y_name` \
         or `names`",
        files.join(" and "),
        faults.join(", and "),
    ))
}

fn write_charts(
    charts: Vec<figure::Chart>,
    experiment: &Experiment,
    results: &Results,
    to: &Path,
    formats: &[FigureFormat],
) -> Result<Vec<PathBuf>, PlotError> {
    if results.finished().next().is_none() {
        return Err(PlotError::NothingFinished { place: experiment.place() });
    }
    let mut paths = Vec::new();
    for chart in charts {
        let scene = chart.scene();
        for format in formats {
            let bytes = match format {
                FigureFormat::Svg => scene.to_svg()?.into_bytes(),
                FigureFormat::Png => scene.to_png()?,
                FigureFormat::Pdf => scene.to_pdf()?,
            };
            let path = to.join(format!("{}.{}", chart.figure.name, format.extension()));
            write_atomically(&path, &bytes)?;
            paths.push(path);
        }
    }
    Ok(paths)
}
