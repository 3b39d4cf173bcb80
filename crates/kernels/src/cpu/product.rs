//! The one matrix-product kernel: four lines of one matrix times a narrow panel of the other, summed in registers.

use std::hint::black_box;

use pulp::{Simd, WithSimd};

use super::entries::{Entries, Walk, counted};
use super::group::{GROUP, NO_LINE, group_from};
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
    rows: usize,
    stride: usize,
    /// The vectors of each row that are multiplied.
    used: usize,
}

impl<'a, S: Simd> Operand<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, values: &'a [f32], columns: usize) -> Self {
        let (vectors, stride) = (vectors::<S>(values), columns / S::F32_LANES);
        Self { simd, vectors, rows: vectors.len() / stride, stride, used: stride }
    }

    /// Leaves out the vectors that lie wholly past so many columns. Their results are never given to a sink.
    #[inline(always)]
    pub fn up_to(self, columns: usize) -> Self {
        Self { used: columns.div_ceil(S::F32_LANES), ..self }
    }

    /// For each of `lines`, sums value × row `position` of this matrix over the `entries`.
    #[inline(always)]
    pub fn multiply(&self, lines: [usize; GROUP], entries: Entries<impl Walk>, mut sink: impl Sink<S>) {
        // Four lines of three vectors, and their factors, take all of 16 registers.
        let widest = if S::REGISTER_COUNT >= 32 { 4 } else { 3 };
        let mut first = 0;
        while first < self.used {
            // A strip of one vector has too few sums to hide the latency of each.
            first += match self.used - first {
                1 => self.strip::<1>(first, lines, &entries, &mut sink),
                left if left == 2 || left == widest + 1 => self.strip::<2>(first, lines, &entries, &mut sink),
                left if left == 3 || widest == 3 => self.strip::<3>(first, lines, &entries, &mut sink),
                _ => self.strip::<4>(first, lines, &entries, &mut sink),
            };
        }
    }

    /// The product for `N` vectors of each row, from vector `first`. Returns `N`.
    #[inline(always)]
    fn strip<const N: usize>(
        &self,
        first: usize,
        lines: [usize; GROUP],
        entries: &Entries<impl Walk>,
        sink: &mut impl Sink<S>,
    ) -> usize {
        assert!(first + N <= self.stride && entries.end() <= self.rows, "the product is inside the matrix");
        // The compiler would otherwise scale each position twice, by the stride and by the size of a vector.
        let (start, row_bytes) = (self.vectors[first..].as_ptr(), black_box(self.stride * size_of::<S::f32s>()));
        #[expect(unsafe_code, reason = "a bounds check in the inner loop makes the sums spill out of the registers")]
        // SAFETY: each position is below `entries.end()`, so by the assertion it is a whole row of the matrix, and the
        // N vectors from `first` are within that row.
        let row = |position: usize| unsafe { &*start.byte_add(position * row_bytes).cast::<[S::f32s; N]>() };
        let sums = sum_products(self.simd, entries, row);
        for (line, sums) in lines.into_iter().zip(sums) {
            if line != NO_LINE {
                for (column, sum) in sums.into_iter().enumerate() {
                    (*sink)(line * self.stride + first + column, sum);
                }
            }
        }
        N
    }

    /// Multiplies by the first `lines` rows of a dense matrix, whose rows are `stride` apart and `depth` long.
    /// The rows must be readable up to a multiple of [`GROUP`].
    #[inline(always)]
    pub fn multiply_dense(&self, dense: &[f32], lines: usize, stride: usize, depth: usize, mut sink: impl Sink<S>) {
        for first in (0..lines).step_by(GROUP) {
            let row = |offset: usize| &dense[(first + offset) * stride..][..depth];
            let (a, b, c, d) = (row(0), row(1), row(2), row(3));
            let entries = counted(a.iter().zip(b).zip(c).zip(d).map(|(((a, b), c), d)| [a, b, c, d]));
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
fn sum_products<'a, S: Simd, const N: usize>(
    simd: S,
    entries: &Entries<impl Walk>,
    row: impl Fn(usize) -> &'a [S::f32s; N],
) -> [[S::f32s; N]; GROUP] {
    let mut sums = [[simd.splat_f32s(0.0); N]; GROUP];
    entries.for_each(
        #[inline(always)]
        |(position, values)| {
            let row = row(position);
            for (sums, value) in sums.iter_mut().zip(values) {
                let value = simd.splat_f32s(*value);
                for (sum, vector) in sums.iter_mut().zip(row) {
                    *sum = simd.mul_add_f32s(value, *vector, *sum);
                }
            }
        },
    );
    sums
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
