//! `nonvac plot` and `nonvac report`

use std::path::PathBuf;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nonvac_experiment::write_atomically;
use nonvac_plot::{FigureFormat, PlotError, draw_figures_as, text_warnings, write_report};

use super::failure::{Failure, Outcome};
use super::selection::Selection;
use super::terminal::{note, print_lines};
use crate::run::FinishedRun;
use crate::summary;
use crate::sweep::Sweep;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    pub selection: Selection,
    /// The folder to write figures and the like to
    #[arg(long, value_name = "DIR", default_value = "figures", value_hint = ValueHint::DirPath)]
    pub to: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct PlotArgs {
    #[command(flatten)]
    place: Args,
    /// The kinds of file to write
    #[arg(long, value_delimiter = ',', default_value = "svg,png,pdf", value_parser = format_parser())]
    format: Vec<FigureFormat>,
}

fn format_parser() -> impl TypedValueParser<Value = FigureFormat> {
    let formats = || FigureFormat::ALL.iter().copied();
    PossibleValuesParser::new(formats().map(FigureFormat::extension))
        .try_map(move |name| formats().find(|format| format.extension() == name).ok_or("there is no such format"))
}

impl PlotArgs {
    pub fn plot(self) -> Outcome {
        let Sweep { experiment, results, .. } = self.place.selection.read()?;
        let paths = draw_figures_as(&experiment, &results, &self.place.to, &self.format)?;
        for warning in text_warnings(&experiment, &results, &self.format)? {
            note(&format!("warning: {warning}"));
        }
        print_lines(paths.iter().map(|path| path.display().to_string()))
    }
}

impl Args {
    pub fn report(self) -> Outcome {
        if let Some(run_dir) = self.selection.run_dir() {
            let run = FinishedRun::open(run_dir)?;
            let path = self.to.join(format!("{}.html", run.record().id));
            let page = summary::page::of_run(&run, Some(run_dir)).document();
            write_atomically(&path, page.as_bytes()).map_err(PlotError::Write)?;
            return print_lines([path.display().to_string()]);
        }
        let Sweep { experiment, results, .. } = self.selection.read()?;
        print_lines([write_report(&experiment, &results, &self.to)?.display().to_string()])
    }
}

impl From<PlotError> for Failure {
    fn from(error: PlotError) -> Self {
        match error {
            PlotError::Figure { .. } => Self::bad_input(error),
            _ => Self::Failed(error.to_string()),
        }
    }
}
