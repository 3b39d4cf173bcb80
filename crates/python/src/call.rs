//! Long calls. They run on a thread of their own, while Python's thread passes on their events and waits for Ctrl-C.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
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

/// What a call's two threads share.
struct Call {
    news: Mutex<News>,
    stop: AtomicBool,
    is_done: AtomicBool,
    python_thread: Thread,
}

impl Call {
    fn new() -> Self {
        Self { news: Mutex::default(), stop: false.into(), is_done: false.into(), python_thread: thread::current() }
    }

    fn carry_out<T: Send>(&self, work: impl FnOnce(&Monitor, &AtomicBool) -> PyResult<T> + Send) -> PyResult<T> {
        let hear = |event: Event| locked(&self.news).hear(event);
        let outcome = on_own_pool(|| work(&Monitor::new().on_event(&hear).stopped_by(&self.stop), &self.stop));
        self.is_done.store(true, Ordering::SeqCst);
        self.python_thread.unpark();
        outcome
    }

    /// Passes on the events until the work has ended. An exception from a signal handler or from `listener` sets the
    /// flag that stops it.
    fn follow(&self, py: Python, listener: Option<&Bound<PyAny>>, is_finished: impl Fn() -> bool) -> PyResult<()> {
        let tell = || {
            py.check_signals()?;
            let events = locked(&self.news).take();
            listener.map_or(Ok(()), |listener| events.into_iter().try_for_each(|event| listener.call1(event).map(drop)))
        };
        loop {
            // After a panic the thread is finished, but never done.
            let has_ended = self.is_done.load(Ordering::SeqCst) || is_finished();
            tell().inspect_err(|_| self.stop.store(true, Ordering::SeqCst))?;
            if has_ended {
                return Ok(());
            }
            py.detach(|| thread::park_timeout(POLL));
        }
    }
}

fn unless_panicked<T>(joined: thread::Result<PyResult<T>>) -> PyResult<T> {
    joined.unwrap_or_else(|_| Err(PyRuntimeError::new_err("internal error, which is a bug in nonvac")))
}

/// Does `work` without the GIL. An exception from a signal handler or from `listener` sets its flag, and is raised
/// once it has stopped.
pub fn stoppable<T: Send>(
    py: Python,
    listener: Option<&Bound<PyAny>>,
    work: impl FnOnce(&Monitor, &AtomicBool) -> PyResult<T> + Send,
) -> PyResult<T> {
    let call = Call::new();
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, || call.carry_out(work))?;
        let followed = call.follow(py, listener, || worker.is_finished());
        let joined = py.detach(|| worker.join());
        followed.and(unless_panicked(joined))
    })
}

/// The same for work that writes nothing. An exception is raised at once, and the work is left to notice its flag,
/// which a large eigendecomposition cannot do for many seconds.
pub fn abandonable<T: Send + 'static>(
    listener: &Bound<PyAny>,
    work: impl FnOnce(&Monitor, &AtomicBool) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let call = Arc::new(Call::new());
    let for_worker = call.clone();
    let worker = thread::Builder::new().spawn(move || for_worker.carry_out(work))?;
    call.follow(listener.py(), Some(listener), || worker.is_finished())?;
    unless_panicked(listener.py().detach(|| worker.join()))
}

/// For work that has no events and no way to stop: it ends first, and a Ctrl-C is raised then.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    stoppable(py, None, |_, _| work())
}
