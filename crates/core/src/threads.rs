//! Work that is shared among threads.

use std::env;
use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Builder};

/// A pass over the rows is too short to gain from more.
const MOST_THREADS: usize = 8;

/// How many threads should share a pass over the rows.
///
/// It reads rayon's variable itself, since asking rayon would start its global pool.
pub fn usable_cores() -> usize {
    // glibc reserves 64 MB of address space for each thread, and keeps it. Under `ulimit -v` the run needs that room.
    #[cfg(target_os = "linux")]
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        return 1;
    }
    let allowed: Option<NonZero<usize>> = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let cores = allowed.or_else(|| thread::available_parallelism().ok());
    cores.map_or(1, usize::from).min(MOST_THREADS)
}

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

/// What `find_map` gives on the items in their order, but tried on several threads.
pub(crate) fn find_first<T: Sync, R: Send>(items: &[T], find: impl Fn(&T) -> Option<R> + Sync) -> Option<R> {
    let next = AtomicUsize::new(0);
    let search = |_: &()| {
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            if let Some(found) = find(items.get(position)?) {
                // Every earlier item has been taken by now, and no later one matters.
                next.fetch_max(items.len(), Ordering::Relaxed);
                return Some((position, found));
            }
        }
    };
    let found = in_parallel(&vec![(); usable_cores().min(items.len())], search).into_iter().flatten();
    found.min_by_key(|&(position, _)| position).map(|(_, found)| found)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_first_item_wins_even_if_a_later_one_is_found_sooner() {
        let slow_at_three = |&item: &u64| {
            thread::sleep(Duration::from_millis(if item == 3 { 50 } else { 0 }));
            (item >= 3).then_some(item)
        };
        assert_eq!(find_first(&[0, 1, 2, 3, 4, 5, 6], slow_at_three), Some(3));
        assert_eq!(find_first(&[0, 1, 2], slow_at_three), None);
        assert_eq!(find_first(&[], slow_at_three), None);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn no_thread_takes_from_a_limited_address_space() {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

        let before = getrlimit(Resource::As);
        // The other tests share this process, so the limit is far beyond what they need.
        setrlimit(Resource::As, Rlimit { current: before.current.or(Some(1 << 46)), ..before }).unwrap();
        let cores = usable_cores();
        setrlimit(Resource::As, before).unwrap();
        assert_eq!(cores, 1);
    }
}
