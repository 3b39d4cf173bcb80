//! The last launch of a step: it adds up each gradient's slices, and moves the weights.

use cubecl::prelude::*;

use super::buffers::{Buffer, GROUP, GROUP_THREADS};
use super::product::sum_of_slices;
use super::receipts::{Receipts, sign};
use super::table::{List, STEP, STEP_OF_UPDATE, float, record};
use crate::request::{LEAST_SUM, Move};

/// A thread moves this many weights, to spread the cost of finding its task.
const THREAD_WEIGHTS: usize = 8;
const GROUP_WEIGHTS: usize = GROUP_THREADS * THREAD_WEIGHTS;

pub const MOVE_WORDS: usize = 5;
const MOMENTUM: u32 = 0;
const ADAM: u32 = 1;

/// A step's move as the table holds it.
pub fn words_of(step: &Move) -> [u32; MOVE_WORDS] {
    let (rule, values) = match *step {
        Move::Momentum { rate, momentum } => (MOMENTUM, [rate, momentum, 0.0, 0.0]),
        Move::Adam { rate, mean_share, square_share, epsilon } => (ADAM, [rate, mean_share, square_share, epsilon]),
    };
    let [first, second, third, fourth] = values.map(f32::to_bits);
    [rule, first, second, third, fourth]
}

record! {
    /// One matrix or bias.
    Weights, find_weights {
        start,
        count,
        /// From a weight to its first slot of state, and from there to the next.
        slot_stride,
        /// Slices × count.
        gradient,
        slices,
        weight_decay,
        /// In the table.
        moves,
        steps,
    }
}

impl Weights {
    pub fn groups(&self) -> usize {
        self.count.div_ceil(GROUP_WEIGHTS)
    }
}

pub fn launch(arena: &Buffer, table: &Buffer, list: List, receipts: &mut Receipts) {
    receipts.launch(list.groups, |client, grid, slots, groups| {
        update_kernel::launch(client, grid, GROUP, slots, groups, arena.argument(), table.argument(), list.start);
    });
}

#[cube]
fn flushed(value: f32) -> f32 {
    select(f32::abs(value) < LEAST_SUM, 0.0_f32, value)
}

#[cube(launch)]
fn update_kernel(receipts: &mut [u32], groups: usize, arena: &mut [f32], table: &mut [u32], list: usize) {
    let step = table[STEP_OF_UPDATE] as usize;
    if CUBE_POS == 0 && UNIT_POS == 0 {
        table[STEP] = step as u32 + 1;
    }
    let task = find_weights(&*table, list);
    if CUBE_POS >= groups || step >= task.steps {
        sign(receipts, groups);
        terminate!();
    }
    let words = task.moves + step * MOVE_WORDS;
    let (rule, rate, share) = (table[words], f32::reinterpret(table[words + 1]), f32::reinterpret(table[words + 2]));
    let first = task.group * GROUP_WEIGHTS;
    for index in range_stepped(first + UNIT_POS as usize, min(first + GROUP_WEIGHTS, task.count), GROUP_THREADS) {
        let (at, state) = (task.start + index, task.start + index + task.slot_stride);
        let weight = arena[at];
        let gradient =
            sum_of_slices(&*arena, task.gradient + index, task.slices, task.count) + float(task.weight_decay) * weight;
        if rule == MOMENTUM {
            let velocity = flushed(share * arena[state] + gradient);
            arena[state] = velocity;
            arena[at] = weight - rate * velocity;
        } else {
            let (square_share, epsilon) = (f32::reinterpret(table[words + 3]), f32::reinterpret(table[words + 4]));
            let (old_mean, old_square) = (arena[state], arena[state + task.slot_stride]);
            let mean = flushed(old_mean + share * (gradient - old_mean));
            let square = flushed(old_square + square_share * (gradient * gradient - old_square));
            arena[state] = mean;
            arena[state + task.slot_stride] = square;
            arena[at] = weight - rate * mean / (f32::sqrt(square) + epsilon);
        }
    }
    sign(receipts, groups);
}
