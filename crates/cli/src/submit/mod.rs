//! `nonvac submit`

mod script;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::UNIX_EPOCH;

use nonvac_experiment::wording::count;
use nonvac_experiment::{Run, Store, write_atomically};

use self::script::{Resources, Submission};
use crate::backend::Backend;
use crate::failure::{Failure, Outcome};
use crate::run::How;
use crate::selection::Datasets;
use crate::terminal::{note, print, print_lines};
use crate::{cost, figures, shard};

/// Slurm's default limit on array indices is 1000.
const MOST_TASKS: usize = 1000;
/// Shorter tasks would spend their time in the queue.
const SECONDS_PER_TASK: f64 = 600.0;

// clap names a group after each struct, and the names must differ.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    #[command(flatten)]
    target: figures::Args,
    /// Write and print the scripts, but submit nothing
    #[arg(long, visible_alias = "dry-run")]
    print: bool,
    /// Array tasks to pack the runs into [default: about ten minutes' work each, and 1000 at most]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    tasks: Option<u32>,
    #[command(flatten, next_help_heading = "Slurm")]
    resources: Resources,
    #[command(flatten, next_help_heading = "In each task")]
    how: How,
}

impl Args {
    pub fn execute(self) -> Outcome {
        Backend::choose(self.how.backend)?;
        let mut datasets = Datasets::announcing();
        let selected = self.target.selection.read_with(&mut datasets)?;
        let (runs, experiment) = (selected.plan.runs(), &selected.experiment);

        let by_cost = (runs.iter().map(cost::seconds).sum::<f64>() / SECONDS_PER_TASK).ceil() as usize;
        let shards = self.tasks.map_or(by_cost.min(MOST_TASKS), |tasks| tasks as usize).clamp(1, runs.len());
        let assigned = selected.results.entries().iter().zip(shard::assign(runs, shards));
        let (to_do, tasks): (Vec<&Run>, BTreeSet<usize>) =
            assigned.filter(|(entry, _)| self.how.is_to_do(entry)).map(|(entry, task)| (&entry.run, task)).unzip();
        if to_do.is_empty() {
            return print_lines(["No run is left to do, so nothing was submitted.".to_owned()]);
        }
        // Compute nodes often have no network, and bad data should not wait in a queue to be found.
        datasets.for_runs(&to_do)?;

        let store = Store::create(selected.store.dir()).map_err(Failure::bad_input)?;
        let name = experiment.name();
        let stamp = format!("{}-{}", UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(), std::process::id());
        let folder = store.dir().join("slurm").join(format!("{name}-{stamp}"));
        let plan = folder.join(format!("{name}.toml"));
        let program =
            std::env::current_exe().map_err(|error| Failure::Failed(format!("cannot find nonvac: {error}")))?;
        let submission = Submission {
            name: &name,
            program: absolute(&program)?,
            folder: absolute(&folder)?,
            plan: absolute(&plan)?,
            out: absolute(store.dir())?,
            to: absolute(&self.target.to)?,
            shards,
            tasks: &tasks,
            has_figures: !experiment.figures().is_empty(),
            run_arguments: self.how.to_arguments(),
            resources: &self.resources,
        };
        // Slurm copies only the script. With this copy, later edits to the file cannot move runs between tasks.
        write_atomically(&plan, experiment.to_toml()?.as_bytes())?;
        let (array, last) = (folder.join("array.sh"), folder.join("final.sh"));
        let (array_script, final_script) = (submission.array_script(), submission.final_script());
        write_atomically(&array, array_script.as_bytes())?;
        write_atomically(&last, final_script.as_bytes())?;
        if self.print {
            note(&format!("Nothing was submitted. The scripts and their copy of the plan are in {}", folder.display()));
            return print(&format!("{array_script}\n{final_script}"));
        }

        let array_id = sbatch(&[], &array)?;
        let work = format!("{} in {}", count(to_do.len(), "run"), count(tasks.len(), "task"));
        print_lines([format!("Job {array_id}: {work}. Logs go to {}", folder.display())])?;
        let final_id = sbatch(&[format!("--dependency=afterany:{array_id}")], &last)?;
        print_lines([format!(
            "Job {final_id} follows it, and writes tables and figures to {}",
            self.target.to.display()
        )])
    }
}

/// A path that a script can hold, and that means the same from any folder.
fn absolute(path: &Path) -> Outcome<String> {
    let text = std::path::absolute(path).ok().and_then(|path| path.to_str().map(str::to_owned));
    text.filter(|text| !text.contains(|character: char| character.is_control() || character == '\\')).ok_or_else(|| {
        Failure::BadInput(format!("Slurm cannot take the path {path:?}; use one without \\ or control characters"))
    })
}

/// Submits a script, and returns the job's id.
fn sbatch(options: &[String], script: &Path) -> Outcome<u64> {
    let output = Command::new("sbatch").arg("--parsable").args(options).arg(absolute(script)?).output();
    let output = output.map_err(|error| {
        Failure::Failed(format!(
            "cannot start sbatch ({error}). Submit from a login node, or see the scripts with --print"
        ))
    })?;
    String::from_utf8_lossy(&output.stderr).lines().for_each(note);
    let reply = String::from_utf8_lossy(&output.stdout);
    job_id(&reply).filter(|_| output.status.success()).ok_or_else(|| {
        Failure::Failed(format!("sbatch did not accept {} ({}) {}", script.display(), output.status, reply.trim()))
    })
}

/// The reply is `id` or `id;cluster`, and some sites print a banner before it.
fn job_id(reply: &str) -> Option<u64> {
    reply.lines().rev().find_map(|line| line.split(';').next()?.trim().parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_job_id_is_found_beside_a_cluster_or_a_banner() {
        assert_eq!(["12\n", "12;north\n", "Quota: 80%\n12\n", "\n"].map(job_id), [Some(12), Some(12), Some(12), None]);
    }
}
