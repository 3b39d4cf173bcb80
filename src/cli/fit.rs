//! `nonvac fit`

use std::path::PathBuf;

use clap::ValueHint;

use super::arguments::{Dependence, Hardware, SummaryArgs};
use super::failure::Outcome;
use super::progress::Display;
use super::signals::Signals;
use super::single::{check_folder, deliver};
use crate::settings::Settings;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The labelled rows: a file, a folder, or the name of a known set
    #[arg(value_hint = ValueHint::AnyPath)]
    data: String,
    /// The label column of a table: its name, `first`, `last`, or a number counted from 1
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// A column to ignore. May be repeated
    #[arg(long, value_name = "COLUMN")]
    drop: Vec<String>,
    #[command(flatten)]
    dependence: Dependence,
    /// Labelled test rows, which add the `test` certificate
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    test: Option<String>,
    /// Pin a setting, such as model.width=200, so that the pilot does not choose it
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The folder of runs
    #[arg(long, value_name = "DIR", default_value = "runs", value_hint = ValueHint::DirPath)]
    out: PathBuf,
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    summary: SummaryArgs,
    /// Print the run's record as one line of JSON, with the pilot's settings as `chosen`
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self) -> Outcome {
        Signals::catch()?;
        let (runner, settings) = (self.hardware.runner()?, self.settings());
        check_folder(&self.out)?;
        let run = Display::default().watch(|monitor| runner.fit(&settings, &monitor))?;
        deliver(&run, Some(&self.out), self.json.then(|| run.to_json()), self.summary.detail())
    }

    fn settings(&self) -> Settings {
        let mut settings = self.set.iter().fold(Settings::new(), Settings::assign).data_path(&self.data);
        if let Some(label) = &self.label {
            settings = settings.set("data.label", label.as_str());
        }
        if let Some(test) = &self.test {
            settings = settings.set("data.test", test.as_str());
        }
        settings = self.dependence.add_to(settings);
        if self.drop.is_empty() { settings } else { settings.set("data.drop", self.drop.clone()) }
    }
}
