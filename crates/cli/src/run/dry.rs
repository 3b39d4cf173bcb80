//! `nonvac run --dry-run`

use nonvac_experiment::wording::count;
use nonvac_experiment::{Entry, Results, State};
use serde_json::json;

use super::Args;
use crate::failure::Outcome;
use crate::terminal::{duration, note, print, print_lines};
use crate::{cost, status};

pub(super) fn list(args: &Args, entries: &[&Entry], results: &Results, jobs: usize) -> Outcome {
    let seconds = |entry: &Entry| args.is_to_do(entry).then(|| cost::seconds(&entry.run));
    let state = |entry: &Entry| status::word(if args.is_to_do(entry) { &State::ToDo } else { &entry.state });

    let to_do: Vec<f64> = entries.iter().filter_map(|entry| seconds(entry)).collect();
    let finished = entries.iter().filter(|entry| !args.is_to_do(entry) && entry.record().is_some()).count();
    let mut total = format!("{}: {finished} finished, {} to do", count(entries.len(), "run"), to_do.len());
    if !to_do.is_empty() {
        let on_one_core: f64 = to_do.iter().sum();
        total += &format!(", roughly {} on one core", duration(on_one_core));
        if jobs > 1 {
            let side_by_side = to_do.iter().copied().fold(on_one_core / jobs as f64, f64::max);
            total += &format!(" or {} with {jobs} jobs", duration(side_by_side));
        }
    }

    if args.json {
        note(&total);
        return entries.iter().try_for_each(|entry| {
            let (id, config) = (&entry.run.id, &entry.run.config);
            let line =
                json!({ "id": id, "state": state(entry), "estimated_seconds": seconds(entry), "config": config });
            print(&format!("{line}\n"))
        });
    }
    let lines = entries.iter().map(|entry| {
        let time = seconds(entry).map(duration).unwrap_or_default();
        format!("{:8} {} {time:>9}  {}", state(entry), entry.run.id, results.label(&entry.run)).trim_end().to_owned()
    });
    print_lines(lines.chain([total]))
}
