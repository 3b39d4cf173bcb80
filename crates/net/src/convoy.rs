//! Lets threads that each have one job at a time do their jobs together.
//!
//! Each run of a sweep has its own thread, stopping rule and checkpoints. At each epoch it joins the convoy of its
//! rows, and one of the threads that are waiting drives: it does all their epochs in the same launches.

use std::collections::HashMap;
use std::sync::mpsc::{Sender, TryRecvError, channel};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// A thread that has missed this many trips has gone on to other work, and is no longer waited for.
const MISSED_TRIPS: u64 = 2;

/// A driver waits for the others for at most this share of the last trip's time.
const PATIENCE: f64 = 0.25;

pub struct Convoy<Job, Done> {
    state: Mutex<State<Job, Done>>,
    changed: Condvar,
}

struct State<Job, Done> {
    waiting: Vec<(Job, Sender<Done>)>,
    has_driver: bool,
    trips: u64,
    /// The number of trips when each recent thread last joined.
    regulars: HashMap<ThreadId, u64>,
    last_trip: Duration,
}

/// Frees the driver's seat, even after a panic.
struct Seat<'a, Job, Done>(&'a Convoy<Job, Done>);

impl<Job, Done> Drop for Seat<'_, Job, Done> {
    fn drop(&mut self) {
        self.0.lock().has_driver = false;
        self.0.changed.notify_all();
    }
}

impl<Job, Done> Convoy<Job, Done> {
    pub fn new() -> Self {
        let (waiting, regulars) = (Vec::new(), HashMap::new());
        let state = State { waiting, has_driver: false, trips: 0, regulars, last_trip: Duration::ZERO };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State<Job, Done>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns when some thread's `do_all` has done `job`. It must give one result for each job, in order.
    pub fn join(&self, job: Job, do_all: impl Fn(Vec<Job>) -> Vec<Done>) -> Done {
        let ((sender, receiver), mut state) = (channel(), self.lock());
        let trips = state.trips;
        state.regulars.insert(thread::current().id(), trips);
        state.waiting.push((job, sender));
        self.changed.notify_all();
        loop {
            state = match receiver.try_recv() {
                Ok(done) => return done,
                Err(TryRecvError::Disconnected) => panic!("a run that shared this one's launches failed"),
                Err(TryRecvError::Empty) if state.has_driver => {
                    self.changed.wait(state).unwrap_or_else(PoisonError::into_inner)
                }
                Err(TryRecvError::Empty) => {
                    state.has_driver = true;
                    drop(state);
                    self.drive(&do_all);
                    self.lock()
                }
            };
        }
    }

    fn drive(&self, do_all: impl Fn(Vec<Job>) -> Vec<Done>) {
        let _seat = Seat(self);
        let (jobs, senders): (Vec<_>, Vec<_>) = self.gather().into_iter().unzip();
        let began = Instant::now();
        let results = do_all(jobs);
        self.lock().last_trip = began.elapsed();
        senders.into_iter().zip(results).for_each(|(sender, done)| drop(sender.send(done)));
    }

    fn gather(&self) -> Vec<(Job, Sender<Done>)> {
        let mut state = self.lock();
        let (trips, patience) = (state.trips, state.last_trip.mul_f64(PATIENCE));
        state.regulars.retain(|_, joined| trips - *joined <= MISSED_TRIPS);
        let some_are_missing = |state: &mut State<Job, Done>| state.waiting.len() < state.regulars.len();
        let waited = self.changed.wait_timeout_while(state, patience, some_are_missing);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        state.trips += 1;
        std::mem::take(&mut state.waiting)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Holds the first trip until three more threads wait. Returns what each of the four got, unless it panicked.
    fn second_trip(work: fn(u32, usize) -> (u32, usize)) -> Vec<Option<(u32, usize)>> {
        let convoy = &Convoy::new();
        let wait_for = |is_ready: &dyn Fn(&State<u32, _>) -> bool| {
            while !is_ready(&convoy.lock()) {
                thread::yield_now();
            }
        };
        let do_all = &|jobs: Vec<u32>| {
            wait_for(&|state| jobs[0] != 0 || state.waiting.len() == 3);
            jobs.iter().map(|job| work(*job, jobs.len())).collect()
        };
        thread::scope(|scope| {
            let start = |job| {
                wait_for(&|state| job == 0 || state.trips == 1);
                scope.spawn(move || convoy.join(job, do_all))
            };
            [0, 1, 2, 3].map(start).map(|thread| thread.join().ok()).into()
        })
    }

    #[test]
    fn jobs_that_wait_go_together_and_each_gets_its_own_result() {
        assert_eq!(second_trip(|job, size| (10 * job, size)), [(0, 1), (10, 3), (20, 3), (30, 3)].map(Some));
    }

    #[test]
    fn a_failed_trip_fails_its_own_jobs_and_strands_nobody() {
        let first_fails = second_trip(|job, size| if job == 0 { panic!("lost") } else { (job, size) });
        assert_eq!(first_fails, [None, Some((1, 3)), Some((2, 3)), Some((3, 3))]);
        let second_fails = second_trip(|job, size| if job == 2 { panic!("lost") } else { (job, size) });
        assert_eq!(second_fails, [Some((0, 1)), None, None, None]);
    }
}
