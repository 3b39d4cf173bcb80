//! `nonvac certify`

use std::path::PathBuf;

use clap::{ValueEnum, ValueHint};

use super::arguments::{Hardware, SummaryArgs};
use super::failure::{Failure, Outcome};
use super::progress::Display;
use super::selection::Overrides;
use super::single::{check_folder, deliver};
use crate::data::Orientation;
use crate::error::Error;
use crate::run::ClaimFiles;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The net: safetensors or .npz, with `u` and `v`, or with the linear layers of a state dict
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    net: PathBuf,
    /// A net trained on the first rows alone. State them with --set coupling.prefix=SHARE, and the checkpoints that
    /// you declared as candidates, not counting the initialisation, with --set coupling.max_epochs=N
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    prior: Option<PathBuf>,
    /// The initialisation, chosen without the data, for the `full` certificate
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    init: Option<PathBuf>,
    /// How the matrices are laid out, where their shapes leave that open
    #[arg(long, value_enum, value_name = "ORDER")]
    orientation: Option<MatrixOrder>,
    #[command(flatten)]
    overrides: Overrides,
    /// Store the run in this folder of runs, for `verify`, `predict` and `table`
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    summary: SummaryArgs,
    /// Print the record as one line of JSON, with the number of rows that the prior saw as `prefix_rows`
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum MatrixOrder {
    /// One row for each output, as PyTorch has them
    OutIn,
    /// One row for each input, as Keras and scikit-learn have them
    InOut,
}

impl Args {
    pub fn execute(self) -> Outcome {
        let (runner, settings) = (self.hardware.runner()?, self.overrides.settings(None));
        let mut files = ClaimFiles::new(&self.net);
        (files.prior, files.init) = (self.prior, self.init);
        files.orientation = self.orientation.map(|order| match order {
            MatrixOrder::OutIn => Orientation::OutIn,
            MatrixOrder::InOut => Orientation::InOut,
        });
        self.out.as_deref().map(check_folder).transpose()?;
        let run = Display::default().watch(|monitor| runner.certify_files(&files, &settings, &monitor));
        let run = run.map_err(|error| match error {
            Error::Run(_) if error.is_bad_input() => {
                let has_reference = files.prior.is_some() || files.init.is_some();
                let hint = if has_reference { "" } else { " (see --prior and --init)" };
                Failure::BadInput(format!("{}: {error}{hint}", self.net.display()))
            }
            other => other.into(),
        })?;
        deliver(&run, self.out.as_deref(), self.json.then(|| run.to_json()), self.summary.detail())
    }
}
