//! The one matrix-product kernel: four lines of one matrix times a narrow panel of the other, summed in registers.

use pulp::Simd;

use super::tile::{GROUP, NO_LINE};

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
    pub fn multiply(
        &self,
        lines: [usize; GROUP],
        entries: impl Iterator<Item = (usize, [f32; GROUP])> + Clone,
        mut sink: impl Sink<S>,
    ) {
        let mut first = 0;
        while first < self.stride {
            first += match self.stride - first {
                4.. if S::REGISTER_COUNT >= 32 => self.columns::<4>(first, lines, entries.clone(), &mut sink),
                3 | 5.. => self.columns::<3>(first, lines, entries.clone(), &mut sink),
                2 | 4 => self.columns::<2>(first, lines, entries.clone(), &mut sink),
                _ => self.columns::<1>(first, lines, entries.clone(), &mut sink),
            };
        }
    }

    #[inline(always)]
    fn columns<const N: usize>(
        &self,
        first: usize,
        lines: [usize; GROUP],
        entries: impl Iterator<Item = (usize, [f32; GROUP])>,
        sink: &mut impl Sink<S>,
    ) -> usize {
        let sums = if self.stride == N {
            // With a constant stride, the inner loop has one bounds check and no multiplication.
            let rows = self.vectors.as_chunks::<N>().0;
            sum_products(self.simd, entries, |position| &rows[position])
        } else {
            let row = |position: usize| self.vectors[position * self.stride + first..].first_chunk();
            sum_products::<S, N>(self.simd, entries, |position| row(position).expect("a whole row"))
        };
        for (line, sums) in lines.into_iter().zip(sums) {
            if line != NO_LINE {
                for (column, sum) in sums.into_iter().enumerate() {
                    sink(line * self.stride + first + column, sum);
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
            let entries = a.iter().zip(b).zip(c).zip(d).map(|(((a, b), c), d)| [*a, *b, *c, *d]).enumerate();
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
    entries: impl Iterator<Item = (usize, [f32; GROUP])>,
    row: impl Fn(usize) -> &'a [S::f32s; N],
) -> [[S::f32s; N]; GROUP] {
    let mut sums = [[simd.splat_f32s(0.0); N]; GROUP];
    for (position, values) in entries {
        let row = row(position);
        for (sums, value) in sums.iter_mut().zip(values) {
            let value = simd.splat_f32s(value);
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
