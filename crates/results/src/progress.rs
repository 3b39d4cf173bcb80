//! How much of each experiment has been run.

use std::collections::HashMap;

use nonvac_experiment::Entry;

use crate::markdown::table;
use crate::repository::Repository;

/// A row for each experiment that has runs left.
pub fn unfinished(repository: &Repository) -> String {
    let row = |name: String, entries: Vec<&Entry>| {
        let mut settings: HashMap<String, bool> = HashMap::new();
        for entry in &entries {
            let mut config = entry.run.config.clone();
            config.train.seed = 0;
            *settings.entry(format!("{config:?}")).or_default() |= entry.record().is_some();
        }
        let finished = entries.iter().filter_map(|entry| entry.record()).count();
        let not_run = settings.values().filter(|&&was_run| !was_run).count();
        (finished < entries.len())
            .then(|| vec![name, format!("{finished} of {}", entries.len()), format!("{not_run} of {}", settings.len())])
    };
    let files = repository.experiments.iter();
    let files = files.map(|(name, (_, results))| row(format!("`{name}.toml`"), results.entries().iter().collect()));
    let all = row("**all, shared runs once**".to_owned(), repository.distinct_runs());
    table(&["experiment", "runs finished", "settings not run"], files.chain([all]).flatten())
}
