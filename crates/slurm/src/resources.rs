//! What the two jobs ask Slurm for.

/// Values are written as `sbatch` takes them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Resources {
    /// The tasks' partition.
    pub partition: Option<String>,
    /// Each task's time limit.
    pub time: Option<String>,
    /// Each task's memory.
    pub mem: Option<String>,
    /// Each task's cores, if more than one.
    pub cpus: Option<u32>,
    /// Each task's GPUs.
    pub gpus: Option<String>,
    /// The most tasks that run at once.
    pub throttle: Option<u32>,
    /// Further long options for both jobs.
    pub sbatch: Vec<String>,
    /// The final job's partition. By default it is the tasks', unless they ask for GPUs.
    pub final_partition: Option<String>,
    /// The final job's time limit, if not the tasks'.
    pub final_time: Option<String>,
    /// The final job's memory, if not the tasks'.
    pub final_mem: Option<String>,
    /// Further long options for the final job alone.
    pub final_sbatch: Vec<String>,
}

impl Resources {
    pub(crate) fn of_each_task(&self) -> Vec<String> {
        let cpus = self.cpus.unwrap_or(1).to_string();
        let asked = [
            ("cpus-per-task", Some(&cpus)),
            ("gpus", self.gpus.as_ref()),
            ("partition", self.partition.as_ref()),
            ("time", self.time.as_ref()),
            ("mem", self.mem.as_ref()),
        ];
        options(asked).chain(self.sbatch.clone()).collect()
    }

    pub(crate) fn of_the_final_job(&self) -> Vec<String> {
        // Many sites reject a job on a GPU partition that asks for no GPU.
        let shared_partition = self.partition.as_ref().filter(|_| self.gpus.is_none());
        let asked = [
            ("partition", self.final_partition.as_ref().or(shared_partition)),
            ("time", self.final_time.as_ref().or(self.time.as_ref())),
            ("mem", self.final_mem.as_ref().or(self.mem.as_ref())),
        ];
        // Of two options with one name, the later wins.
        self.sbatch.iter().cloned().chain(options(asked)).chain(self.final_sbatch.clone()).collect()
    }

    /// A value that would add a line to a script, or that is no option.
    pub(crate) fn unusable(&self) -> Option<&str> {
        let Self { partition, time, mem, gpus, final_partition, final_time, final_mem, .. } = self;
        let values = [partition, time, mem, gpus, final_partition, final_time, final_mem].into_iter().flatten();
        let mut further = self.sbatch.iter().chain(&self.final_sbatch);
        let is_no_line = |text: &&String| text.is_empty() || text.contains(char::is_control);
        let no_line = values.chain(further.clone()).find(is_no_line);
        no_line.or_else(|| further.find(|text| !is_long_option(text))).map(String::as_str)
    }
}

fn options<const COUNT: usize>(asked: [(&str, Option<&String>); COUNT]) -> impl Iterator<Item = String> {
    asked.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)))
}

fn is_long_option(text: &str) -> bool {
    let name = text.split('=').next().and_then(|name| name.strip_prefix("--")).unwrap_or_default();
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
}
