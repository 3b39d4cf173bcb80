//! `nonvac submit`

use std::io;
use std::path::PathBuf;

use nonvac_report::wording::count;

use super::arguments::Execution;
use super::failure::{Failure, Outcome};
use super::figures;
use super::progress::Display;
use super::terminal::{note, print, print_lines};
use crate::error::Error;
use crate::sweep::slurm::{Request, Resources};

// clap names a group after each struct, and the names must differ.
#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Args {
    #[command(flatten)]
    target: figures::Args,
    /// Write and print the scripts, but submit nothing
    #[arg(long, visible_alias = "dry-run")]
    print: bool,
    /// Array tasks to pack the runs into [default: about ten minutes' work each, and 1000 at most]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    tasks: Option<u32>,
    #[command(flatten, next_help_heading = "Slurm")]
    slurm: SlurmArgs,
    #[command(flatten, next_help_heading = "In each task")]
    execution: Execution,
}

#[derive(clap::Args)]
struct SlurmArgs {
    /// The tasks' partition
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// Each task's time limit, such as 2:00:00. A task that reaches it saves, and goes on when submitted again
    #[arg(long)]
    time: Option<String>,
    /// Each task's memory, such as 4G
    #[arg(long, visible_alias = "memory", value_name = "SIZE")]
    mem: Option<String>,
    /// Each task's cores [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cpus: Option<u32>,
    /// Each task's GPUs, such as 1 or a100:1. They are used by --backend wgpu
    #[arg(long, value_name = "[TYPE:]N")]
    gpus: Option<String>,
    /// Run at most this many tasks at once
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    throttle: Option<u32>,
    /// A further option for both jobs, such as --sbatch=--account=lab. May be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// The final job's partition [default: the tasks', or with --gpus the site's default]
    #[arg(long, value_name = "NAME")]
    final_partition: Option<String>,
    /// The final job's time limit [default: the tasks']
    #[arg(long, value_name = "TIME")]
    final_time: Option<String>,
    /// The final job's memory [default: the tasks']
    #[arg(long, value_name = "SIZE")]
    final_mem: Option<String>,
    /// A further option for the final job alone. May be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    final_sbatch: Vec<String>,
}

impl From<SlurmArgs> for Resources {
    fn from(args: SlurmArgs) -> Self {
        let mut asked = Self::default();
        (asked.partition, asked.time, asked.mem) = (args.partition, args.time, args.mem);
        (asked.cpus, asked.gpus, asked.throttle) = (args.cpus, args.gpus, args.throttle);
        (asked.final_partition, asked.final_time, asked.final_mem) =
            (args.final_partition, args.final_time, args.final_mem);
        (asked.sbatch, asked.final_sbatch) = (args.sbatch, args.final_sbatch);
        asked
    }
}

impl Args {
    pub fn execute(self, program: io::Result<PathBuf>) -> Outcome {
        // A backend that this build lacks should not wait in a queue to be found.
        if !self.execution.runner()?.uses_a_gpu() && self.slurm.gpus.is_some() {
            note(
                "warning: --gpus books GPUs that these runs will not use, since they compute on the CPU. Leave it out, \
                 or submit with --backend wgpu from a build with `--features wgpu`",
            );
        }
        let program = program.map_err(|error| Failure::Failed(format!("cannot find nonvac: {error}")))?;
        let mut request = Request::new(program, &self.target.to);
        (request.tasks, request.resources) = (self.tasks.map(|tasks| tasks as usize), self.slurm.into());
        request.run_arguments = self.execution.to_arguments();
        let submission = Display::default().watch(|monitor| -> Outcome<_> {
            Ok(self.target.selection.open(&monitor)?.write_scripts(&request, &self.execution.options(), &monitor)?)
        })?;
        let Some(submission) = submission else {
            return print_lines(["No run is left to do, so nothing was submitted.".to_owned()]);
        };
        let (folder, tasks) = (submission.folder.display(), &submission.tasks);
        if self.print {
            note(&format!("Nothing was submitted. The scripts and their copy of the plan are in {folder}"));
            return print(&format!("{}\n{}", submission.array.text, submission.last.text));
        }

        let array = submission.submit_array(&note).map_err(Error::from)?;
        let work = format!("{} in {}", count(tasks.runs.len(), "run"), count(tasks.with_work.len(), "task"));
        print_lines([format!("Job {array}: {work}. Logs go to {folder}")])?;
        let last = submission.submit_last(array, &note).map_err(Error::from)?;
        print_lines([format!("Job {last} follows it, and writes tables and figures to {}", self.target.to.display())])
    }
}
