//! The pictures of an experiment's HTML page.

use std::path::{Path, PathBuf};

use nonvac_experiment::{Experiment, Record, Results, write_atomically};
use nonvac_report::html::{Curve, Picture, experiment_page};

use crate::curves;
use crate::error::PlotError;
use crate::figure::{self, Chart};
use crate::scene::Scene;

/// Writes one self-contained page, named after the experiment file, into the folder `to`, and returns its path.
pub fn write_report(experiment: &Experiment, results: &Results, to: &Path) -> Result<PathBuf, PlotError> {
    let path = to.join(format!("{}.html", experiment.name()));
    write_atomically(&path, page(experiment, results)?.as_bytes())?;
    Ok(path)
}

pub(crate) fn page(experiment: &Experiment, results: &Results) -> Result<String, PlotError> {
    let figures = match figure::charts(experiment, results) {
        // Nobody asked for the default figure, so the rest of the page need not wait for it.
        Err(PlotError::Figure { problem, .. }) if experiment.figures().is_empty() => Err(problem),
        charts => Ok(charts?.iter().map(draw_chart).collect::<Result<_, _>>()?),
    };
    experiment_page(&experiment.name(), results, figures, draw_curves)
}

fn draw_chart(chart: &Chart) -> Result<Picture, PlotError> {
    let title = chart.figure.title.as_ref().unwrap_or(&chart.figure.name);
    picture(&chart.scene(), format!("{title}. {}", chart.notes().join(" ")))
}

fn draw_curves(records: &[&Record]) -> Result<Vec<Curve>, PlotError> {
    let mut drawn = Vec::new();
    for (name, scene) in curves::of(records) {
        drawn.push((name, picture(&scene, name.to_owned())?));
    }
    Ok(drawn)
}

fn picture(scene: &Scene, description: String) -> Result<Picture, PlotError> {
    Ok(Picture { svg: scene.to_svg()?, width: scene.width, description })
}
