//! Arguments that several commands share.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::ValueEnum;

use super::failure::Outcome;
use crate::device::{Backend, Kernels};
use crate::run::Runner;
use crate::settings::Settings;
use crate::summary::Detail;
use crate::sweep::Options;

/// What the user knows of how the rows depend on each other.
#[derive(clap::Args)]
pub(super) struct Dependence {
    /// The column that says which rows belong together, such as a patient's id. Whole groups are then held out.
    /// For images, `name` or `folder`
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// Your word that the rows are independent draws, though they look otherwise. It is shown beside every bound
    #[arg(long)]
    independent: bool,
}

impl Dependence {
    pub fn add_to(&self, mut settings: Settings) -> Settings {
        if let Some(column) = &self.group {
            settings = settings.set("data.group", column.as_str());
        }
        if self.independent {
            settings = settings.set("data.independent", true);
        }
        settings
    }
}

/// How much a run's summary shows.
#[derive(clap::Args)]
pub(super) struct SummaryArgs {
    /// Show every certificate in the summary, and not only the headline, the paper's bound and a held-out test
    #[arg(long)]
    all_certificates: bool,
}

impl SummaryArgs {
    pub fn detail(&self) -> Detail {
        if self.all_certificates { Detail::AllCertificates } else { Detail::Brief }
    }
}

/// Where a command computes.
#[derive(clap::Args)]
pub(super) struct Hardware {
    /// Where to compute [default: the one that this build was made for]
    #[arg(long, value_enum, value_name = "NAME")]
    backend: Option<Backend>,
    /// For wgpu: an adapter's number in `nonvac devices`, or a part of its name [default: the best that is assigned]
    #[arg(long, value_name = "ADAPTER")]
    device: Option<String>,
    /// Threads for each run [default: the cores or RAYON_NUM_THREADS, shared among the runs]
    #[arg(long, value_name = "N", value_parser = parallelism)]
    threads: Option<usize>,
}

impl Hardware {
    pub fn runner(&self) -> Outcome<Runner> {
        let mut runner = Runner::new(self.backend)?.threads(self.threads);
        runner.extensions = super::extensions::get().clone();
        Ok(self.device.iter().try_fold(runner, |runner, wanted| runner.adapter(wanted))?)
    }
}

/// How a sweep's runs are carried out, here or in a Slurm task.
#[derive(clap::Args)]
pub(super) struct Execution {
    #[command(flatten)]
    hardware: Hardware,
    /// Runs side by side, if memory allows [default: one for each core, 16 on a GPU, or 1 with --threads or with
    /// plain kernels on a GPU]
    #[arg(long, short, value_name = "N", value_parser = parallelism)]
    jobs: Option<usize>,
    /// Time between checkpoints. With 0, one is saved after every epoch
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    checkpoint_seconds: Duration,
    /// Which code does the arithmetic
    #[arg(long, value_enum, default_value_t = KernelChoice::Tuned)]
    kernels: KernelChoice,
    /// Also skip runs that are only in the experiment's results file
    #[arg(long)]
    skip_exported: bool,
    /// Start with the runs that are expected to be quickest
    #[arg(long)]
    cheapest_first: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum KernelChoice {
    /// Fused kernels
    Tuned,
    /// Burn's tensor operations and autodiff only
    Plain,
}

fn parallelism(text: &str) -> Result<usize, &'static str> {
    let number = text.parse().ok().map(NonZeroUsize::get);
    number.filter(|&number| number <= 4096).ok_or("give a whole number from 1 to 4096")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("give a number, 0 or more")
}

impl Execution {
    pub fn runner(&self) -> Outcome<Runner> {
        let kernels = if self.kernels == KernelChoice::Tuned { Kernels::Tuned } else { Kernels::Plain };
        Ok(self.hardware.runner()?.kernels(kernels))
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        (options.jobs, options.checkpoint_every) = (self.jobs, self.checkpoint_seconds);
        (options.skip_exported, options.cheapest_first) = (self.skip_exported, self.cheapest_first);
        options
    }

    /// The arguments that give these choices.
    pub fn to_arguments(&self) -> Vec<String> {
        let arguments = [
            self.hardware.backend.map(|backend| format!("--backend={}", backend.name())),
            self.hardware.device.as_ref().map(|device| format!("--device={device}")),
            self.jobs.map(|jobs| format!("--jobs={jobs}")),
            self.hardware.threads.map(|threads| format!("--threads={threads}")),
            Some(format!("--checkpoint-seconds={}", self.checkpoint_seconds.as_secs_f64())),
            (self.kernels == KernelChoice::Plain).then(|| "--kernels=plain".to_owned()),
            self.skip_exported.then(|| "--skip-exported".to_owned()),
            self.cheapest_first.then(|| "--cheapest-first".to_owned()),
        ];
        arguments.into_iter().flatten().collect()
    }
}
