//! Following a long call, and cancelling it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use nonvac_experiment::{Record, Run};
pub use nonvac_pipeline::Progress;
use nonvac_resources::Estimate;
use nonvac_verify::Check;

use crate::error::Error;

/// Who hears of a call's progress, and what stops it.
#[derive(Clone, Copy)]
#[must_use]
pub struct Monitor<'a> {
    listener: &'a (dyn Fn(Event) + Sync),
    stop: Option<&'a AtomicBool>,
}

/// Something that a call has to tell.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A remark, such as what was read or how far a download has come.
    Note(&'a str),
    /// A doubt about the data, or a file that cannot be used. Each run that has it repeats it.
    Warning(&'a str),
    /// These runs of a sweep were finished before.
    Skipped(&'a [&'a Record]),
    /// A sweep is about to start its runs.
    #[non_exhaustive]
    Scheduled {
        /// Their number.
        runs: usize,
        /// About how long they take on one core, in seconds.
        work: f64,
    },
    /// A run has moved on.
    Step(&'a Step<'a>),
    /// A run of a sweep has ended.
    #[non_exhaustive]
    Ended {
        /// The run.
        run: &'a Run,
        /// The settings that set it apart from the sweep's other runs.
        label: &'a str,
        /// Its part of the work that was scheduled.
        work: f64,
        /// Its record, or why it has none.
        outcome: Result<&'a Record, &'a Error>,
    },
    /// The verifier has made a check.
    Checked(&'a Check),
}

/// Where a run stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The run's id. It is empty until that is known.
    pub id: &'a str,
    /// What has just happened.
    pub progress: Progress,
    /// One word for the part of the run that this belongs to.
    pub phase: &'static str,
    /// The same in a line of text.
    pub text: String,
    /// A guess at the share of the run that is done, from 0 to 1.
    pub share: f64,
}

impl Default for Monitor<'_> {
    fn default() -> Self {
        Self { listener: &|_| {}, stop: None }
    }
}

impl<'a> Monitor<'a> {
    /// Hears nothing, and never stops.
    pub fn new() -> Self {
        Self::default()
    }

    /// Tells `listener` of each event, from any thread.
    pub fn on_event(self, listener: &'a (dyn Fn(Event) + Sync)) -> Self {
        Self { listener, ..self }
    }

    /// Ends the call with [`Error::Interrupted`] soon after `stop` is set. A sweep first saves its checkpoints, and
    /// with `fail_fast`, or whose GPU fails, it sets the flag itself.
    pub fn stopped_by(self, stop: &'a AtomicBool) -> Self {
        Self { stop: Some(stop), ..self }
    }

    pub(crate) fn tell(&self, event: Event) {
        (self.listener)(event);
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.is_some_and(|stop| stop.load(Ordering::SeqCst))
    }

    /// The caller's flag, if there is one.
    pub(crate) fn stop(&self) -> Option<&'a AtomicBool> {
        self.stop
    }

    /// Turns the engine's reports about `run` into events.
    pub(crate) fn follow(self, run: Option<&'a Run>) -> impl Fn(Progress) + Sync + use<'a> {
        let estimate = Mutex::new(run.map(Estimate::new));
        move |progress| {
            if let Progress::Warning(warning) = &progress {
                return self.tell(Event::Warning(warning));
            }
            let Some((phase, text)) = describe(&progress, run) else { return };
            let mut estimate = estimate.lock().unwrap_or_else(PoisonError::into_inner);
            let share = match (&progress, estimate.as_mut()) {
                (&Progress::Tuning { round, rounds }, _) => f64::from(round) / f64::from(rounds.max(round).max(1)),
                (_, Some(estimate)) => share_done(estimate, &progress),
                (_, None) => 0.0,
            };
            let id = run.map_or("", |run| &run.id);
            self.tell(Event::Step(&Step { id, progress, phase, text, share }));
        }
    }
}

fn describe(progress: &Progress, run: Option<&Run>) -> Option<(&'static str, String)> {
    Some(match *progress {
        Progress::Training { epoch, loss } => {
            let goal = run.map(|run| match &run.config.train {
                train if train.has_fixed_epochs() => format!(" (to epoch {})", train.max_epochs),
                train => format!(" (to {})", train.stop_loss),
            });
            ("train", format!("training: epoch {epoch}, loss {loss:.3}{}", goal.unwrap_or_default()))
        }
        Progress::Replaying { epoch, expected } => {
            ("replay", format!("replaying the prefix: epoch {epoch} of about {}", expected.max(epoch)))
        }
        Progress::Coupling { net, epoch, epochs } => {
            (net.name(), format!("training the {}: epoch {epoch} of {epochs}", net.title()))
        }
        Progress::Tuning { round, rounds } => ("pilot", format!("choosing settings: round {round} of {rounds}")),
        Progress::Certifying(kind) => ("certify", format!("certifying: {kind}")),
        _ => return None,
    })
}

fn share_done(estimate: &mut Estimate, progress: &Progress) -> f64 {
    match *progress {
        Progress::Training { epoch, loss } => estimate.trained(epoch, loss),
        Progress::Replaying { epoch, expected } => estimate.replayed(epoch, expected),
        Progress::Coupling { net, epoch, epochs } => estimate.repeated(net, epoch, epochs),
        Progress::Certifying(_) => estimate.began_certificate(),
        _ => {}
    }
    estimate.share_done()
}
