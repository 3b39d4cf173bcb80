//! The two batch scripts of a submission.

use std::collections::BTreeSet;

/// What to ask Slurm for.
#[derive(clap::Args)]
pub(super) struct Resources {
    /// The partition of both jobs
    #[arg(long, value_name = "NAME", value_parser = single_line)]
    partition: Option<String>,
    /// Each task's time limit, such as 2:00:00. A task that reaches it saves, and goes on when submitted again
    #[arg(long, value_parser = single_line)]
    time: Option<String>,
    /// Each task's memory, such as 4G
    #[arg(long, visible_alias = "memory", value_name = "SIZE", value_parser = single_line)]
    mem: Option<String>,
    /// Each task's cores
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    cpus: u32,
    /// Each task's GPUs, such as 1 or a100:1. They are used by --backend wgpu
    #[arg(long, value_name = "[TYPE:]N", value_parser = single_line)]
    gpus: Option<String>,
    /// Run at most this many tasks at once
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    throttle: Option<u32>,
    /// A further option for both jobs, such as --sbatch=--account=lab. May be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true, value_parser = long_option)]
    sbatch: Vec<String>,
}

fn single_line(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || text.contains(char::is_control) { Err("give one line of text") } else { Ok(text.to_owned()) }
}

fn long_option(text: &str) -> Result<String, &'static str> {
    let name = text.split('=').next().and_then(|name| name.strip_prefix("--")).unwrap_or_default();
    let is_a_name = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
    if is_a_name { single_line(text) } else { Err("write one of sbatch's long options, as --name or --name=value") }
}

/// Paths are absolute.
pub(super) struct Submission<'a> {
    pub name: &'a str,
    pub program: String,
    /// Holds the plan, the scripts and the logs.
    pub folder: String,
    pub plan: String,
    pub out: String,
    pub to: String,
    pub shards: usize,
    /// The shards that have work left.
    pub tasks: &'a BTreeSet<usize>,
    pub has_figures: bool,
    pub run_arguments: Vec<String>,
    pub resources: &'a Resources,
}

impl Submission<'_> {
    pub fn array_script(&self) -> String {
        let Resources { cpus, gpus, throttle, .. } = self.resources;
        let throttle = throttle.map(|most| format!("%{most}")).unwrap_or_default();
        let mut options = vec![format!("--array={}{throttle}", ranges(self.tasks)), format!("--cpus-per-task={cpus}")];
        options.extend(gpus.iter().map(|gpus| format!("--gpus={gpus}")));
        format!(
            "{}\n\
             export RAYON_NUM_THREADS=\"${{SLURM_CPUS_PER_TASK:-1}}\"\n\
             # The shard count is fixed here, since Slurm's own changes when only some tasks are submitted again.\n\
             # With exec, SIGTERM at the time limit reaches nonvac, which saves a checkpoint.\n\
             exec {} --shard \"$SLURM_ARRAY_TASK_ID/{}\" {}\n",
            self.header("", "task-%a.log", options),
            self.command("run"),
            self.shards,
            self.run_arguments.join(" "),
        )
    }

    pub fn final_script(&self) -> String {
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
        steps.extend(self.has_figures.then(|| format!("{} --to {to}", self.command("plot"))));
        steps.push(format!("{} --to {to}", self.command("report")));
        steps.push(format!("{} --check", self.command("status")));
        format!(
            "{}\n\
             # Submit this with --dependency=afterany:ARRAY_JOB_ID. It uses what is finished, and fails if a run is missing.\n\
             status=0\n\
             {}\
             exit $status\n",
            self.header("-final", "final.log", Vec::new()),
            steps.iter().map(|step| format!("{step} || status=1\n")).collect::<String>(),
        )
    }

    fn header(&self, name_ending: &str, log: &str, own_options: Vec<String>) -> String {
        let Resources { partition, time, mem, sbatch, .. } = self.resources;
        let mut options = vec![
            format!("--job-name={}{name_ending}", self.name),
            format!("--chdir={}", self.folder),
            // In a log's name, % starts a pattern.
            format!("--output={}/{log}", self.folder.replace('%', "%%")),
            "--open-mode=append".to_owned(),
            "--requeue".to_owned(),
        ];
        options.extend(own_options);
        let asked = [("partition", partition), ("time", time), ("mem", mem)];
        options.extend(asked.iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?))));
        let directives: String = options.iter().chain(sbatch).map(|option| directive(option)).collect();
        format!("#!/bin/sh\n{directives}")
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

fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', "'\\''"))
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
