//! The two batch scripts of a submission.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use nonvac_experiment::shell_word;

use crate::resources::Resources;

/// A batch script.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Script {
    /// Where it is.
    pub path: PathBuf,
    /// What it says.
    pub text: String,
    /// Its `#SBATCH` lines, as arguments.
    pub(crate) options: Vec<String>,
}

/// Paths are absolute.
pub(crate) struct ScriptWriter<'a> {
    pub name: &'a str,
    pub program: String,
    /// Holds the plan, the scripts and the logs.
    pub folder: String,
    pub plan: String,
    pub out: String,
    pub to: String,
    /// Environment variables, with their values.
    pub variables: Vec<(&'static str, String)>,
    pub resources: &'a Resources,
}

impl ScriptWriter<'_> {
    /// One task for each of `tasks`, which are some of `shards`.
    pub fn array(&self, tasks: &BTreeSet<usize>, shards: usize, run_arguments: &[String]) -> Script {
        let throttle = self.resources.throttle.map(|most| format!("%{most}")).unwrap_or_default();
        let mut options = self.options("", "task-%a.log");
        options.push(format!("--array={}{throttle}", ranges(tasks)));
        options.extend(self.resources.of_each_task());
        let body = format!(
            "export RAYON_NUM_THREADS=\"${{SLURM_CPUS_PER_TASK:-1}}\"\n\
             # The shard count is fixed here, since Slurm's own changes when only some tasks are submitted again.\n\
             # With exec, SIGTERM at the time limit reaches nonvac, which saves a checkpoint.\n\
             exec {} --shard \"$SLURM_ARRAY_TASK_ID/{shards}\" {}\n",
            self.command("run"),
            run_arguments.iter().map(|argument| shell_word(argument)).collect::<Vec<_>>().join(" "),
        );
        self.script("array.sh", options, &body)
    }

    pub fn last(&self, has_figures: bool) -> Script {
        let to = shell_word(&self.to);
        let table = |options: &str, ending: &str| {
            format!(
                "{} {options} > {}",
                self.command("table"),
                shell_word(&format!("{}/{}{ending}", self.to, self.name))
            )
        };
        let mut steps = vec![format!("mkdir -p {to}")];
        for (format, extension) in [("md", "md"), ("csv", "csv"), ("json", "json"), ("latex", "tex")] {
            steps.push(table(&format!("--format {format}"), &format!(".{extension}")));
        }
        steps.push(table("--best", "-best.md"));
        steps.extend(has_figures.then(|| format!("{} --to {to}", self.command("plot"))));
        steps.push(format!("{} --to {to}", self.command("report")));
        steps.push(format!("{} --check", self.command("status")));
        let body = format!(
            "# Submit this with --dependency=afterany:ARRAY_JOB_ID. It uses what is finished, and fails if a run is missing.\n\
             status=0\n\
             {}\
             exit $status\n",
            steps.iter().map(|step| format!("{step} || status=1\n")).collect::<String>(),
        );
        self.script(
            "final.sh",
            [self.options("-final", "final.log"), self.resources.of_the_final_job()].concat(),
            &body,
        )
    }

    /// Those that both jobs have.
    fn options(&self, name_ending: &str, log: &str) -> Vec<String> {
        vec![
            format!("--job-name={}{name_ending}", self.name),
            format!("--chdir={}", self.folder),
            // In a log's name, % starts a pattern.
            format!("--output={}/{log}", self.folder.replace('%', "%%")),
            "--open-mode=append".to_owned(),
            "--requeue".to_owned(),
            // Slurm could otherwise spread a task's GPUs over several nodes.
            "--nodes=1".to_owned(),
        ]
    }

    fn script(&self, file: &str, options: Vec<String>, body: &str) -> Script {
        let directives: String = options.iter().map(|option| directive(option)).collect();
        let export = |(name, value): &(&str, String)| format!("export {name}={}\n", shell_word(value));
        let exports: String = self.variables.iter().map(export).collect();
        Script {
            path: Path::new(&self.folder).join(file),
            text: format!("#!/bin/sh\n{directives}\n{exports}{body}"),
            options,
        }
    }

    fn command(&self, subcommand: &str) -> String {
        format!("{} {subcommand} {} --out {}", shell_word(&self.program), shell_word(&self.plan), shell_word(&self.out))
    }
}

/// sbatch splits these lines itself. It knows quotes and backslashes, and expands nothing.
fn directive(option: &str) -> String {
    match option.split_once('=') {
        Some((name, value)) if value.contains(|letter: char| letter.is_whitespace() || "\"'\\#".contains(letter)) => {
            format!("#SBATCH {name}=\"{}\"\n", value.replace('\\', "\\\\").replace('"', "\\\""))
        }
        _ => format!("#SBATCH {option}\n"),
    }
}

/// Such as `0-2,5`.
fn ranges(indices: &BTreeSet<usize>) -> String {
    let indices: Vec<usize> = indices.iter().copied().collect();
    let ranges = indices.chunk_by(|a, b| a + 1 == *b).map(|range| match range {
        [first, .., last] => format!("{first}-{last}"),
        _ => range[0].to_string(),
    });
    ranges.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_are_joined_into_ranges() {
        assert_eq!(ranges(&[0, 1, 2, 5, 7, 8].into()), "0-2,5,7-8");
    }
}
