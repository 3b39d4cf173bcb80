//! Proof that launches ran. Metal reports a killed command buffer as done, and its results are then stale memory.
//!
//! When a group of threads ends, it adds 1 to the slot of its number. The host knows what each slot should then hold,
//! and reads the slots in the same submission as the result.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use cubecl::prelude::*;
use cubecl::server::CubeCountSelection;

use super::buffers::Buffer;
use crate::fault::DeviceFault;

/// A command buffer is submitted once it has this many groups, since systems kill those that run for long.
const GROUPS_IN_A_SUBMISSION: usize = 1 << 14;

/// The launches that lead to one result.
pub struct Receipts {
    slots: Buffer,
    /// What every slot starts from. It differs each time, so that earlier receipts cannot pass for these.
    start: u32,
    /// For each number of groups, the launches that had so many.
    launches: Vec<u32>,
    unsubmitted_groups: usize,
}

impl Receipts {
    /// For launches on the device of `like`, of at most `most_groups`.
    pub fn new(like: &Buffer, most_groups: usize) -> Self {
        static CALLS: AtomicU32 = AtomicU32::new(1);
        let start = CALLS.fetch_add(1, Ordering::Relaxed).wrapping_mul(0x9e37_79b9);
        let slots = like.upload(vec![start; most_groups]);
        Self { slots, start, launches: vec![0; most_groups + 1], unsubmitted_groups: 0 }
    }

    /// Has `launch` start at least so many `groups` of a kernel, which must ignore the extra ones, and [`sign`] the
    /// buffer that it is given.
    pub fn launch(&mut self, groups: usize, launch: impl FnOnce(&Client, CubeCount, BufferArg, usize)) {
        let client = self.slots.client();
        if !is_dropped_for_a_test() {
            launch(client, CubeCountSelection::new(client, groups as u32).cube_count(), self.slots.argument(), groups);
        }
        self.launches[groups] += 1;
        self.unsubmitted_groups += groups;
        if self.unsubmitted_groups >= GROUPS_IN_A_SUBMISSION {
            self.unsubmitted_groups = 0;
            client.flush().unwrap_or_else(|error| DeviceFault::reported(&error.to_string()).raise());
        }
    }

    /// Waits for `results`, and copies them to the host. It raises a [`DeviceFault`] unless every launch ran.
    pub fn read<const N: usize>(self, results: [&Buffer; N]) -> [Vec<f32>; N] {
        let handles = results.into_iter().chain([&self.slots]).map(|buffer| buffer.0.handle.clone());
        let read = self.slots.client().read(handles.collect());
        let bytes = read.unwrap_or_else(|error| DeviceFault::reported(&error.to_string()).raise());
        let mut expected = self.start;
        for (slot, launches) in u32::from_bytes(&bytes[N])[..self.slots.len()].iter().zip(&self.launches[1..]).rev() {
            expected = expected.wrapping_add(*launches);
            if *slot != expected {
                DeviceFault::SkippedWork.raise();
            }
        }
        std::array::from_fn(|index| f32::from_bytes(&bytes[index])[..results[index].len()].to_vec())
    }
}

/// `NONVAC_GPU_DROP_LAUNCH=n` leaves out this process's n-th launch, as a failing driver would.
fn is_dropped_for_a_test() -> bool {
    static DROPPED: LazyLock<Option<usize>> =
        LazyLock::new(|| std::env::var("NONVAC_GPU_DROP_LAUNCH").ok()?.parse().ok());
    static LAUNCHES: AtomicUsize = AtomicUsize::new(1);
    DROPPED.is_some_and(|dropped| LAUNCHES.fetch_add(1, Ordering::Relaxed) == dropped)
}

/// The last thing that a kernel does, on every path.
#[cube]
pub fn sign(receipts: &mut [u32], groups: usize) {
    if UNIT_POS == 0 && CUBE_POS < groups {
        receipts[CUBE_POS] += 1;
    }
}
