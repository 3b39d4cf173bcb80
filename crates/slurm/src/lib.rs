//! Submits a sweep to a Slurm cluster, as a job array and a final job that writes the tables and figures.
//!
//! The plan is split into *shards* of about equal cost, and each array task does one by calling `nonvac run --shard`.
//! [`Tasks`] says which shards have work left. A [`Request`] says which [`Resources`] to ask for. A [`Submission`]
//! holds the two [`Script`]s, once they are written, and hands them to `sbatch`.

#![deny(missing_docs)]

mod resources;
mod script;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;

use nonvac_experiment::{Experiment, ExperimentError, Results, Store, StoreError, write_atomically};
use nonvac_resources::{Options, RunCost, assign_shards};

pub use self::resources::Resources;
pub use self::script::Script;
use self::script::ScriptWriter;

/// Slurm's default limit on array indices is 1000.
const MOST_TASKS: usize = 1000;
/// Shorter tasks would spend their time in the queue.
const SECONDS_PER_TASK: f64 = 600.0;
/// Variables that name a path, which would move with the job's folder.
const PATH_VARIABLES: [&str; 3] = ["NONVAC_CACHE", "SSL_CERT_FILE", "SSL_CERT_DIR"];

/// Why a sweep could not be submitted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SlurmError {
    /// A script cannot hold this path.
    #[error("Slurm cannot take the path {0:?}; use one without \\ or control characters")]
    Path(PathBuf),
    /// This is not one line, or not a long option of `sbatch`.
    #[error("cannot pass {0:?} to sbatch: give one line of text, and write an option as --name or --name=value")]
    Option(String),
    /// The plan could not be copied.
    #[error(transparent)]
    Plan(#[from] ExperimentError),
    /// A script could not be written.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// `sbatch` did not start.
    #[error("cannot start sbatch ({0}). Submit from a login node, or see the scripts with --print")]
    NoSbatch(std::io::Error),
    /// It refused a script.
    #[error("sbatch did not accept {}: {reply}", script.display())]
    Rejected {
        /// The script.
        script: PathBuf,
        /// Its exit status and output.
        reply: String,
    },
}

/// What to submit, besides the runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The `nonvac` command, as the nodes see it.
    pub program: PathBuf,
    /// The folder that the final job writes to.
    pub to: PathBuf,
    /// The array tasks to pack the runs into. By default each has about ten minutes' work.
    pub tasks: Option<usize>,
    /// What to ask Slurm for.
    pub resources: Resources,
    /// Further arguments of each task's `nonvac run`.
    pub run_arguments: Vec<String>,
}

impl Request {
    /// A request for Slurm's default resources.
    pub fn new(program: impl Into<PathBuf>, to: impl Into<PathBuf>) -> Self {
        let (program, to) = (program.into(), to.into());
        Self { program, to, tasks: None, resources: Resources::default(), run_arguments: Vec::new() }
    }
}

/// The runs that are left, packed into array tasks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tasks {
    /// The parts of the whole plan.
    pub shards: usize,
    /// Those with work left.
    pub with_work: BTreeSet<usize>,
    /// The positions in the plan of the runs that are left.
    pub runs: Vec<usize>,
}

impl Tasks {
    /// `costs` has one for each of the results' entries.
    pub fn new(results: &Results, costs: &[RunCost], options: &Options, wanted: Option<usize>) -> Self {
        let entries = results.entries();
        let by_cost = (costs.iter().map(|cost| cost.seconds).sum::<f64>() / SECONDS_PER_TASK).ceil() as usize;
        let shards = wanted.unwrap_or(by_cost.min(MOST_TASKS)).clamp(1, entries.len());
        let assigned = assign_shards(entries.iter().map(|entry| entry.run.id.as_str()), costs, shards);
        let runs: Vec<usize> = (0..entries.len()).filter(|&run| options.is_to_do(&entries[run])).collect();
        Self { shards, with_work: runs.iter().map(|&run| assigned[run]).collect(), runs }
    }
}

/// Two scripts that are written and ready to submit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Submission {
    /// Holds the plan, the scripts and the logs.
    pub folder: PathBuf,
    /// The work.
    pub tasks: Tasks,
    /// The job array.
    pub array: Script,
    /// The job that follows it.
    pub last: Script,
}

impl Submission {
    /// Writes the scripts and a copy of the plan into a new folder of `store`. `compared` is the plan's.
    pub fn write(
        experiment: &Experiment,
        compared: u64,
        store: &Store,
        tasks: Tasks,
        request: &Request,
    ) -> Result<Self, SlurmError> {
        let name = experiment.name();
        let stamp = format!("{}-{}", UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(), std::process::id());
        let folder = store.dir().join("slurm").join(format!("{name}-{stamp}"));
        let plan = folder.join(format!("{name}.toml"));
        if let Some(text) = request.resources.unusable() {
            return Err(SlurmError::Option(text.to_owned()));
        }
        let given = |name| Some((name, std::env::var_os(name).filter(|value| !value.is_empty())?));
        let variables = PATH_VARIABLES.into_iter().filter_map(given);
        let variables = variables.map(|(name, path)| Ok((name, absolute(Path::new(&path))?)));
        let writer = ScriptWriter {
            name: &name,
            program: absolute(&request.program)?,
            folder: absolute(&folder)?,
            plan: absolute(&plan)?,
            out: absolute(store.dir())?,
            to: absolute(&request.to)?,
            variables: variables.collect::<Result<_, SlurmError>>()?,
            resources: &request.resources,
        };
        let array = writer.array(&tasks.with_work, tasks.shards, &request.run_arguments);
        let last = writer.last(!experiment.figures().is_empty());
        // Slurm copies only the script. With this copy, later edits to the file cannot move runs between tasks.
        write_atomically(&plan, experiment.to_toml(compared)?.as_bytes())?;
        [&array, &last].into_iter().try_for_each(|script| write_atomically(&script.path, script.text.as_bytes()))?;
        Ok(Self { folder, tasks, array, last })
    }

    /// Submits the job array, and returns its id. `note` hears what `sbatch` says.
    pub fn submit_array(&self, note: &dyn Fn(&str)) -> Result<u64, SlurmError> {
        sbatch(&self.array, None, note)
    }

    /// Submits the final job, to start when the array has ended.
    pub fn submit_last(&self, array: u64, note: &dyn Fn(&str)) -> Result<u64, SlurmError> {
        sbatch(&self.last, Some(format!("--dependency=afterany:{array}")), note)
    }
}

/// A path that a script can hold, and that means the same from any folder.
fn absolute(path: &Path) -> Result<String, SlurmError> {
    let text = std::path::absolute(path).ok().and_then(|path| path.to_str().map(str::to_owned));
    text.filter(|text| !text.contains(|character: char| character.is_control() || character == '\\'))
        .ok_or_else(|| SlurmError::Path(path.to_owned()))
}

fn sbatch(script: &Script, dependency: Option<String>, note: &dyn Fn(&str)) -> Result<u64, SlurmError> {
    let mut command = Command::new("sbatch");
    // SBATCH_* variables beat a script's own lines, and only the command line beats them.
    command.arg("--parsable").args(&script.options).args(dependency).arg(&script.path);
    // No option undoes these two, which would repeat the final job and wait for the array.
    command.env_remove("SBATCH_ARRAY_INX").env_remove("SBATCH_WAIT");
    let output = command.output().map_err(SlurmError::NoSbatch)?;
    String::from_utf8_lossy(&output.stderr).lines().for_each(note);
    let reply = String::from_utf8_lossy(&output.stdout);
    job_id(&reply).filter(|_| output.status.success()).ok_or_else(|| SlurmError::Rejected {
        script: script.path.clone(),
        reply: format!("{} {}", output.status, reply.trim()),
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
