//! The choice between one thread and all of them, by measurement.
//!
//! Threads meet once a step. When steps are short, and the cores are far apart or busy, one thread is faster. The
//! thread count changes no result, so each run can simply try both.

use std::time::Duration;

/// Above this time for a step, the meeting costs too little to be worth a trial.
const LONG_STEP: Duration = Duration::from_micros(250);

/// The slower choice gets one epoch in this many, in case the machine's load has changed.
const TRIAL_EVERY: u32 = 24;

#[derive(Clone, Debug, Default)]
pub struct ThreadTrial {
    epochs: u32,
    /// The latest time for a step.
    together: Option<Duration>,
    alone: Option<Duration>,
}

impl ThreadTrial {
    /// The threads for the next epoch.
    pub fn threads(&self, available: usize) -> usize {
        let alone = match (self.together, self.alone) {
            (None, _) => false,
            (Some(together), None) => together < LONG_STEP,
            (Some(together), Some(alone)) => (alone < together) != self.epochs.is_multiple_of(TRIAL_EVERY),
        };
        if alone { 1 } else { available }
    }

    pub fn record(&mut self, threads: usize, step: Duration) {
        self.epochs += 1;
        *(if threads == 1 { &mut self.alone } else { &mut self.together }) = Some(step);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 100 epochs run alone, when a step takes these microseconds.
    fn epochs_alone(together: u64, alone: u64) -> usize {
        let mut trial = ThreadTrial::default();
        let runs_alone = |_: &u32| {
            let threads = trial.threads(4);
            trial.record(threads, Duration::from_micros(if threads == 1 { alone } else { together }));
            threads == 1
        };
        (0..100).filter(runs_alone).count()
    }

    #[test]
    fn the_faster_choice_gets_nearly_every_epoch() {
        assert_eq!([epochs_alone(120, 90), epochs_alone(90, 120), epochs_alone(2000, 4000)], [95, 5, 0]);
    }
}
