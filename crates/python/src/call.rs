//! Long calls. They run on a thread of their own, while Python's thread passes on their events and waits for Ctrl-C.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use nonvac::error::Error;
use nonvac::monitor::{Event, Monitor};
use nonvac::summary;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadBuilder, ThreadPoolBuilder};

use crate::values::exception;

const POLL: Duration = Duration::from_millis(100);

/// What has happened since the listener was last told.
#[derive(Default)]
struct News {
    messages: Vec<(&'static str, String)>,
    latest_step: Option<String>,
    /// For a sweep, its number of runs and those that have ended.
    runs: (usize, usize),
    /// The share done of each run that is under way.
    shares: HashMap<String, f64>,
}

impl News {
    fn hear(&mut self, event: Event) {
        match event {
            Event::Note(text) => self.messages.push(("note", text.to_owned())),
            Event::Warning(text) => self.messages.push(("warning", text.to_owned())),
            Event::Scheduled { runs, .. } => self.runs = (runs, 0),
            Event::Step(step) => {
                // What came before the run had an id is over.
                self.shares.remove("");
                self.shares.insert(step.id.to_owned(), step.share);
                self.latest_step = Some(step.text.clone());
            }
            Event::Ended { run, outcome, .. } => {
                self.shares.remove(&run.id);
                self.runs.1 += 1;
                self.latest_step = Some(outcome.map_or_else(ToString::to_string, summary::in_brief));
            }
            _ => {}
        }
    }

    /// The arguments of each call to the listener.
    fn take(&mut self) -> Vec<(&'static str, String, f64)> {
        let (runs, ended) = self.runs;
        let share = ((ended as f64 + self.shares.values().sum::<f64>()) / runs.max(1) as f64).min(1.0);
        let counted = |text| ("step", if runs > 1 { format!("{ended} of {runs} runs, {text}") } else { text });
        let events = self.messages.drain(..).chain(self.latest_step.take().map(counted));
        events.map(|(event, text)| (event, text, share)).collect()
    }
}

fn locked(news: &Mutex<News>) -> MutexGuard<'_, News> {
    news.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A forked child inherits rayon's global pool without its threads, and would wait for them for ever. These threads
/// end with the call.
fn on_own_pool<T: Send>(work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    let outcome = ThreadPoolBuilder::new().build_scoped(ThreadBuilder::run, |pool| pool.install(work));
    outcome.map_err(|error| exception(Error::Threads(error.to_string())))?
}

/// Does `work` without the GIL. An exception from a signal handler or from `listener` sets its flag, and is raised
/// once it has stopped.
pub fn stoppable<T: Send>(
    py: Python,
    listener: Option<&Bound<PyAny>>,
    work: impl FnOnce(&Monitor, &AtomicBool) -> PyResult<T> + Send,
) -> PyResult<T> {
    let (news, stop, is_done) = (Mutex::new(News::default()), AtomicBool::new(false), AtomicBool::new(false));
    let tell = || {
        py.check_signals()?;
        let events = locked(&news).take();
        listener.map_or(Ok(()), |listener| events.into_iter().try_for_each(|event| listener.call1(event).map(drop)))
    };
    let waiting = thread::current();
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, || {
            let hear = |event: Event| locked(&news).hear(event);
            let outcome = on_own_pool(|| work(&Monitor::new().on_event(&hear).stopped_by(&stop), &stop));
            is_done.store(true, Ordering::SeqCst);
            waiting.unpark();
            outcome
        })?;
        let mut told = Ok(());
        // After a panic the thread is finished, but never done.
        while told.is_ok() && !is_done.load(Ordering::SeqCst) && !worker.is_finished() {
            py.detach(|| thread::park_timeout(POLL));
            told = tell();
        }
        stop.store(told.is_err(), Ordering::SeqCst);
        let outcome = py.detach(|| worker.join());
        told.and_then(|()| tell())?;
        outcome.unwrap_or_else(|_| Err(PyRuntimeError::new_err("internal error, which is a bug in nonvac")))
    })
}

/// For work that has no events and no way to stop: it ends first, and a Ctrl-C is raised then.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    stoppable(py, None, |_, _| work())
}
