//! The squared distance between two nets. Burn's own sum uses atomics where it can, so its last bits would vary.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::buffers::{Buffer, GROUP, GROUP_THREADS, thread_number};
use super::receipts::{Receipts, sign};

/// The most partial sums for one tensor.
const MOST_THREADS: usize = 8192;

pub fn squared_distance(ours: &[Tensor<2>], theirs: &[Tensor<2>]) -> f64 {
    let pairs: Vec<_> = ours.iter().map(Buffer::of).zip(theirs.iter().map(Buffer::of)).collect();
    let threads_for = |buffer: &Buffer| buffer.len().min(MOST_THREADS).next_multiple_of(GROUP_THREADS);
    let (sums, mut start) = (pairs[0].0.empty([1, pairs.iter().map(|pair| threads_for(&pair.0)).sum()]), 0);
    let mut receipts = Receipts::new(&sums, MOST_THREADS / GROUP_THREADS);
    for (a, b) in &pairs {
        let (count, threads) = (a.len(), threads_for(a));
        let [a, b, sums] = [a, b, &sums].map(Buffer::argument);
        receipts.launch(threads / GROUP_THREADS, |client, grid, slots, groups| {
            distance_kernel::launch(client, grid, GROUP, slots, groups, a, b, sums, count, threads, start);
        });
        start += threads;
    }
    receipts.read(&sums).into_iter().map(f64::from).sum()
}

#[cube(launch)]
fn distance_kernel(
    receipts: &mut [u32],
    groups: usize,
    a: &[f32],
    b: &[f32],
    sums: &mut [f32],
    count: usize,
    threads: usize,
    start: usize,
) {
    let mut sum = 0.0_f32;
    for index in range_stepped(thread_number(), count, threads) {
        let difference = a[index] - b[index];
        sum += difference * difference;
    }
    sums[start + thread_number()] = sum;
    sign(receipts, groups);
}
