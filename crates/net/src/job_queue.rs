//! Lets threads that each have one job at a time do their jobs together.
//!
//! Each run of a sweep has its own thread, stopping rule and checkpoints. At each epoch it joins the queue of its
//! rows, and one of the waiting threads becomes the worker for a round: it does all their epochs in the same launches.

use std::collections::HashMap;
use std::sync::mpsc::{Sender, TryRecvError, channel};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use nonvac_kernels::DeviceFault;

/// A thread that has missed this many rounds has gone on to other work, and is no longer waited for.
const MISSED_ROUNDS: u64 = 2;

/// A worker waits for the others for at most this share of the last round's time.
const PATIENCE: f64 = 0.25;

pub struct JobQueue<Job, Done> {
    state: Mutex<State<Job, Done>>,
    changed: Condvar,
}

struct State<Job, Done> {
    waiting: Vec<(Job, Sender<Done>)>,
    has_worker: bool,
    rounds: u64,
    /// The number of rounds when each recent thread last joined.
    recent_threads: HashMap<ThreadId, u64>,
    last_round: Duration,
}

/// Lets another thread become the worker, even after a panic.
struct WorkerGuard<'a, Job, Done>(&'a JobQueue<Job, Done>);

impl<Job, Done> Drop for WorkerGuard<'_, Job, Done> {
    fn drop(&mut self) {
        self.0.lock().has_worker = false;
        self.0.changed.notify_all();
    }
}

impl<Job, Done> JobQueue<Job, Done> {
    pub fn new() -> Self {
        let state = State {
            waiting: Vec::new(),
            has_worker: false,
            rounds: 0,
            recent_threads: HashMap::new(),
            last_round: Duration::ZERO,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State<Job, Done>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns when some thread's `do_all` has done `job`. It must give one result for each job, in order.
    pub fn join(&self, job: Job, do_all: impl Fn(Vec<Job>) -> Vec<Done>) -> Done {
        let (sender, receiver) = channel();
        let mut state = self.lock();
        let rounds = state.rounds;
        state.recent_threads.insert(thread::current().id(), rounds);
        state.waiting.push((job, sender));
        self.changed.notify_all();
        loop {
            state = match receiver.try_recv() {
                Ok(done) => return done,
                Err(TryRecvError::Disconnected) => {
                    drop(state);
                    DeviceFault::Failed("in launches that this run shared with another".to_owned()).raise()
                }
                Err(TryRecvError::Empty) if state.has_worker => {
                    self.changed.wait(state).unwrap_or_else(PoisonError::into_inner)
                }
                Err(TryRecvError::Empty) => {
                    state.has_worker = true;
                    drop(state);
                    self.work(&do_all);
                    self.lock()
                }
            };
        }
    }

    fn work(&self, do_all: impl Fn(Vec<Job>) -> Vec<Done>) {
        let _guard = WorkerGuard(self);
        let (jobs, senders): (Vec<_>, Vec<_>) = self.gather().into_iter().unzip();
        let began = Instant::now();
        let results = do_all(jobs);
        self.lock().last_round = began.elapsed();
        senders.into_iter().zip(results).for_each(|(sender, done)| drop(sender.send(done)));
    }

    fn gather(&self) -> Vec<(Job, Sender<Done>)> {
        let mut state = self.lock();
        let (rounds, patience) = (state.rounds, state.last_round.mul_f64(PATIENCE));
        state.recent_threads.retain(|_, joined| rounds - *joined <= MISSED_ROUNDS);
        let some_are_missing = |state: &mut State<Job, Done>| state.waiting.len() < state.recent_threads.len();
        let waited = self.changed.wait_timeout_while(state, patience, some_are_missing);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        state.rounds += 1;
        std::mem::take(&mut state.waiting)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Holds the first round until three more threads wait. Returns what each of the four got, unless it panicked.
    fn second_round(work: fn(u32, usize) -> (u32, usize)) -> Vec<Option<(u32, usize)>> {
        let queue = &JobQueue::new();
        let wait_for = |is_ready: &dyn Fn(&State<u32, _>) -> bool| {
            while !is_ready(&queue.lock()) {
                thread::yield_now();
            }
        };
        let do_all = &|jobs: Vec<u32>| {
            wait_for(&|state| jobs[0] != 0 || state.waiting.len() == 3);
            jobs.iter().map(|job| work(*job, jobs.len())).collect()
        };
        thread::scope(|scope| {
            let start = |job| {
                wait_for(&|state| job == 0 || state.rounds == 1);
                scope.spawn(move || queue.join(job, do_all))
            };
            [0, 1, 2, 3].map(start).map(|thread| thread.join().ok()).into()
        })
    }

    #[test]
    fn jobs_that_wait_go_together_and_each_gets_its_own_result() {
        assert_eq!(second_round(|job, size| (10 * job, size)), [(0, 1), (10, 3), (20, 3), (30, 3)].map(Some));
    }

    #[test]
    fn a_failed_round_fails_its_own_jobs_and_strands_nobody() {
        let first_fails = second_round(|job, size| if job == 0 { panic!("lost") } else { (job, size) });
        assert_eq!(first_fails, [None, Some((1, 3)), Some((2, 3)), Some((3, 3))]);
        let second_fails = second_round(|job, size| if job == 2 { panic!("lost") } else { (job, size) });
        assert_eq!(second_fails, [Some((0, 1)), None, None, None]);
    }
}
