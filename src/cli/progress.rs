//! Progress on standard error: bars with the time left on a terminal, and plain lines elsewhere.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use nonvac_report::wording::duration;

use super::terminal::note;
use crate::monitor::{Event, Monitor, Step};

const BAR_STEPS: f64 = 1000.0;
/// Between plain lines about one run.
const LONE_INTERVAL: Duration = Duration::from_secs(5);
const SWEEP_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Display {
    bars: MultiProgress,
    /// Whether other runs may speak in between, so that each line needs its run's id.
    is_sweep: bool,
    shown: Mutex<Shown>,
}

#[derive(Default)]
struct Shown {
    /// Counts estimated milliseconds, so that its time left allows for runs of unequal cost.
    overall: Option<ProgressBar>,
    runs: HashMap<String, ShownRun>,
    warnings: HashSet<String>,
}

struct ShownRun {
    bar: ProgressBar,
    /// The time and the share done at the first step. A resumed run does not start from nothing.
    first: (Instant, f64),
    last_line: Instant,
    phases: HashSet<&'static str>,
}

impl Display {
    pub fn of_runs(count: usize) -> Self {
        Self { is_sweep: count > 1, ..Self::default() }
    }

    /// Shows the events of `work`, and takes the bars down afterwards.
    pub fn watch<T>(self, work: impl FnOnce(Monitor) -> T) -> T {
        work(Monitor::new().on_event(&|event| self.show(event)))
    }

    pub fn show(&self, event: Event) {
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Note(text) => self.pause(|| note(text)),
            Event::Warning(text) if shown.warnings.insert(text.to_owned()) => {
                self.pause(|| note(&format!("warning: {text}")));
            }
            Event::Scheduled { runs, work } if runs > 1 => {
                let overall = self.bar(milliseconds(work), "{prefix:16} {bar:24} {percent}%{msg}");
                shown.overall = Some(overall.with_prefix(format!("{runs} runs")));
            }
            Event::Step(step) => self.show_step(&mut shown, step),
            Event::Ended { run, work, .. } => {
                self.take_down(&mut shown, &run.id);
                shown.overall.iter().for_each(|overall| advance(overall, work));
            }
            _ => {}
        }
    }

    /// Takes the bars down while `print` writes.
    pub fn pause(&self, print: impl FnOnce()) {
        self.bars.suspend(print);
    }

    fn show_step(&self, shown: &mut Shown, &Step { id, phase, ref text, share, .. }: &Step) {
        if !id.is_empty() {
            // What came before the run had an id is over.
            self.take_down(shown, "");
        }
        let run = shown.runs.entry(id.to_owned()).or_insert_with(|| ShownRun {
            bar: self.bar(BAR_STEPS as u64, "{prefix:16} {bar:24} {wide_msg}").with_prefix(id.to_owned()),
            first: (Instant::now(), share),
            last_line: Instant::now(),
            phases: HashSet::new(),
        });
        let (mut message, (since, share_then)) = (text.clone(), run.first);
        if share > share_then {
            let left = since.elapsed().as_secs_f64() * (1.0 - share) / (share - share_then);
            message += &format!(", about {} left", duration(left));
        }

        let interval = if self.is_sweep { SWEEP_INTERVAL } else { LONE_INTERVAL };
        if !self.bars.is_hidden() {
            run.bar.set_position((BAR_STEPS * share) as u64);
            run.bar.set_message(message);
        } else if (run.phases.insert(phase) && !self.is_sweep) || run.last_line.elapsed() >= interval {
            run.last_line = Instant::now();
            note(&if self.is_sweep { format!("{id} {message}") } else { message });
        }
    }

    fn take_down(&self, shown: &mut Shown, id: &str) {
        if let Some(run) = shown.runs.remove(id) {
            run.bar.finish_and_clear();
            self.bars.remove(&run.bar);
        }
    }

    fn bar(&self, length: u64, template: &str) -> ProgressBar {
        let style = ProgressStyle::with_template(template).expect("the templates are constant");
        let bar = ProgressBar::with_draw_target(Some(length), indicatif::ProgressDrawTarget::hidden());
        self.bars.add(bar.with_style(style).with_finish(ProgressFinish::AndClear))
    }
}

/// indicatif's own estimate follows the last few seconds, which says little when runs take minutes.
fn advance(overall: &ProgressBar, work: f64) {
    overall.inc(milliseconds(work));
    let (done, all) = (overall.position() as f64, overall.length().unwrap_or(0) as f64);
    overall.set_message(format!(", about {} left", duration(overall.elapsed().as_secs_f64() * (all - done) / done)));
}

fn milliseconds(seconds: f64) -> u64 {
    (seconds * 1e3) as u64
}
