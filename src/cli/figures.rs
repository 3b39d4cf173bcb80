//! `nonvac plot` and `nonvac report`

use std::path::PathBuf;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nonvac_experiment::write_atomically;
use nonvac_plot::{FigureFormat, PlotError, draw_figures_as, text_warnings, write_report};
use nonvac_report::Best;
use nonvac_report::html::Page;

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

#[derive(clap::Args)]
pub(super) struct ReportArgs {
    #[command(flatten)]
    place: Args,
    /// Write the one-sheet page of the run with the lowest bound, and pay for that choice
    #[arg(long)]
    best: bool,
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

impl ReportArgs {
    pub fn report(self) -> Outcome {
        let Args { selection, to } = self.place;
        let write = |name: &str, page: Page| {
            let path = to.join(format!("{name}.html"));
            write_atomically(&path, page.document().as_bytes()).map_err(PlotError::Write)?;
            print_lines([path.display().to_string()])
        };
        if let Some(run_dir) = selection.run_dir() {
            if self.best {
                return Err(Failure::bad_input("--best needs an experiment file, and not the folder of one run"));
            }
            let run = FinishedRun::open(run_dir)?;
            return write(&run.record().id, summary::page::of_run(run.record(), Some(run_dir)));
        }
        let Sweep { experiment, results, store, .. } = selection.read()?;
        if self.best {
            let best = Best::of(&results).map_err(|cause| Failure::bad_input(format!("--best: {cause}")))?;
            let run_dir = store.run_dir(&best.record.id);
            return write(&format!("{}-best", experiment.name()), summary::page::of_best(best, &run_dir));
        }
        print_lines([write_report(&experiment, &results, &to)?.display().to_string()])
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
