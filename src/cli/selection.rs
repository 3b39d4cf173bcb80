//! The arguments that name an experiment.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use nonvac_experiment::Registry;

use super::arguments::Dependence;
use super::failure::Outcome;
use super::progress::Display;
use crate::monitor::Monitor;
use crate::settings::Settings;
use crate::sweep::Sweep;

/// Changes to the settings.
#[derive(clap::Args)]
pub(super) struct Overrides {
    /// Your own data, a file or a folder, in place of data.source
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    data: Option<String>,
    #[command(flatten)]
    dependence: Dependence,
    /// Override a setting, such as model.width=200 or 'train.seed=[0, 1, 2]'
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Overrides {
    pub fn settings(&self, file: Option<&Path>) -> Settings {
        let settings = self.set.iter().fold(file.map(Settings::from_file).unwrap_or_default(), Settings::assign);
        self.data.iter().fold(self.dependence.add_to(settings), Settings::data_path)
    }
}

/// An experiment, and the folder of its runs.
#[derive(clap::Args)]
pub(super) struct Selection {
    /// The experiment file. Without one, every setting has its default
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    /// The folder of runs
    #[arg(long, value_name = "DIR", default_value = "runs", value_hint = ValueHint::DirPath)]
    out: PathBuf,
}

fn registry() -> crate::error::Result<Registry> {
    Ok(super::extensions::get().registry()?)
}

impl Selection {
    /// For commands that only show results. It warns of records that cannot be used.
    pub fn read(&self) -> Outcome<Sweep> {
        let known = registry()?;
        Ok(Display::default().watch(|monitor| Sweep::show_knowing(known, &self.settings(), &self.out, &monitor))?)
    }

    pub fn open(&self, monitor: &Monitor) -> Outcome<Sweep> {
        Ok(Sweep::open_knowing(&registry()?, &self.settings(), &self.out, monitor)?)
    }

    /// The folder of one run, if that was given in place of an experiment file.
    pub fn run_dir(&self) -> Option<&Path> {
        self.file.as_deref().filter(|path| path.is_dir())
    }

    fn settings(&self) -> Settings {
        self.overrides.settings(self.file.as_deref())
    }
}
