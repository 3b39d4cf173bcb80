//! One side of a product: where its matrix lies, and how a kernel reads it.

use cubecl::prelude::*;

/// Where an operand is. Each side of a launch has one input beside the arena, and an operand starts at the current
/// batch's place in it.
pub const IN_ARENA: usize = 0;
pub const IN_INPUT: usize = 1;
const ALL_ONES: usize = 2;

/// A matrix, of which one axis is summed over.
#[derive(CubeType, Clone, Copy)]
pub struct Operand {
    pub source: usize,
    pub start: usize,
    /// Along the axis that is kept.
    pub stride: usize,
    pub term_stride: usize,
}

impl Operand {
    pub const ONES: Self = Self { source: ALL_ONES, start: 0, stride: 0, term_stride: 0 };

    /// A matrix with rows of `length`, each of which is summed over.
    pub fn rows(source: usize, start: usize, length: usize) -> Self {
        Self { source, start, stride: length, term_stride: 1 }
    }

    pub fn transposed(self) -> Self {
        Self { stride: self.term_stride, term_stride: self.stride, ..self }
    }
}

/// Reads one term of `count` lines, which are `spacing` apart. Those from `end` on repeat the last line.
#[cube]
pub fn fetch(
    input: &[f32],
    arena: &[f32],
    operand: &Operand,
    lines: (usize, usize),
    term: usize,
    #[comptime] spacing: usize,
    #[comptime] count: usize,
) -> Array<f32> {
    let (first, end) = lines;
    let start = operand.start + term * operand.term_stride;
    let mut values = Array::<f32>::new(count);
    if operand.source == IN_INPUT {
        #[unroll]
        for index in 0..count {
            values[index] = input[start + min(first + index * spacing, end - 1) * operand.stride];
        }
    } else {
        #[unroll]
        for index in 0..count {
            let value = arena[start + min(first + index * spacing, end - 1) * operand.stride];
            values[index] = select(operand.source == ALL_ONES, 1.0_f32, value);
        }
    }
    values
}
