//! From the hidden values of a block of rows to its channels: V·h and ‖h‖², for one vector h or for two.

use pulp::{Simd, WithSimd};

use super::product::{vectors, vectors_mut};
use crate::simd::LANES;

/// Slices hold [`LANES`] rows for each hidden unit or channel.
pub struct Reduce<'a> {
    /// V, transposed.
    pub by_unit: &'a [f32],
    pub outputs: usize,
    pub base: &'a [f32],
    pub spread: Option<&'a [f32]>,
    pub channels: &'a mut [f32],
}

impl WithSimd for Reduce<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (stride, outputs) = (LANES / S::F32_LANES, self.outputs);
        let (channels, base) = (vectors_mut::<S>(self.channels), vectors::<S>(self.base));
        for column in 0..stride {
            let part = |hidden| Part { simd, by_unit: self.by_unit, outputs, hidden, column };
            let at = |channel: usize| channel * stride + column;
            let Some(spread) = self.spread.map(vectors::<S>) else {
                channels[at(outputs)] = part(base).write_scores(channels);
                continue;
            };
            channels[at(2 * outputs)] = part(base).write_scores(channels);
            channels[at(2 * outputs + 2)] = part(spread).write_scores(&mut channels[outputs * stride..]);
            let mut inner = simd.splat_f32s(0.0);
            for (base, spread) in base.iter().zip(spread).skip(column).step_by(stride) {
                inner = simd.mul_add_f32s(*base, *spread, inner);
            }
            channels[at(2 * outputs + 1)] = inner;
        }
    }
}

/// One hidden vector, for the rows in vector `column` of a block.
struct Part<'a, S: Simd> {
    simd: S,
    by_unit: &'a [f32],
    outputs: usize,
    hidden: &'a [S::f32s],
    column: usize,
}

impl<S: Simd> Part<'_, S> {
    /// Writes V·h to the first channels, and returns ‖h‖².
    #[inline(always)]
    fn write_scores(&self, channels: &mut [S::f32s]) -> S::f32s {
        let (mut first, mut energy) = (0, self.simd.splat_f32s(0.0));
        while first < self.outputs {
            (first, energy) = match self.outputs - first {
                10.. => (first + 10, self.write::<10>(first, channels)),
                4.. => (first + 4, self.write::<4>(first, channels)),
                _ => (first + 1, self.write::<1>(first, channels)),
            };
        }
        energy
    }

    /// Writes `N` scores from output `first`, and returns ‖h‖².
    #[inline(always)]
    fn write<const N: usize>(&self, first: usize, channels: &mut [S::f32s]) -> S::f32s {
        let (simd, stride) = (self.simd, LANES / S::F32_LANES);
        let (mut sums, mut energy) = ([simd.splat_f32s(0.0); N], simd.splat_f32s(0.0));
        for (weights, hidden) in self.by_unit.chunks_exact(self.outputs).zip(self.hidden.chunks_exact(stride)) {
            let hidden = hidden[self.column];
            for (sum, weight) in sums.iter_mut().zip(&weights[first..first + N]) {
                *sum = simd.mul_add_f32s(simd.splat_f32s(*weight), hidden, *sum);
            }
            energy = simd.mul_add_f32s(hidden, hidden, energy);
        }
        for (index, sum) in sums.into_iter().enumerate() {
            channels[(first + index) * stride + self.column] = sum;
        }
        energy
    }
}
