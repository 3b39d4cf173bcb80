//! `nonvac fit`

use std::path::PathBuf;

use clap::ValueHint;

use super::arguments::Hardware;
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
    /// The column that says which rows belong together, such as a patient's id. Whole groups are then held out.
    /// For images, `name` or `folder`
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// Your word that the rows are independent draws, though they look otherwise. It is shown beside every bound
    #[arg(long)]
    independent: bool,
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
        deliver(&run, Some(&self.out), self.json.then(|| run.to_json()))
    }

    fn settings(&self) -> Settings {
        let mut settings = self.set.iter().fold(Settings::new(), Settings::assign).data_path(&self.data);
        for (key, value) in [("data.label", &self.label), ("data.group", &self.group), ("data.test", &self.test)] {
            settings = value.iter().fold(settings, |settings, value| settings.set(key, value.as_str()));
        }
        if self.independent {
            settings = settings.set("data.independent", true);
        }
        if self.drop.is_empty() { settings } else { settings.set("data.drop", self.drop.clone()) }
    }
}
