//! The one matrix-product kernel: four lines of one matrix times a narrow panel of the other, summed in registers.

use pulp::{Simd, WithSimd};

use super::tile::{Entry, GROUP, NO_LINE};
use crate::simd::arch;

/// Receives each vector of a product, by its index in a result laid out like the panel.
pub trait Sink<S: Simd>: FnMut(usize, S::f32s) {}
impl<S: Simd, F: FnMut(usize, S::f32s)> Sink<S> for F {}

#[inline(always)]
pub fn vectors<S: Simd>(values: &[f32]) -> &[S::f32s] {
    S::as_simd_f32s(values).0
}

#[inline(always)]
pub fn vectors_mut<S: Simd>(values: &mut [f32]) -> &mut [S::f32s] {
    S::as_mut_simd_f32s(values).0
}

/// A row-major matrix whose rows are a whole number of vectors.
#[derive(Clone, Copy)]
pub struct Operand<'a, S: Simd> {
    simd: S,
    vectors: &'a [S::f32s],
    stride: usize,
}

impl<'a, S: Simd> Operand<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, values: &'a [f32], columns: usize) -> Self {
        Self { simd, vectors: vectors::<S>(values), stride: columns / S::F32_LANES }
    }

    /// For each of `lines`, sums value × row `position` of this matrix over the `entries`.
    #[inline(always)]
    pub fn multiply<'e>(
        &self,
        lines: [usize; GROUP],
        entries: impl Iterator<Item = Entry<'e>> + Clone,
        sink: impl Sink<S>,
    ) {
        // In 16 registers, three columns leave none to spare, and the sums spill to memory.
        let roomy = S::REGISTER_COUNT >= 32;
        match self.stride {
            stride if roomy && stride % 4 == 0 => self.strips::<4>(lines, entries, sink),
            stride if roomy && stride % 3 == 0 => self.strips::<3>(lines, entries, sink),
            stride if stride % 2 == 0 => self.strips::<2>(lines, entries, sink),
            _ => self.strips::<1>(lines, entries, sink),
        }
    }

    /// The product, `N` vectors of each row at a time. `N` divides the stride.
    #[inline(always)]
    fn strips<'e, const N: usize>(
        &self,
        lines: [usize; GROUP],
        entries: impl Iterator<Item = Entry<'e>> + Clone,
        mut sink: impl Sink<S>,
    ) {
        let strips = self.stride / N;
        for strip in 0..strips {
            let rows = &self.vectors.as_chunks::<N>().0[strip..];
            let sums = match strips {
                // With a constant stride, the inner loop has no multiplication.
                1 => sum_products(self.simd, entries.clone(), |position| &rows[position]),
                _ => sum_products(self.simd, entries.clone(), |position| &rows[position * strips]),
            };
            for (line, sums) in lines.into_iter().zip(sums) {
                if line != NO_LINE {
                    for (column, sum) in sums.into_iter().enumerate() {
                        sink(line * self.stride + strip * N + column, sum);
                    }
                }
            }
        }
    }

    /// Multiplies by the first `lines` rows of a dense matrix, whose rows are `stride` apart and `depth` long.
    /// The rows must be readable up to a multiple of [`GROUP`].
    #[inline(always)]
    pub fn multiply_dense(&self, dense: &[f32], lines: usize, stride: usize, depth: usize, mut sink: impl Sink<S>) {
        for first in (0..lines).step_by(GROUP) {
            let row = |offset: usize| &dense[(first + offset) * stride..][..depth];
            let (a, b, c, d) = (row(0), row(1), row(2), row(3));
            let entries = a.iter().zip(b).zip(c).zip(d).map(|(((a, b), c), d)| [a, b, c, d]).enumerate();
            #[expect(clippy::redundant_closure, reason = "a `&mut` closure is not always inlined, and loses its SIMD")]
            self.multiply(
                group_from(first, lines),
                entries,
                #[inline(always)]
                |index, sum| sink(index, sum),
            );
        }
    }
}

#[inline(always)]
fn sum_products<'a, 'e, S: Simd, const N: usize>(
    simd: S,
    entries: impl Iterator<Item = Entry<'e>>,
    row: impl Fn(usize) -> &'a [S::f32s; N],
) -> [[S::f32s; N]; GROUP] {
    let mut sums = [[simd.splat_f32s(0.0); N]; GROUP];
    for (position, values) in entries {
        let row = row(position);
        for (sums, value) in sums.iter_mut().zip(values) {
            let value = simd.splat_f32s(*value);
            for (sum, vector) in sums.iter_mut().zip(row) {
                *sum = simd.mul_add_f32s(value, *vector, *sum);
            }
        }
    }
    sums
}

/// The [`GROUP`] lines from `first`, of `lines` in all.
#[inline(always)]
pub fn group_from(first: usize, lines: usize) -> [usize; GROUP] {
    std::array::from_fn(|offset| if first + offset < lines { first + offset } else { NO_LINE })
}

/// Writes the first `rows` rows of `dense`, which are `stride` apart, times a matrix of `columns` padded columns.
pub fn multiply_rows(dense: &[f32], rows: usize, stride: usize, matrix: &[f32], columns: usize, out: &mut [f32]) {
    struct Product<'a> {
        dense: &'a [f32],
        rows: usize,
        stride: usize,
        matrix: &'a [f32],
        columns: usize,
        out: &'a mut [f32],
    }
    impl WithSimd for Product<'_> {
        type Output = ();
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let out = vectors_mut::<S>(self.out);
            Operand::new(simd, self.matrix, self.columns).multiply_dense(
                self.dense,
                self.rows,
                self.stride,
                self.matrix.len() / self.columns,
                #[inline(always)]
                |index: usize, sum| out[index] = sum,
            );
        }
    }
    arch().dispatch(Product { dense, rows, stride, matrix, columns, out });
}
