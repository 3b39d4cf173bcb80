//! `nonvac run --dry-run`

use nonvac_experiment::wording::{count, duration};
use serde_json::json;

use super::failure::Outcome;
use super::terminal::{note, print_json, print_lines};
use crate::sweep::{Entry, Schedule, State, Sweep};

pub(super) fn list(sweep: &Sweep, schedule: &Schedule, as_json: bool) -> Outcome {
    let (entries, costs) = (sweep.results.entries(), sweep.costs());
    let to_do = schedule.to_do.iter().map(|&run| (run, Some(costs[run].seconds)));
    let mut listed: Vec<_> = to_do.chain(schedule.settled.iter().map(|&run| (run, None))).collect();
    listed.sort_by_key(|&(run, _)| run);
    let mut listed = listed.into_iter().map(|(run, seconds)| {
        let Entry { run, state, .. } = &entries[run];
        (run, if seconds.is_some() { &State::ToDo } else { state }.name(), seconds)
    });

    let finished = schedule.settled.iter().filter_map(|&run| entries[run].record()).count();
    let mut total = format!("{}: {finished} finished, {} to do", count(listed.len(), "run"), schedule.to_do.len());
    if !schedule.to_do.is_empty() {
        total += &format!(", roughly {} on one core", duration(schedule.core_seconds));
        if schedule.jobs > 1 {
            total += &format!(" or {} with {} jobs", duration(schedule.seconds), schedule.jobs);
        }
    }
    if as_json {
        note(&total);
        return listed.try_for_each(|(run, state, seconds)| {
            print_json(&json!({ "id": run.id, "state": state, "estimated_seconds": seconds, "config": run.config }))
        });
    }
    let lines = listed.map(|(run, state, seconds)| {
        let time = seconds.map(duration).unwrap_or_default();
        format!("{state:8} {} {time:>9}  {}", run.id, sweep.results.label(run)).trim_end().to_owned()
    });
    print_lines(lines.chain([total]))
}
