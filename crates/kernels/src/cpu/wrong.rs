//! Counts the rows of a block that output noise makes wrong, for each size of that noise.

use pulp::{Simd, WithSimd};

use super::product::{vectors, vectors_mut};
use crate::simd::{Lanes, arch};

/// A block of rows, with one line of `leads` and of `noise` for each rival class.
pub struct NoisyLeads<'a> {
    /// How far the true class is ahead without output noise.
    pub leads: &'a [Lanes],
    /// How far its standard noise is ahead.
    pub noise: &'a [Lanes],
    /// ‖h‖².
    pub energy: &'a Lanes,
    /// The lanes that hold rows.
    pub rows: usize,
}

impl NoisyLeads<'_> {
    /// Adds the errors at each σ_V to its count. A row is right only if every lead + σ_V‖h‖·noise is positive, so a
    /// tie or a NaN is an error.
    pub fn count_errors(self, sigma_vs: &[f64], counts: &mut [u64]) {
        arch().dispatch(Count { block: self, sigma_vs, counts });
    }
}

struct Count<'a> {
    block: NoisyLeads<'a>,
    sigma_vs: &'a [f64],
    counts: &'a mut [u64],
}

impl WithSimd for Count<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let NoisyLeads { leads, noise, energy, rows } = self.block;
        let (mut size, zero) = (*energy, simd.splat_f32s(0.0));
        size.iter_mut().for_each(|size| *size = size.sqrt());
        let is_row: Lanes = std::array::from_fn(|lane| if lane < rows { 1.0 } else { 0.0 });
        for (sigma_v, count) in self.sigma_vs.iter().zip(self.counts) {
            let (sigma_v, mut right) = (simd.splat_f32s(*sigma_v as f32), is_row);
            for (leads, noise) in leads.iter().zip(noise) {
                let parts = vectors::<S>(leads).iter().zip(vectors::<S>(noise)).zip(vectors::<S>(&size));
                for (right, ((lead, noise), size)) in vectors_mut::<S>(&mut right).iter_mut().zip(parts) {
                    let lead = simd.mul_add_f32s(*noise, simd.mul_f32s(*size, sigma_v), *lead);
                    *right = simd.select_f32s(simd.greater_than_f32s(lead, zero), *right, zero);
                }
            }
            let mut total = zero;
            for right in vectors::<S>(&right) {
                total = simd.add_f32s(total, *right);
            }
            *count += (rows - simd.reduce_sum_f32s(total) as usize) as u64;
        }
    }
}
