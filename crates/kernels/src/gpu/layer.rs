//! The work between the products of a step. A group takes one row of one net, and its threads share out the units.

use cubecl::prelude::*;

use super::buffers::Buffer;
use super::math::{activate, exp_negative};
use super::product::sum_of_slices;
use super::receipts::{Receipts, sign};
use super::table::{ABSENT, BATCH_SIZE, List, STEP, STEP_OF_UPDATE, batch_rows, float, record};

const THREADS: usize = 32;

/// The scores that are summed at a time.
const SCORES: usize = 16;

/// What a launch does to its hidden layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Applies φ.
    Activate,
    /// Applies φ to the last hidden layer, and goes on to the loss and back.
    Head,
    /// Turns the loss's gradient in the layer's values into that in its inputs.
    PassDown,
}

record! {
    /// One hidden layer. The fields from `outputs` on are for [`Role::Head`].
    Hidden, find_hidden {
        /// The rows of the whole epoch.
        rows,
        /// In the table.
        row_weights,
        formula,
        /// Multiplies the pre-activations.
        scale,
        width,
        /// Slices × rows × width: the product that comes in.
        product,
        slices,
        bias,
        /// Rows × width.
        values,
        /// Rows × width: φ′ on the way up, and the loss's gradient in the unscaled pre-activations on the way down.
        slopes,
        outputs,
        matrix,
        output_bias,
        /// Rows × outputs.
        scores,
        /// Rows × outputs: the loss's gradient in the scores.
        errors,
        /// In the table.
        labels,
        /// Each row's weighted loss.
        losses,
    }
}

pub fn launch(arena: &Buffer, table: &Buffer, list: List, role: Role, receipts: &mut Receipts) {
    let (threads, arena, table) = (CubeDim::new_1d(THREADS as u32), arena.argument(), table.argument());
    receipts.launch(list.groups, |client, grid, slots, groups| {
        layer_kernel::launch(client, grid, threads, slots, groups, arena, table, list.start, role);
    });
}

#[cube(launch)]
fn layer_kernel(
    receipts: &mut [u32],
    groups: usize,
    arena: &mut [f32],
    table: &mut [u32],
    list: usize,
    #[comptime] role: Role,
) {
    let step = table[STEP] as usize;
    if CUBE_POS == 0 && UNIT_POS == 0 {
        table[STEP_OF_UPDATE] = step as u32;
    }
    let layer = find_hidden(&*table, list);
    let (batch_size, rows) = (table[BATCH_SIZE] as usize, batch_rows(&*table, step, layer.rows));
    if CUBE_POS >= groups || layer.group >= rows {
        sign(receipts, groups);
        terminate!();
    }
    let row_of_epoch = step * batch_size + layer.group;
    let mut weight = 1.0_f32;
    if layer.row_weights != ABSENT {
        weight = f32::reinterpret(table[layer.row_weights + row_of_epoch]);
    }

    for unit in range_stepped(UNIT_POS as usize, layer.width, THREADS) {
        let at = layer.group * layer.width + unit;
        let mut sum = sum_of_slices(&*arena, layer.product + at, layer.slices, batch_size * layer.width);
        if comptime!(role == Role::PassDown) {
            arena[layer.slopes + at] *= sum;
        } else {
            if layer.bias != ABSENT {
                sum += arena[layer.bias + unit];
            }
            // A row of weight 0 is blanked, so that not even an overflow in it can reach the weights.
            let (value, slope) = activate(layer.formula, select(weight == 0.0, 0.0_f32, sum * float(layer.scale)));
            arena[layer.values + at] = value;
            arena[layer.slopes + at] = slope * float(layer.scale);
        }
    }

    if comptime!(role == Role::Head) {
        write_scores(arena, &layer);
        sync_storage();
        write_errors(arena, &layer, table[layer.labels + row_of_epoch] as usize, weight, rows);
        sync_storage();
        for unit in range_stepped(UNIT_POS as usize, layer.width, THREADS) {
            let mut sum = 0.0_f32;
            for output in 0..layer.outputs {
                let error = arena[layer.errors + layer.group * layer.outputs + output];
                sum = fma(error, arena[layer.matrix + output * layer.width + unit], sum);
            }
            arena[layer.slopes + layer.group * layer.width + unit] *= sum;
        }
    }
    sign(receipts, groups);
}

/// Each thread reads only the hidden values that it wrote itself.
#[cube]
fn write_scores(arena: &mut [f32], layer: &Hidden) {
    // The odd stride puts the threads that add up in different banks.
    let mut shares = Shared::<[f32]>::new_slice(comptime!(SCORES * (THREADS + 1)));
    let thread = UNIT_POS as usize;
    for first in range_stepped(0_usize, layer.outputs, SCORES) {
        let mut sums = Array::<f32>::new(SCORES);
        #[unroll]
        for offset in 0..SCORES {
            sums[offset] = 0.0;
        }
        for unit in range_stepped(thread, layer.width, THREADS) {
            let value = arena[layer.values + layer.group * layer.width + unit];
            #[unroll]
            for offset in 0..SCORES {
                if first + offset < layer.outputs {
                    sums[offset] =
                        fma(value, arena[layer.matrix + (first + offset) * layer.width + unit], sums[offset]);
                }
            }
        }
        #[unroll]
        for offset in 0..SCORES {
            shares[offset * (THREADS + 1) + thread] = sums[offset];
        }
        sync_cube();
        if thread < SCORES && first + thread < layer.outputs {
            let mut score = 0.0_f32;
            for other in 0..THREADS {
                score += shares[thread * (THREADS + 1) + other];
            }
            if layer.output_bias != ABSENT {
                score += arena[layer.output_bias + first + thread];
            }
            arena[layer.scores + layer.group * layer.outputs + first + thread] = score;
        }
        sync_cube();
    }
}

/// Writes the row's weighted cross-entropy, and the gradient of the batch's mean of that.
#[cube]
fn write_errors(arena: &mut [f32], layer: &Hidden, label: usize, weight: f32, rows: usize) {
    let (start, thread) = (layer.group * layer.outputs, UNIT_POS as usize);
    if thread < layer.outputs {
        // A single score f stands for the pair (0, f).
        let is_single = layer.outputs == 1;
        let mut top = select(is_single, 0.0_f32, arena[layer.scores + start]);
        for output in 0..layer.outputs {
            top = max(top, arena[layer.scores + start + output]);
        }
        let mut total = select(is_single, exp_negative(-top), 0.0_f32);
        for output in 0..layer.outputs {
            total += exp_negative(arena[layer.scores + start + output] - top);
        }
        for output in range_stepped(thread, layer.outputs, THREADS) {
            let truth = f32::cast_from(select(is_single, 1_usize, output) == label);
            let error = exp_negative(arena[layer.scores + start + output] - top) / total - truth;
            arena[layer.errors + start + output] =
                select(weight == 0.0, 0.0_f32, error * weight / f32::cast_from(rows));
        }
        if thread == 0 {
            let score = arena[layer.scores + start + select(is_single, 0_usize, label)];
            let loss = top - select(is_single && label == 0, 0.0_f32, score) + f32::ln(total);
            arena[layer.losses + layer.group] = select(weight == 0.0, 0.0_f32, weight * loss);
        }
    }
}
