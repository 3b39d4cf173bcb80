//! `nonvac verify`

use std::path::PathBuf;
use std::sync::OnceLock;

use clap::ValueHint;

use super::failure::{Failure, Outcome};
use super::progress::Display;
use super::terminal::print_lines;
use crate::error::Error;
use crate::monitor::{Event, Monitor};
use crate::verify::{Check, Options, Verdict, verify};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of one run, which holds its record.json
    #[arg(value_hint = ValueHint::DirPath)]
    run_dir: PathBuf,
    /// Also retrain the prior, the scout and the twin, which shows that they never saw the rows that certify them
    #[arg(long)]
    replay: bool,
    /// Where the run's data is now, if it has moved
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    data: Option<PathBuf>,
    /// Likewise for data.test
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    test: Option<PathBuf>,
    /// Likewise for data.unlabelled
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    unlabelled: Option<PathBuf>,
    /// The label's column in the data, for a run that was made on rows in memory
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// A column of the data that such a run was not given. Repeat it for each
    #[arg(long, value_name = "COLUMN")]
    drop: Vec<String>,
    /// The column of the data that holds the groups which such a run was given
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// Repeat the noise of an earlier check. Without it, the noise is new each time
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Args {
    pub fn execute(self) -> Outcome {
        let Self { run_dir, replay, data, test, unlabelled, label, drop: dropped, group, seed } = self;
        let options =
            Options { replay, seed, data, test, unlabelled, label, drop: dropped, group, ..Options::default() };
        let (display, unprinted) = (Display::default(), OnceLock::new());
        let listener = |event: Event| match event {
            Event::Checked(check) => drop(print_lines([line(check)]).map_err(|failure| unprinted.set(failure))),
            other => display.show(other),
        };
        let verification =
            verify(run_dir, &options, &Monitor::new().on_event(&listener)).map_err(|error| match error {
                // The status of a failure would say that a check failed, where none could be made.
                Error::Bug(_) | Error::DeviceFault(_) => Failure::bad_input(error),
                other => other.into(),
            })?;
        unprinted.into_inner().map_or(Ok(()), Err)?;
        print_lines(verification.summary())?;
        match verification.terms(Verdict::Failed)[..] {
            _ if verification.passed() => Ok(()),
            [] => Err(Failure::BadInput(verification.conclusion())),
            _ => Err(Failure::Failed(verification.conclusion())),
        }
    }
}

fn line(check: &Check) -> String {
    let verdict = match check.verdict {
        Verdict::Passed => "ok",
        Verdict::Failed => "FAIL",
        Verdict::Undecided => "?",
    };
    format!("{verdict:4}  {:29}  {}", check.term, check.detail)
}
