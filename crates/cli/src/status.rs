//! `nonvac status`

use nonvac_experiment::wording::count;
use nonvac_experiment::{Entry, Results, State};

use crate::cost;
use crate::failure::{Failure, Outcome};
use crate::selection::Selection;
use crate::terminal::{duration, print_lines};

/// Enough to see what is missing from a sweep that is nearly done.
const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Name every run that is missing, and exit with status 1 if there is one
    #[arg(long)]
    check: bool,
}

impl Args {
    pub fn execute(self) -> Outcome {
        let results = self.selection.read()?.results;
        let entries = results.entries();
        let having = |is: fn(&State) -> bool| entries.iter().filter(|entry| is(&entry.state)).collect::<Vec<_>>();
        let failed = having(|state| matches!(state, State::Failed(_)));
        let damaged = having(|state| matches!(state, State::Damaged(_)));
        let to_do = having(|state| matches!(state, State::ToDo));
        let finished = results.finished().count();

        let mut lines = vec![format!(
            "{}: {finished} finished, {} failed, {} damaged, {} to do",
            count(entries.len(), "run"),
            failed.len(),
            damaged.len(),
            to_do.len()
        )];
        let exported = entries.iter().filter(|entry| entry.exported_only).count();
        if exported > 0 {
            lines.push(format!("Of the finished runs, the results file alone holds {exported}, without weights."));
        }
        let listed = if self.check { to_do.len() } else { to_do.len().min(MOST_LISTED) };
        lines.extend(failed.iter().chain(&damaged).chain(&to_do[..listed]).map(|entry| describe(entry, &results)));
        if listed < to_do.len() {
            lines.push(format!("and {} more to do, which --check lists", to_do.len() - listed));
        }
        if !to_do.is_empty() {
            let seconds = to_do.iter().map(|entry| cost::seconds(&entry.run)).sum();
            lines.push(format!("What is to do takes roughly {} on one core.", duration(seconds)));
        }
        print_lines(lines)?;
        match entries.len() - finished {
            missing if self.check && missing > 0 => Err(Failure::Failed(format!("{} missing", count(missing, "run")))),
            _ => Ok(()),
        }
    }
}

pub(crate) fn word(state: &State) -> &'static str {
    match state {
        State::Finished(_) => "finished",
        State::Failed(_) => "failed",
        State::Damaged(_) => "damaged",
        State::ToDo => "to do",
    }
}

fn describe(entry: &Entry, results: &Results) -> String {
    let run = format!("{:8} {}  {}", word(&entry.state), entry.run.id, results.label(&entry.run));
    match &entry.state {
        State::Failed(reason) | State::Damaged(reason) => format!("{}: {reason}", run.trim_end()),
        _ => run.trim_end().to_owned(),
    }
}
