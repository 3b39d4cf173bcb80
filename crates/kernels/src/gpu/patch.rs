//! The part of a product's tile that one thread sums in its registers, and the two ways to feed it.
//!
//! Both add the same terms in the same order.

use std::sync::LazyLock;

use cubecl::prelude::*;

use super::operand::{Operand, fetch};

pub type Quad = Vector<f32, Const<4>>;

/// The side of a tile.
pub const TILE: usize = 64;
const QUADS: usize = TILE / 4;
/// The terms that are in shared memory at a time.
pub const TERMS: usize = 16;
/// One quad of padding puts successive terms in different banks.
const SHARED_STRIDE: usize = QUADS + 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Patch {
    pub lines: usize,
    pub columns: usize,
}

impl Patch {
    pub const FOR_A_CARD: Self = Self { lines: 8, columns: 8 };
    /// A software renderer pays as much for a load from shared memory as for any other, and little for running out of
    /// registers. So it gets a large patch, and reads the operands directly.
    const FOR_SOFTWARE: Self = Self { lines: 32, columns: 16 };

    /// `NONVAC_GPU_PATCH=card` makes a software renderer run the very kernel that a card does.
    pub fn on(client: &Client) -> Self {
        static AS_ON_A_CARD: LazyLock<bool> =
            LazyLock::new(|| std::env::var("NONVAC_GPU_PATCH").is_ok_and(|value| value == "card"));
        if super::is_software(client) && !*AS_ON_A_CARD { Self::FOR_SOFTWARE } else { Self::FOR_A_CARD }
    }

    pub fn threads(self) -> usize {
        TILE * TILE / (self.lines * self.columns)
    }

    /// From one of its columns to the next. On a card, neighbouring threads alternate, so they write side by side.
    pub fn column_spacing(self) -> usize {
        if self == Self::FOR_A_CARD { TILE / self.columns } else { 1 }
    }

    /// From its first column to the next thread's.
    pub fn thread_spacing(self) -> usize {
        if self == Self::FOR_A_CARD { 1 } else { self.columns }
    }
}

/// What a group sums, and where in its tile this thread's patch starts.
#[derive(CubeType, Clone, Copy)]
pub struct Span {
    pub first_line: usize,
    /// Those of the whole product.
    pub lines: usize,
    pub first_column: usize,
    /// Those of the whole product.
    pub columns: usize,
    pub first_term: usize,
    pub end_term: usize,
    pub own_line: usize,
    pub own_column: usize,
}

#[cube]
fn has_work(span: &Span) -> bool {
    span.first_line + span.own_line < span.lines && span.first_column + span.own_column < span.columns
}

#[cube]
fn quad_of(values: &Array<f32>, #[comptime] index: usize) -> Quad {
    let mut quad = Quad::new(0.0_f32);
    #[unroll]
    for place in 0..4_usize {
        quad.insert(place, values[comptime!(4 * index + place)]);
    }
    quad
}

/// Adds `value` times `columns` to one line of the patch.
#[cube]
fn add_line(
    sums: &mut Array<Quad>,
    value: f32,
    columns: &Array<Quad>,
    #[comptime] line: usize,
    #[comptime] quads: usize,
) {
    #[unroll]
    for quad in 0..quads {
        let index = comptime!(line * quads + quad);
        sums[index] = fma(Quad::new(value), columns[quad], sums[index]);
    }
}

/// Fills `tile` from the starts of `lines` and `terms`, and with 0 past the last term. The four lines of a quad
/// are `spacing` apart.
#[cube]
fn load_tile(
    input: &[f32],
    arena: &[f32],
    operand: &Operand,
    tile: &mut Shared<[Quad]>,
    lines: (usize, usize),
    terms: (usize, usize),
    #[comptime] spacing: usize,
    #[comptime] threads: usize,
) {
    let (first_line, end_line) = lines;
    let (first_term, end_term) = terms;
    #[unroll]
    for round in 0..comptime!(TERMS * QUADS / threads) {
        // Neighbouring threads read neighbouring addresses.
        let index = round * threads + UNIT_POS as usize;
        let term = select(operand.term_stride == 1, index % TERMS, index / QUADS);
        let quad = select(operand.term_stride == 1, index / TERMS, index % QUADS);
        let first = first_line + quad / spacing * 4 * spacing + quad % spacing;
        let fetched =
            fetch(input, arena, operand, (first, end_line), min(first_term + term, end_term - 1), spacing, 4_usize);
        let values = select(first_term + term < end_term, quad_of(&fetched, 0_usize), Quad::new(0.0_f32));
        tile[term * SHARED_STRIDE + quad] = values;
    }
}

#[cube]
pub fn add_through_shared_memory(
    left_input: &[f32],
    right_input: &[f32],
    arena: &[f32],
    left: &Operand,
    right: &Operand,
    span: &Span,
    sums: &mut Array<Quad>,
    #[comptime] patch: Patch,
) {
    let (spacing, quads) = (comptime!(patch.column_spacing()), comptime!(patch.columns / 4));
    let threads = comptime!(patch.threads());
    let mut left_tile = Shared::<[Quad]>::new_slice(comptime!(TERMS * SHARED_STRIDE));
    let mut right_tile = Shared::<[Quad]>::new_slice(comptime!(TERMS * SHARED_STRIDE));
    for first_term in range_stepped(span.first_term, span.end_term, TERMS) {
        let (lines, columns) = ((span.first_line, span.lines), (span.first_column, span.columns));
        load_tile(left_input, arena, left, &mut left_tile, lines, (first_term, span.end_term), 1_usize, threads);
        load_tile(right_input, arena, right, &mut right_tile, columns, (first_term, span.end_term), spacing, threads);
        sync_cube();
        if has_work(span) {
            for four_terms in 0..comptime!(TERMS / 4) {
                #[unroll]
                for term in 0..4_usize {
                    let start = (4 * four_terms + term) * SHARED_STRIDE;
                    let mut columns = Array::<Quad>::new(quads);
                    #[unroll]
                    for quad in 0..quads {
                        columns[quad] = right_tile[start + quad * spacing + span.own_column];
                    }
                    #[unroll]
                    for quad in 0..comptime!(patch.lines / 4) {
                        let values = left_tile[start + span.own_line / 4 + quad];
                        #[unroll]
                        for place in 0..4_usize {
                            add_line(sums, values.extract(place), &columns, comptime!(4 * quad + place), quads);
                        }
                    }
                }
            }
        }
        sync_cube();
    }
}

#[cube]
pub fn add_directly(
    left_input: &[f32],
    right_input: &[f32],
    arena: &[f32],
    left: &Operand,
    right: &Operand,
    span: &Span,
    sums: &mut Array<Quad>,
    #[comptime] patch: Patch,
) {
    let quads = comptime!(patch.columns / 4);
    for term in span.first_term..select(has_work(span), span.end_term, span.first_term) {
        let (down, across) = (span.first_line + span.own_line, span.first_column + span.own_column);
        let lines = fetch(left_input, arena, left, (down, span.lines), term, 1_usize, comptime!(patch.lines));
        let values = fetch(right_input, arena, right, (across, span.columns), term, 1_usize, comptime!(patch.columns));
        let mut columns = Array::<Quad>::new(quads);
        #[unroll]
        for quad in 0..quads {
            columns[quad] = quad_of(&values, quad);
        }
        #[unroll]
        for line in 0..comptime!(patch.lines) {
            add_line(sums, lines[line], &columns, line, quads);
        }
    }
}
