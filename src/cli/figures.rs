//! `nonvac plot` and `nonvac report`

use std::path::PathBuf;

use clap::ValueHint;
use nonvac_plot::{PlotError, draw_figures, write_report};

use super::failure::{Failure, Outcome};
use super::selection::Selection;
use super::terminal::print_lines;
use crate::sweep::Sweep;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    pub selection: Selection,
    /// The folder to write figures and the like to
    #[arg(long, value_name = "DIR", default_value = "figures", value_hint = ValueHint::DirPath)]
    pub to: PathBuf,
}

impl Args {
    pub fn plot(self) -> Outcome {
        let Sweep { experiment, results, .. } = self.selection.read()?;
        print_lines(draw_figures(&experiment, &results, &self.to)?.iter().map(|path| path.display().to_string()))
    }

    pub fn report(self) -> Outcome {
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
