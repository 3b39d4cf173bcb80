//! Figures and reports, drawn from stored records alone. The same records always give the same bytes.

#![deny(missing_docs)]

mod axis;
mod figure;
mod report;
mod scene;
#[cfg(test)]
mod tests;
mod text;

use std::path::{Path, PathBuf};

use nonvac_experiment::{Experiment, Figure, Results, StoreError, one_line, write_atomically};

pub use self::report::{Block, Page};

/// Why a figure or a report could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlotError {
    /// Bad input: a `[[figure]]` table does not fit the experiment's runs.
    #[error("{}: figure {name:?}: {}", one_line(place), one_line(problem))]
    Figure {
        /// The experiment file.
        place: String,
        /// The figure's name.
        name: String,
        /// The cause, and what to change.
        problem: String,
    },
    /// There is nothing to draw yet.
    #[error("{}: no run has finished; use `nonvac run` first, or --out if the runs are elsewhere", one_line(place))]
    NothingFinished {
        /// The experiment file.
        place: String,
    },
    /// The drawing library refused.
    #[error("cannot draw a figure: {0}")]
    Render(String),
    /// A file could not be written.
    #[error(transparent)]
    Write(#[from] StoreError),
}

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
        return Err(PlotError::NothingFinished { place: place_of(experiment) });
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

/// Writes one self-contained page, named after the experiment file, into the folder `to`, and returns its path.
pub fn write_report(experiment: &Experiment, results: &Results, to: &Path) -> Result<PathBuf, PlotError> {
    let path = to.join(format!("{}.html", experiment.name()));
    write_atomically(&path, report::page(experiment, results)?.as_bytes())?;
    Ok(path)
}

fn place_of(experiment: &Experiment) -> String {
    experiment.path().map_or("the settings".to_owned(), |path| path.display().to_string())
}
