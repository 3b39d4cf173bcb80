//! Progress on standard error: bars with the time left on a terminal, and plain lines elsewhere.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use nonvac_experiment::Run;
use nonvac_pipeline::Progress;

use super::estimate::Estimate;
use crate::cost;
use crate::terminal::{duration, note};

const BAR_STEPS: f64 = 1000.0;
/// Between plain lines about one run.
const LONE_INTERVAL: Duration = Duration::from_secs(5);
const SWEEP_INTERVAL: Duration = Duration::from_secs(30);

pub(super) struct Display {
    bars: MultiProgress,
    /// Counts estimated milliseconds, so that its time left allows for runs of unequal cost.
    overall: ProgressBar,
    lone: bool,
    warnings: Mutex<HashSet<String>>,
}

impl Display {
    pub fn new(runs: &[&Run], lone: bool) -> Self {
        let bars = MultiProgress::new();
        let mut overall = ProgressBar::hidden();
        if runs.len() > 1 {
            let work = runs.iter().map(|run| milliseconds(run)).fold(0, u64::saturating_add);
            overall = bars.add(bar(work, "{prefix:16} {bar:24} {percent}%{msg}"));
            overall.set_prefix(format!("{} runs", runs.len()));
        }
        Self { bars, overall, lone, warnings: Mutex::default() }
    }

    pub fn watch<'a>(&'a self, run: &'a Run) -> Watcher<'a> {
        let bar = self.bars.add(bar(BAR_STEPS as u64, "{prefix:16} {bar:24} {wide_msg}"));
        bar.set_prefix(run.id.clone());
        let seen =
            Seen { estimate: Estimate::new(run), first: None, last_line: Instant::now(), phases: HashSet::new() };
        Watcher { display: self, run, bar, seen: Mutex::new(seen) }
    }

    /// Takes the bars down while `print` writes.
    pub fn pause(&self, print: impl FnOnce()) {
        self.bars.suspend(print);
    }

    fn warn_once(&self, warning: String) {
        let line = format!("warning: {warning}");
        if self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning) {
            self.pause(|| note(&line));
        }
    }
}

fn bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are constant");
    ProgressBar::with_draw_target(Some(length), indicatif::ProgressDrawTarget::hidden())
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}

fn milliseconds(run: &Run) -> u64 {
    (cost::seconds(run) * 1e3) as u64
}

/// Shows one run, until it is dropped.
pub(super) struct Watcher<'a> {
    display: &'a Display,
    run: &'a Run,
    bar: ProgressBar,
    seen: Mutex<Seen<'a>>,
}

struct Seen<'a> {
    estimate: Estimate<'a>,
    /// The time and the work done at the first event. A resumed run does not start from nothing.
    first: Option<(Instant, f64)>,
    last_line: Instant,
    phases: HashSet<&'static str>,
}

impl Watcher<'_> {
    pub fn hear(&self, event: Progress) {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let (phase, mut message) = match event {
            Progress::Warning(warning) => return self.display.warn_once(warning),
            Progress::Training { epoch, loss } => {
                seen.estimate.trained(epoch, loss);
                ("train", format!("training: epoch {epoch}, loss {loss:.3} (to {})", self.run.config.train.stop_loss))
            }
            Progress::Replaying { epoch, expected } => {
                seen.estimate.replayed(epoch, expected);
                ("replay", format!("replaying the prefix: epoch {epoch} of about {}", expected.max(epoch)))
            }
            Progress::Certifying(kind) => {
                seen.estimate.began_certificate();
                (kind.name(), format!("certifying: {kind}"))
            }
            _ => return,
        };
        let (done, left) = seen.estimate.done_and_left();
        let (since, done_then) = *seen.first.get_or_insert((Instant::now(), done));
        if done > done_then {
            message += &format!(", about {} left", duration(since.elapsed().as_secs_f64() * left / (done - done_then)));
        }

        let lone = self.display.lone;
        if !self.display.bars.is_hidden() {
            self.bar.set_position((BAR_STEPS * done / (done + left)) as u64);
            self.bar.set_message(message);
        } else if (seen.phases.insert(phase) && lone)
            || seen.last_line.elapsed() >= if lone { LONE_INTERVAL } else { SWEEP_INTERVAL }
        {
            seen.last_line = Instant::now();
            note(&if lone { message } else { format!("{} {message}", self.run.id) });
        }
    }
}

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        self.display.bars.remove(&self.bar);
        let overall = &self.display.overall;
        overall.inc(milliseconds(self.run));
        // indicatif's own estimate follows the last few seconds, which says little when runs take minutes.
        let (done, all) = (overall.position() as f64, overall.length().unwrap_or(0) as f64);
        overall
            .set_message(format!(", about {} left", duration(overall.elapsed().as_secs_f64() * (all - done) / done)));
    }
}
