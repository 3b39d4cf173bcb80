//! Counter-based Gaussian noise: Threefry-4×32-20 (Salmon, Moraes, Dror and Shaw, 2011) and Box–Muller.
//!
//! A draw is a function of its stream and its position alone, so threads, chunks and backends do not change it.

use pulp::{Simd, WithSimd};

use crate::math::{ln, sin_cos};
use crate::simd::{LANES, Lanes, arch};

/// No draw exceeds this many deviations: √(2·33·ln 2).
pub const TAIL_CUT_OFF: f32 = 6.764;

/// The chance that a true Gaussian draw falls in the tail that the sampler cuts off. Certificates pay it per draw.
pub const TAIL_MASS: f64 = 1.0 / 4_294_967_296.0;

/// The columns that one counter gives.
pub const QUAD: usize = 4;

pub(crate) const ROTATIONS: [[u32; 2]; 8] =
    [[10, 26], [11, 21], [13, 27], [23, 5], [6, 20], [17, 11], [25, 10], [18, 20]];
pub(crate) const UNIFORM_STEP: f32 = 1.0 / 4_294_967_296.0;
pub(crate) const ANGLE_STEP: f32 = std::f32::consts::PI * UNIFORM_STEP;

/// A table of independent standard normals, indexed by row and column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Noise {
    /// The run's seed.
    pub seed: u64,
    /// Separates the uses of one seed.
    pub purpose: u32,
    /// Separates the passes over the rows.
    pub pass: u32,
    /// Separates the draws that one pass needs for one row and column.
    pub draw: u32,
}

/// Four rounds and a key injection on `N` independent counters, interleaved to hide the latency.
#[inline(always)]
fn four_rounds<const N: usize, const INDEX: usize>(state: &mut [[u32; 4]; N], keys: &[u32; 5]) {
    for round in 0..4 {
        let [first, second] = ROTATIONS[(4 * INDEX + round) % 8];
        let (a, b) = if round % 2 == 0 { (1, 3) } else { (3, 1) };
        for x in state.iter_mut() {
            x[0] = x[0].wrapping_add(x[a]);
            x[a] = x[a].rotate_left(first) ^ x[0];
            x[2] = x[2].wrapping_add(x[b]);
            x[b] = x[b].rotate_left(second) ^ x[2];
        }
    }
    inject(state, keys, INDEX + 1);
}

#[inline(always)]
fn inject<const N: usize>(state: &mut [[u32; 4]; N], keys: &[u32; 5], count: usize) {
    for x in state {
        x[0] = x[0].wrapping_add(keys[count % 5]);
        x[1] = x[1].wrapping_add(keys[(count + 1) % 5]);
        x[2] = x[2].wrapping_add(keys[(count + 2) % 5]);
        x[3] = x[3].wrapping_add(keys[(count + 3) % 5].wrapping_add(count as u32));
    }
}

#[inline(always)]
fn threefry<const N: usize>(mut state: [[u32; 4]; N], keys: &[u32; 5]) -> [[u32; 4]; N] {
    inject(&mut state, keys, 0);
    four_rounds::<N, 0>(&mut state, keys);
    four_rounds::<N, 1>(&mut state, keys);
    four_rounds::<N, 2>(&mut state, keys);
    four_rounds::<N, 3>(&mut state, keys);
    four_rounds::<N, 4>(&mut state, keys);
    state
}

fn key_schedule([a, b, c, d]: [u32; 4]) -> [u32; 5] {
    [a, b, c, d, 0x1bd1_1bda ^ a ^ b ^ c ^ d]
}

/// The square of Box–Muller's radius.
#[inline(always)]
fn squared_radius(word: u32) -> f32 {
    -2.0 * ln((word as f32).mul_add(UNIFORM_STEP, 0.5 * UNIFORM_STEP))
}

#[inline(always)]
fn turned(radius: f32, word: u32) -> (f32, f32) {
    // The angle covers a half circle, and its lowest bit picks the half.
    let (sine, cosine) = sin_cos(word as i32 as f32 * ANGLE_STEP);
    (radius * sine, radius * f32::from_bits(cosine.to_bits() ^ (word << 31)))
}

struct Fill<'a> {
    noise: Noise,
    first_row: usize,
    columns: &'a mut [Lanes],
}

impl Fill<'_> {
    /// Writes the generator's words, `N` quads of columns at a time from `first`. Returns the first quad that is left.
    #[inline(always)]
    fn write_words<const N: usize>(&mut self, first: usize) -> usize {
        let (keys, Noise { pass, draw, .. }, mut quad) = (self.noise.keys(), self.noise, first);
        for quads in self.columns.as_chunks_mut::<QUAD>().0[first..].as_chunks_mut::<N>().0 {
            for lane in 0..LANES {
                let row = (self.first_row + lane) as u32;
                let words =
                    threefry::<N>(std::array::from_fn(|offset| [row, pass, (quad + offset) as u32, draw]), &keys);
                for (column, word) in quads.as_flattened_mut().iter_mut().zip(words.as_flattened()) {
                    column[lane] = f32::from_bits(*word);
                }
            }
            quad += N;
        }
        quad
    }
}

impl WithSimd for Fill<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(mut self, _: S) {
        // Four counters hide the latency best, but their words alone would fill 16 registers.
        let left = if S::REGISTER_COUNT >= 32 { self.write_words::<4>(0) } else { self.write_words::<2>(0) };
        self.write_words::<1>(left);
        // Box–Muller in two passes, whose shorter chains the processor can overlap.
        for [first, _] in self.columns.as_chunks_mut::<2>().0 {
            first.iter_mut().for_each(|first| *first = squared_radius(first.to_bits()));
        }
        for [first, second] in self.columns.as_chunks_mut::<2>().0 {
            for (first, second) in first.iter_mut().zip(second) {
                (*first, *second) = turned(first.sqrt(), second.to_bits());
            }
        }
    }
}

impl Noise {
    /// The first pass and draw of a stream.
    pub fn new(seed: u64, purpose: u32) -> Self {
        Self { seed, purpose, pass: 0, draw: 0 }
    }

    pub(crate) fn keys(&self) -> [u32; 5] {
        key_schedule([self.seed as u32, (self.seed >> 32) as u32, self.purpose, 0])
    }

    /// Fills `columns[j][i]` with the draw at row `first_row + i` and column j. The length is a multiple of
    /// [`QUAD`].
    pub fn fill(&self, first_row: usize, columns: &mut [Lanes]) {
        assert!(columns.len().is_multiple_of(QUAD), "noise comes in quads");
        arch().dispatch(Fill { noise: *self, first_row, columns });
    }

    /// The draws of `rows` rows from `first_row`, and of the first `columns` columns, row by row.
    pub fn table(&self, first_row: usize, rows: usize, columns: usize) -> Vec<f32> {
        let mut table = Vec::with_capacity(rows * columns);
        let mut block = vec![[0.0; LANES]; columns.next_multiple_of(QUAD)];
        for start in (0..rows).step_by(LANES) {
            self.fill(first_row + start, &mut block);
            for lane in 0..LANES.min(rows - start) {
                table.extend(block[..columns].iter().map(|column| column[lane]));
            }
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threefry_matches_the_published_answers() {
        assert_eq!(threefry([[0; 4]], &key_schedule([0; 4])), [[0x9c6ca96a, 0xe17eae66, 0xfc10ecd4, 0x5256a7d8]]);
        let key = key_schedule([0xa4093822, 0x299f31d0, 0x082efa98, 0xec4e6c89]);
        let answer = threefry([[0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344]], &key);
        assert_eq!(answer, [[0x59cd1dbb, 0xb8879579, 0x86b5d00c, 0xac8b6d84]]);
    }

    #[test]
    fn the_first_draws_are_box_muller_of_the_published_answer() {
        let radius = (-2.0 * ((f64::from(0x9c6ca96a_u32) + 0.5) / 2_f64.powi(32)).ln()).sqrt();
        let angle = f64::from(0xe17eae66_u32 as i32) * std::f64::consts::PI / 2_f64.powi(32);
        let draws = Noise::new(0, 0).table(0, 1, 2);
        assert!((f64::from(draws[0]) - radius * angle.sin()).abs() < 1e-6);
        assert!((f64::from(draws[1]) - radius * angle.cos()).abs() < 1e-6);
    }

    #[test]
    fn the_radius_runs_from_zero_to_the_cut_off() {
        assert_eq!(turned(squared_radius(u32::MAX).sqrt(), 0).1, 0.0);
        assert!((TAIL_CUT_OFF - 1e-3..TAIL_CUT_OFF).contains(&turned(squared_radius(0).sqrt(), 0).1));
    }
}
