//! The one matrix-product kernel: out[line][column] = Σₖ left[line][k]·right[column][k].
//!
//! A group computes a tile of the result. A small product has too few tiles to fill a large
//! GPU, so its sum is also cut into slices. Each slice has its own result, and whoever reads them adds them in order.

use cubecl::prelude::*;

use super::buffers::Buffer;
use super::operand::{IN_INPUT, Operand};
use super::patch::{Patch, Quad, Span, TERMS, TILE, add_directly, add_through_shared_memory};
use super::receipts::{Receipts, sign};
use super::table::{List, STEP, batch_rows, batch_start, record};

/// About the multiprocessors of the largest GPUs. It is a constant so that results do not depend on the adapter's size.
const GROUPS_WANTED: usize = 132;
/// Beyond these, adding the slices up costs more than cutting saves.
const MOST_SLICES: usize = 16;
const LEAST_SLICE: usize = 2 * TERMS;

/// Which of a product's sizes is the number of rows in the current batch.
pub const BATCH_IS_LINES: usize = 0;
pub const BATCH_IS_TERMS: usize = 1;

record! {
    /// One product.
    Product, find_product {
        left_source,
        left_start,
        left_stride,
        left_term_stride,
        right_source,
        right_start,
        right_stride,
        right_term_stride,
        /// Slices × lines × columns, in the arena.
        out,
        lines,
        columns,
        terms,
        slice_terms,
        batch_is,
        /// The rows of the whole epoch.
        rows,
    }
}

/// The terms in each slice of a product of these sizes.
pub fn slice_terms(lines: usize, columns: usize, terms: usize) -> usize {
    let slices = (GROUPS_WANTED / (lines.div_ceil(TILE) * columns.div_ceil(TILE))).clamp(1, MOST_SLICES);
    terms.div_ceil(slices).next_multiple_of(TERMS).max(LEAST_SLICE)
}

impl Product {
    pub fn of(self, left: Operand, right: Operand) -> Self {
        Self {
            left_source: left.source,
            left_start: left.start,
            left_stride: left.stride,
            left_term_stride: left.term_stride,
            right_source: right.source,
            right_start: right.start,
            right_stride: right.stride,
            right_term_stride: right.term_stride,
            ..self
        }
    }

    pub fn groups(&self) -> usize {
        self.terms.div_ceil(self.slice_terms) * self.lines.div_ceil(TILE) * self.columns.div_ceil(TILE)
    }
}

/// `inputs` are for the left operands and for the right ones.
pub fn launch(inputs: [&Buffer; 2], arena: &Buffer, table: &Buffer, list: List, receipts: &mut Receipts) {
    let patch = Patch::on(arena.client());
    let threads = CubeDim::new_1d(patch.threads() as u32);
    let [left, right, arena, table] = [inputs[0], inputs[1], arena, table].map(Buffer::argument);
    receipts.launch(list.groups, |client, grid, slots, groups| {
        product_kernel::launch(client, grid, threads, slots, groups, left, right, arena, table, list.start, patch);
    });
}

#[cube]
fn operand(table: &[u32], source: usize, start: usize, stride: usize, term_stride: usize) -> Operand {
    Operand { source, start: start + select(source == IN_INPUT, batch_start(table), 0_usize), stride, term_stride }
}

#[cube(launch)]
fn product_kernel(
    receipts: &mut [u32],
    groups: usize,
    left_input: &[f32],
    right_input: &[f32],
    arena: &mut [f32],
    table: &[u32],
    list: usize,
    #[comptime] patch: Patch,
) {
    let task = find_product(table, list);
    let rows = batch_rows(table, table[STEP] as usize, task.rows);
    let lines = select(task.batch_is == BATCH_IS_LINES, rows, task.lines);
    let terms = select(task.batch_is == BATCH_IS_TERMS, rows, task.terms);

    let (across, down) = ((task.columns + TILE - 1) / TILE, (task.lines + TILE - 1) / TILE);
    let (first_column, first_line) = (task.group % across * TILE, task.group / across % down * TILE);
    let slice = task.group / (across * down);
    if CUBE_POS >= groups || rows == 0 || first_line >= lines {
        sign(receipts, groups);
        terminate!();
    }

    let left = operand(table, task.left_source, task.left_start, task.left_stride, task.left_term_stride);
    let right = operand(table, task.right_source, task.right_start, task.right_stride, task.right_term_stride);
    let quads = comptime!(patch.columns / 4);
    let mut sums = Array::<Quad>::new(comptime!(patch.lines * quads));
    #[unroll]
    for index in 0..comptime!(patch.lines * quads) {
        sums[index] = Quad::new(0.0_f32);
    }
    let span = Span {
        first_line,
        lines,
        first_column,
        columns: task.columns,
        first_term: slice * task.slice_terms,
        end_term: min((slice + 1) * task.slice_terms, terms),
        own_line: UNIT_POS as usize / comptime!(TILE / patch.columns) * comptime!(patch.lines),
        own_column: UNIT_POS as usize % comptime!(TILE / patch.columns) * comptime!(patch.thread_spacing()),
    };
    if comptime!(patch == Patch::FOR_A_CARD) {
        add_through_shared_memory(left_input, right_input, &*arena, &left, &right, &span, &mut sums, patch);
    } else {
        add_directly(left_input, right_input, &*arena, &left, &right, &span, &mut sums, patch);
    }

    #[unroll]
    for offset in 0..comptime!(patch.lines) {
        let line = first_line + span.own_line + offset;
        let start = task.out + (slice * task.lines + line) * task.columns;
        if line < lines && first_column + span.own_column < task.columns {
            #[unroll]
            for place in 0..comptime!(patch.columns) {
                let column = first_column + span.own_column + comptime!(place * patch.column_spacing());
                let sum = sums[comptime!(offset * quads + place / 4)].extract(comptime!(place % 4));
                if comptime!(patch.column_spacing() == 1) {
                    // A column past the edge repeats the last, which is this thread's own. Branches compile slowly.
                    arena[start + min(column, task.columns - 1)] = sum;
                } else if column < task.columns {
                    arena[start + column] = sum;
                }
            }
        }
    }
    sign(receipts, groups);
}

/// Adds up one entry of a product, whose slices are `stride` apart.
#[cube]
pub fn sum_of_slices(arena: &[f32], at: usize, slices: usize, stride: usize) -> f32 {
    let mut sum = arena[at];
    for slice in 1..slices {
        sum += arena[at + slice * stride];
    }
    sum
}
