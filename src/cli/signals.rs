//! SIGINT and SIGTERM: runs save a checkpoint and stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::failure::{Failure, INTERRUPTED, Outcome};

/// Programs such as `timeout` send one signal twice in a row. That is not a person insisting.
const ECHO: Duration = Duration::from_secs(1);

pub(super) struct Signals {
    exits_at_once: Arc<AtomicBool>,
    interrupted: Arc<AtomicBool>,
    stop: Arc<AtomicBool>,
}

impl Signals {
    /// At first there is nothing to save, so a signal exits at once.
    pub fn catch() -> Outcome<Self> {
        let signals = Self { exits_at_once: Arc::new(true.into()), interrupted: Arc::default(), stop: Arc::default() };
        let register = |signal| {
            flag::register_conditional_shutdown(signal, INTERRUPTED.into(), signals.exits_at_once.clone())?;
            flag::register(signal, signals.interrupted.clone())?;
            flag::register(signal, signals.stop.clone())
        };
        register(SIGINT)
            .and_then(|_| register(SIGTERM))
            .map_err(|error| Failure::Failed(format!("cannot catch signals: {error}")))?;
        Ok(signals)
    }

    /// From now on a signal only raises [`Signals::stop`]. A later second one exits at once.
    pub fn save_before_exit(&self) {
        self.exits_at_once.store(false, Ordering::SeqCst);
        let (interrupted, exits_at_once) = (self.interrupted.clone(), self.exits_at_once.clone());
        thread::spawn(move || {
            while !interrupted.load(Ordering::SeqCst) {
                thread::sleep(ECHO / 4);
            }
            thread::sleep(ECHO);
            exits_at_once.store(true, Ordering::SeqCst);
        });
    }

    /// The flag that runs watch. Others may raise it too.
    pub fn stop(&self) -> &AtomicBool {
        &self.stop
    }
}
