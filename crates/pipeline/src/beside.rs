//! Trains the scout beside its net, where the two can share their launches.

use std::sync::mpsc::sync_channel;
use std::thread::{self, ScopedJoinHandle};
use std::time::Instant;

use nonvac_coupling::EarlyScout;
use nonvac_net::{Recipe, Trainable};

/// Runs `train`, which is to call its argument before each epoch of the net. The scout does an epoch for each call, so
/// it never gets ahead. Also returns the scout's seconds.
pub fn with_scout<T>(
    scout: &mut EarlyScout<impl Trainable>,
    recipe: &Recipe,
    train: impl FnOnce(&dyn Fn()) -> T,
) -> (T, f64) {
    let (ticks, heard) = sync_channel(0);
    let mut seconds = 0.0;
    let follow = || {
        for () in heard {
            let began = Instant::now();
            scout.advance(recipe);
            seconds += began.elapsed().as_secs_f64();
        }
    };
    let result = thread::scope(|scope| {
        // Without its thread the scout stays at its start, and is trained afterwards.
        let follower = thread::Builder::new().spawn_scoped(scope, follow);
        let result = train(&move || ticks.send(()).unwrap_or_default());
        // The scope itself would lose the cause.
        if let Ok(Err(cause)) = follower.map(ScopedJoinHandle::join) {
            std::panic::resume_unwind(cause);
        }
        result
    });
    (result, seconds)
}
