//! Finding an experiment's results for a reader who may lack its data, or have other data in its place.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use nonvac_core::{Facts, Origin, Source};
use nonvac_experiment::{Experiment, ExportedData, Plan, Results, State, Store, UnusedData, known_facts};

use crate::datasets::Datasets;
use crate::error::{Error, Result};
use crate::monitor::Monitor;

/// The sources whose facts come from the results file, each with the reason.
type StandIns = BTreeMap<Source, (Facts, UnusedData)>;

/// Plans the experiment, and reads its results. The results file stands in for a source that is missing, and for one
/// that has no run of its own but has had runs on other content. [`Results::unused_data`] says where it did.
pub(super) fn results_to_show(
    experiment: &Experiment,
    datasets: &mut Datasets,
    store: &Store,
    monitor: &Monitor,
) -> Result<(Plan, Results)> {
    let exported = ExportedData::of(experiment);
    let mut gather = |stand_ins: &mut StandIns| -> Result<(Plan, Results)> {
        let stand_in = |source: &Source| {
            if !stand_ins.contains_key(source) {
                let why = missing(source)?;
                stand_ins.insert(source.clone(), (exported.facts_of(source)?, why));
            }
            Some(stand_ins[source].0.clone())
        };
        let plan = datasets.plan_with(experiment, stand_in, monitor)?;
        let results = Results::gather(experiment, &plan, store).map_err(Error::Unusable)?;
        Ok((plan, results))
    };

    let mut stand_ins = StandIns::new();
    let (mut plan, mut results) = gather(&mut stand_ins)?;
    let changed = changed_since_export(&results, &exported);
    if !changed.is_empty() {
        stand_ins.extend(changed);
        (plan, results) = gather(&mut stand_ins)?;
    }
    // The plan also asks about sources that overrides have narrowed away.
    let shown: BTreeSet<Source> = plan.runs().iter().map(|run| run.config.source()).collect();
    stand_ins.retain(|source, _| shown.contains(source));
    results.unused_data = stand_ins.into_values().map(|(_, why)| why).collect();
    Ok((plan, results))
}

fn files_of(source: &Source) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if let Origin::Path(path) = &source.origin {
        files.push(path.clone());
    }
    files.extend(source.test.clone());
    files.extend(source.unlabelled.clone());
    files
}

/// Why `source` cannot be hashed, if a file of it is missing.
fn missing(source: &Source) -> Option<UnusedData> {
    let (present, absent): (Vec<PathBuf>, Vec<PathBuf>) = files_of(source).into_iter().partition(|file| file.exists());
    let first_absent = absent.into_iter().next()?;
    Some(present.into_iter().next().map_or(UnusedData::Absent(first_absent), UnusedData::Unchecked))
}

/// The sources on whose present content nothing has been run, and whose exported runs are on other content.
fn changed_since_export(results: &Results, exported: &ExportedData) -> StandIns {
    let mut hashes = BTreeMap::new();
    let mut tried = BTreeSet::new();
    for entry in results.entries() {
        hashes.insert(entry.run.config.source(), &entry.run.facts.hash);
        if entry.state != State::ToDo {
            tried.insert(&entry.run.facts.hash);
        }
    }
    let mut changed = StandIns::new();
    for (source, hash) in hashes {
        if tried.contains(hash) || known_facts(&source).is_some() {
            continue;
        }
        let earlier = exported.facts_of(&source).filter(|facts| facts.hash != *hash);
        if let (Some(facts), Some(file)) = (earlier, files_of(&source).into_iter().next()) {
            changed.insert(source, (facts, UnusedData::Differs(file)));
        }
    }
    changed
}
