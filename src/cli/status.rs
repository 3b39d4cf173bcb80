//! `nonvac status`

use nonvac_experiment::{Entry, Results, State};
use nonvac_report::caveats::other_data;
use nonvac_report::wording::{count, duration};

use super::failure::{Failure, Outcome};
use super::progress::Display;
use super::selection::Selection;
use super::terminal::print_lines;

/// Enough to see what is missing from a sweep that is nearly done.
const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Hash every run's weights, name every run that is missing, and exit with status 1 if there is one
    #[arg(long)]
    check: bool,
}

impl Args {
    pub fn execute(self) -> Outcome {
        let mut sweep = self.selection.read()?;
        if self.check {
            Display::default().watch(|monitor| sweep.check_weights(&monitor));
        }
        let (results, entries) = (&sweep.results, sweep.results.entries());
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
        let exported = entries.iter().filter(|entry| entry.exported_only && entry.record().is_some()).count();
        if exported > 0 {
            lines.push(format!("Of the finished runs, the results file alone holds {exported}, without weights."));
        }
        let other_data = other_data(results);
        lines.extend(other_data.iter().cloned());
        let listed = if self.check { to_do.len() } else { to_do.len().min(MOST_LISTED) };
        lines.extend(failed.iter().chain(&damaged).chain(&to_do[..listed]).map(|entry| describe(entry, results)));
        if listed < to_do.len() {
            lines.push(format!("and {} more to do, which --check lists", to_do.len() - listed));
        }
        if !to_do.is_empty() {
            let costs = entries.iter().zip(sweep.costs()).filter(|(entry, _)| entry.state == State::ToDo);
            let seconds = costs.map(|(_, cost)| cost.seconds).sum();
            lines.push(format!("What is to do takes roughly {} on one core.", duration(seconds)));
        }
        print_lines(lines)?;
        match entries.len() - finished {
            missing if self.check && missing > 0 => Err(Failure::Failed(format!("{} missing", count(missing, "run")))),
            _ if self.check && !other_data.is_empty() => {
                Err(Failure::Failed("no run is known to be of the data that is here".to_owned()))
            }
            _ => Ok(()),
        }
    }
}

fn describe(entry: &Entry, results: &Results) -> String {
    let run = format!("{:8} {}  {}", entry.state.name(), entry.run.id, results.label(&entry.run));
    match &entry.state {
        State::Failed(reason) | State::Damaged(reason) => format!("{}: {reason}", run.trim_end()),
        _ => run.trim_end().to_owned(),
    }
}
