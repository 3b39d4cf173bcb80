//! `nonvac run --dry-run`

use nonvac_report::wording::{count, duration};
use serde_json::json;

use super::failure::Outcome;
use super::terminal::{note, print_json, print_lines};
use crate::sweep::{Entry, State, Sweep, Workload};

pub(super) fn list(sweep: &Sweep, workload: &Workload, as_json: bool) -> Outcome {
    let (entries, costs) = (sweep.results.entries(), sweep.costs());
    let to_do = workload.to_do.iter().map(|&run| (run, Some(costs[run].seconds)));
    let mut listed: Vec<_> = to_do.chain(workload.settled.iter().map(|&run| (run, None))).collect();
    listed.sort_by_key(|&(run, _)| run);
    let mut listed = listed.into_iter().map(|(run, seconds)| {
        let (Entry { run, state, .. }, bytes) = (&entries[run], costs[run].bytes().round());
        (run, if seconds.is_some() { &State::ToDo } else { state }.name(), seconds, bytes)
    });

    let finished = workload.settled.iter().filter_map(|&run| entries[run].record()).count();
    let mut total = format!("{}: {finished} finished, {} to do", count(listed.len(), "run"), workload.to_do.len());
    if !workload.to_do.is_empty() {
        total += &format!(", roughly {} on one core", duration(workload.core_seconds));
        if workload.jobs > 1 {
            total += &format!(" or {} with {} jobs", duration(workload.seconds), workload.jobs);
        }
    }
    if as_json {
        note(&total);
        return listed.try_for_each(|(run, state, seconds, bytes)| {
            print_json(&json!({
                "id": run.id,
                "state": state,
                "estimated_seconds": seconds,
                "estimated_bytes": bytes,
                "config": run.config,
            }))
        });
    }
    let lines = listed.map(|(run, state, seconds, _)| {
        let time = seconds.map(duration).unwrap_or_default();
        format!("{state:8} {} {time:>9}  {}", run.id, sweep.results.label(run)).trim_end().to_owned()
    });
    print_lines(lines.chain([total]))
}
