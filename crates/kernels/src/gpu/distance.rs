//! The squared distance between two nets. Burn's own sum uses atomics where it can, so its last bits would vary.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::buffers::{Buffer, GROUP, GROUP_THREADS, thread_number};
use super::receipts::{Receipts, sign};

/// The most partial sums for one tensor.
const MOST_THREADS: usize = 8192;
pub const MOST_GROUPS: usize = MOST_THREADS / GROUP_THREADS;

pub fn squared_distance(ours: &[Tensor<2>], theirs: &[Tensor<2>]) -> f64 {
    let sums = Buffer::of(&ours[0]).empty([1, partial_sums(ours)]);
    let mut receipts = Receipts::new(&sums, MOST_GROUPS);
    launch(ours, theirs, &sums, 0, &mut receipts);
    let [sums] = receipts.read([&sums]);
    total(&sums)
}

/// The number of partial sums that [`launch`] writes for these tensors.
pub fn partial_sums(tensors: &[Tensor<2>]) -> usize {
    tensors.iter().map(threads_for).sum()
}

/// The distance, from its partial sums.
pub fn total(sums: &[f32]) -> f64 {
    sums.iter().copied().map(f64::from).sum()
}

fn threads_for(tensor: &Tensor<2>) -> usize {
    tensor.shape().num_elements().min(MOST_THREADS).next_multiple_of(GROUP_THREADS)
}

/// Writes the partial sums into `sums`, from `start` on.
pub fn launch(ours: &[Tensor<2>], theirs: &[Tensor<2>], sums: &Buffer, mut start: usize, receipts: &mut Receipts) {
    for (ours, theirs) in ours.iter().zip(theirs) {
        let (count, threads) = (ours.shape().num_elements(), threads_for(ours));
        let [a, b, sums] = [&Buffer::of(ours), &Buffer::of(theirs), sums].map(Buffer::argument);
        receipts.launch(threads / GROUP_THREADS, |client, grid, slots, groups| {
            distance_kernel::launch(client, grid, GROUP, slots, groups, a, b, sums, count, threads, start);
        });
        start += threads;
    }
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
