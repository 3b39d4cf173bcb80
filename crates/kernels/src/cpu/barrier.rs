//! A barrier that spins, because a training step is shorter than a trip through the scheduler.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

const SPINS_BEFORE_YIELDING: usize = 200;

pub struct Barrier {
    threads: usize,
    arrivals: AtomicUsize,
    broken: AtomicBool,
}

/// One thread's place at a [`Barrier`]. If that thread panics, the others do too and do not wait for ever.
pub struct Member<'a> {
    barrier: &'a Barrier,
    rounds: usize,
}

impl Barrier {
    pub fn new(threads: usize) -> Self {
        Self { threads, arrivals: AtomicUsize::new(0), broken: AtomicBool::new(false) }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    pub fn join(&self) -> Member<'_> {
        Member { barrier: self, rounds: 0 }
    }
}

impl Member<'_> {
    pub fn wait(&mut self) {
        let Barrier { threads, arrivals, broken } = self.barrier;
        self.rounds += 1;
        arrivals.fetch_add(1, Ordering::AcqRel);
        let mut spins = 0;
        while arrivals.load(Ordering::Acquire) < self.rounds * threads {
            spins += 1;
            if spins < SPINS_BEFORE_YIELDING {
                std::hint::spin_loop();
            } else {
                assert!(!broken.load(Ordering::Relaxed), "another training thread failed");
                std::thread::yield_now();
            }
        }
    }
}

impl Drop for Member<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.barrier.broken.store(true, Ordering::Relaxed);
        }
    }
}
