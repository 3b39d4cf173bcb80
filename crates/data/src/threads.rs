//! Work that is shared among threads.

use std::panic::resume_unwind;
use std::thread::{self, Builder};

/// Runs `job` on every item at once. These are plain threads, since a caller inside rayon may hold a lock.
///
/// The caller's thread does the first item, and any for which the system has no thread left.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let Some((first, others)) = items.split_first() else { return Vec::new() };
    thread::scope(|scope| {
        let threads: Vec<_> = others.iter().map(|item| Builder::new().spawn_scoped(scope, || job(item))).collect();
        let mut results = vec![job(first)];
        for (item, thread) in others.iter().zip(threads) {
            results.push(match thread {
                Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
                Err(_) => job(item),
            });
        }
        results
    })
}
