//! Lets threads that each have one job at a time do their jobs together.
//!
//! Each run of a sweep has its own thread, stopping rule and checkpoints. At each epoch it joins the queue of its
//! rows, and one of the waiting threads becomes the worker for a round: it does all their epochs in the same launches.

use std::any::Any;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Sender, channel};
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
    waiting: Vec<(Job, Reply<Done>)>,
    has_worker: bool,
    rounds: u64,
    /// The number of rounds when each recent thread last joined.
    recent_threads: HashMap<ThreadId, u64>,
    last_round: Duration,
}

/// Takes a job's result to its thread, or else the payload of the panic that ended its round.
type Reply<Done> = Sender<thread::Result<Done>>;

/// A payload that tells of the same cause, so that a bug is not taken for a fault of the device.
fn copy_of(payload: &(dyn Any + Send)) -> Box<dyn Any + Send> {
    if let Some(fault) = payload.downcast_ref::<DeviceFault>() {
        Box::new(fault.clone())
    } else if let Some(message) = payload.downcast_ref::<String>() {
        Box::new(message.clone())
    } else {
        Box::new(payload.downcast_ref::<&str>().copied().unwrap_or("a panic in launches that several runs shared"))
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

    /// Returns when some thread's `do_all` has done `job`. It must give one result for each job, in order. If it
    /// panics, so does every thread that had a job in that round.
    pub fn join(&self, job: Job, do_all: impl Fn(Vec<Job>) -> Vec<Done>) -> Done {
        let (sender, receiver) = channel();
        let mut state = self.lock();
        let rounds = state.rounds;
        state.recent_threads.insert(thread::current().id(), rounds);
        state.waiting.push((job, sender));
        self.changed.notify_all();
        loop {
            if let Ok(outcome) = receiver.try_recv() {
                drop(state);
                return outcome.unwrap_or_else(|payload| resume_unwind(payload));
            }
            if state.has_worker {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            } else {
                state.has_worker = true;
                drop(state);
                self.work(&do_all);
                state = self.lock();
                state.has_worker = false;
                self.changed.notify_all();
            }
        }
    }

    fn work(&self, do_all: impl Fn(Vec<Job>) -> Vec<Done>) {
        let (jobs, replies): (Vec<_>, Vec<_>) = self.gather().into_iter().unzip();
        let began = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let results = do_all(jobs);
            assert_eq!(results.len(), replies.len(), "a result for each job");
            results
        }));
        self.lock().last_round = began.elapsed();
        match outcome {
            Ok(results) => replies.iter().zip(results).for_each(|(reply, done)| drop(reply.send(Ok(done)))),
            Err(payload) => replies.iter().for_each(|reply| drop(reply.send(Err(copy_of(payload.as_ref()))))),
        }
    }

    fn gather(&self) -> Vec<(Job, Reply<Done>)> {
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

    fn cause_of(payload: Box<dyn Any + Send>) -> String {
        match payload.downcast::<DeviceFault>() {
            Ok(fault) => format!("{fault:?}"),
            Err(other) => other.downcast_ref::<&str>().expect("it is a fault or a message").to_string(),
        }
    }

    /// Holds the first round until three more threads wait. Returns what became of each of the four.
    fn second_round(work: fn(u32, usize) -> (u32, usize)) -> Vec<Result<(u32, usize), String>> {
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
            [0, 1, 2, 3].map(start).map(|thread| thread.join().map_err(cause_of)).into()
        })
    }

    #[test]
    fn jobs_that_wait_go_together_and_each_gets_its_own_result() {
        assert_eq!(second_round(|job, size| (10 * job, size)), [(0, 1), (10, 3), (20, 3), (30, 3)].map(Ok));
    }

    #[test]
    fn a_failed_round_fails_its_own_jobs_for_its_own_cause_and_strands_nobody() {
        let failed = |cause: &str| Err(cause.to_owned());
        let first_fails = second_round(|job, size| if job == 0 { panic!("a bug") } else { (job, size) });
        assert_eq!(first_fails, [failed("a bug"), Ok((1, 3)), Ok((2, 3)), Ok((3, 3))]);
        let second_fails = second_round(|job, size| if job == 2 { panic!("a bug") } else { (job, size) });
        assert_eq!(second_fails, [Ok((0, 1)), failed("a bug"), failed("a bug"), failed("a bug")]);
        let is_full = second_round(|job, size| if job == 2 { DeviceFault::OutOfMemory.raise() } else { (job, size) });
        assert_eq!(is_full, [Ok((0, 1)), failed("OutOfMemory"), failed("OutOfMemory"), failed("OutOfMemory")]);
    }
}
