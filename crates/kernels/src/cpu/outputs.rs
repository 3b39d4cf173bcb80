//! Passes of a deterministic or stochastic hidden layer. Each row is projected once, for all the passes.
//!
//! Here a vector's lanes are rows, so that no sum crosses lanes and a row's result does not depend on its neighbours.

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::Sizes;
use super::panel::{MAX_COLUMNS, Panel, split};
use super::product::{vectors, vectors_mut};
use super::tile::Tile;
use crate::layer::{Hidden, Layer, VectorUnit};
use crate::simd::{Aligned, LANES, Lanes, arch, vectorised};

/// The rows of a pass.
pub struct Sweep<'a> {
    pub tiles: &'a [&'a Tile],
    /// The first row's index in the noise, and in [`Hidden::Sharpened`]'s `rho`.
    pub first_row: usize,
    pub unit: &'a dyn VectorUnit,
    pub layer: Layer<'a>,
}

/// One thread's buffers.
struct Scratch {
    panel: Aligned,
    /// Pre-activations: blocks of rows × padded width × lanes.
    projected: Aligned,
    noise: [Aligned; 2],
    base: Aligned,
    spread: Aligned,
}

impl Sweep<'_> {
    /// The result as (passes × channels) × rows.
    pub(crate) fn run(&self, sizes: Sizes, u: &[f32], v: &[f32]) -> Vec<f32> {
        let Sizes { width, features, outputs } = sizes;
        let ranges = split(width);
        let transposed = |range: &std::ops::Range<usize>| {
            (range.start, Panel::transposed(&u[range.start * features..range.end * features], features))
        };
        let panels: Vec<_> = ranges.par_iter().map(transposed).collect();
        let by_unit: Vec<f32> = (0..width).flat_map(|unit| v[unit..].iter().step_by(width).copied()).collect();

        let rows: usize = self.tiles.iter().map(|tile| tile.rows()).sum();
        let mut result = vec![0.0; self.layer.passes * self.layer.channels(outputs) * rows];
        let mut lines: Vec<&mut [f32]> = result.chunks_mut(rows.max(1)).collect();
        let mut next_row = self.first_row;
        let mut jobs = Vec::new();
        for tile in self.tiles {
            let parts = lines.iter_mut().filter_map(|line| line.split_off_mut(..tile.rows()));
            jobs.push((*tile, next_row, parts.collect::<Vec<_>>()));
            next_row += tile.rows();
        }

        let padded = width.next_multiple_of(LANES);
        let most_rows = self.tiles.iter().map(|tile| tile.rows()).max().unwrap_or(0).next_multiple_of(LANES);
        let threads = rayon::current_num_threads().min(jobs.len());
        let jobs = std::sync::Mutex::new(jobs.into_iter());
        let next_job = || jobs.lock().expect("no thread has failed").next();
        (0..threads).into_par_iter().for_each(|_| {
            let block = || Aligned::zeros(padded * LANES);
            let mut scratch = Scratch {
                panel: Aligned::zeros(most_rows * MAX_COLUMNS),
                projected: Aligned::zeros(most_rows * padded),
                noise: [block(), block()],
                base: block(),
                spread: block(),
            };
            let mut channels = Aligned::zeros(self.layer.channels(outputs) * LANES);
            while let Some((tile, first_row, mut lines)) = next_job() {
                scratch.project(tile, &panels, padded, self.layer.beta);
                for start in (0..tile.rows()).step_by(LANES) {
                    let used = LANES.min(tile.rows() - start);
                    for (pass, lines) in lines.chunks_mut(channels.lanes().len()).enumerate() {
                        self.hide(&mut scratch, start * padded, first_row + start, pass);
                        let (base, spread) = (&scratch.base[..width * LANES], &scratch.spread[..width * LANES]);
                        let spread = matches!(self.layer.hidden, Hidden::Split).then_some(spread);
                        arch().dispatch(Reduce { by_unit: &by_unit, outputs, base, spread, channels: &mut channels });
                        for (line, lanes) in lines.iter_mut().zip(channels.lanes()) {
                            line[start..start + used].copy_from_slice(&lanes[..used]);
                        }
                    }
                }
            }
        });
        result
    }

    /// Writes the hidden values of the block of rows that starts at `offset` in the projection.
    fn hide(&self, scratch: &mut Scratch, offset: usize, first_row: usize, pass: usize) {
        let Scratch { projected, noise, base, spread, .. } = scratch;
        let a = &projected[offset..offset + base.len()];
        let mut sample = |draws: usize, base: &mut [f32], spread: &mut [f32]| {
            for (draw, noise) in noise.iter_mut().enumerate().take(draws) {
                self.layer.noise(pass, draw as u32).fill(first_row, noise.lanes_mut());
            }
            self.unit.sample(a, self.layer.beta, [&noise[0], &noise[1]], base, spread);
        };
        match self.layer.hidden {
            Hidden::Linear => base.copy_from_slice(a),
            Hidden::Exact => {
                base.copy_from_slice(a);
                self.unit.activate(base, spread);
            }
            Hidden::Split => sample(2, base, spread),
            Hidden::Stochastic { sigma_u: None } => sample(1, base, spread),
            Hidden::Stochastic { sigma_u: Some(sigma_u) } => {
                sample(2, base, spread);
                let (base, spread): (&mut [f32], &[f32]) = (base, spread);
                vectorised(
                    #[inline(always)]
                    move || {
                        for (base, spread) in base.iter_mut().zip(spread) {
                            *base = spread.mul_add(sigma_u, *base);
                        }
                    },
                );
            }
            Hidden::Sharpened { s0, rho, cap } => {
                let rho = |lane: usize| rho.get(first_row + lane).copied().unwrap_or(0.0);
                let s: Lanes = std::array::from_fn(|lane| (s0[pass] * rho(lane)).min(cap));
                self.layer.noise(pass, 0).fill(first_row, base.lanes_mut());
                self.unit.sharpen(a.as_chunks().0, &s, base.lanes_mut());
            }
        }
    }
}

impl Scratch {
    fn project(&mut self, tile: &Tile, panels: &[(usize, Panel)], padded: usize, beta: f32) {
        for (first_unit, panel) in panels {
            panel.project(tile, beta, &mut self.panel);
            let blocks = self.panel[..tile.rows() * panel.columns].chunks(LANES * panel.columns);
            for (rows, units) in blocks.zip(self.projected.lanes_mut().chunks_mut(padded)) {
                for (lane, row) in (0..LANES).zip(rows.chunks_exact(panel.columns)) {
                    for (unit, value) in units[*first_unit..].iter_mut().zip(row) {
                        unit[lane] = *value;
                    }
                }
            }
        }
    }
}

/// Turns a block's hidden values into its channels.
struct Reduce<'a> {
    /// V, transposed.
    by_unit: &'a [f32],
    outputs: usize,
    base: &'a [f32],
    spread: Option<&'a [f32]>,
    channels: &'a mut [f32],
}

impl WithSimd for Reduce<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let stride = LANES / S::F32_LANES;
        let (channels, base) = (vectors_mut::<S>(self.channels), vectors::<S>(self.base));
        let parts = [Some(base), self.spread.map(vectors::<S>)];
        let norms = self.outputs * parts.iter().flatten().count();
        for column in 0..stride {
            for (part, hidden) in parts.into_iter().flatten().enumerate() {
                let mut first = 0;
                while first < self.outputs {
                    let rest = Scores { simd, by_unit: self.by_unit, outputs: self.outputs, hidden, column, first };
                    let (norm, out) = ((norms + 2 * part) * stride + column, (part * self.outputs + first) * stride);
                    first += match self.outputs - first {
                        10.. => rest.write::<10>(channels, out, norm),
                        4.. => rest.write::<4>(channels, out, norm),
                        _ => rest.write::<1>(channels, out, norm),
                    };
                }
            }
            if let Some(spread) = parts[1] {
                let mut sum = simd.splat_f32s(0.0);
                for (base, spread) in base.iter().zip(spread).skip(column).step_by(stride) {
                    sum = simd.mul_add_f32s(*base, *spread, sum);
                }
                channels[(norms + 1) * stride + column] = sum;
            }
        }
    }
}

/// The scores from output `first` on, for the lanes of vector `column` of a block.
struct Scores<'a, S: Simd> {
    simd: S,
    by_unit: &'a [f32],
    outputs: usize,
    hidden: &'a [S::f32s],
    column: usize,
    first: usize,
}

impl<S: Simd> Scores<'_, S> {
    /// Writes `N` scores from `channels[out]`, and ‖h‖² at `channels[norm]`.
    #[inline(always)]
    fn write<const N: usize>(&self, channels: &mut [S::f32s], out: usize, norm: usize) -> usize {
        let (simd, stride) = (self.simd, LANES / S::F32_LANES);
        let (mut sums, mut energy) = ([simd.splat_f32s(0.0); N], simd.splat_f32s(0.0));
        for (weights, hidden) in self.by_unit.chunks_exact(self.outputs).zip(self.hidden.chunks_exact(stride)) {
            let hidden = hidden[self.column];
            for (sum, weight) in sums.iter_mut().zip(&weights[self.first..self.first + N]) {
                *sum = simd.mul_add_f32s(simd.splat_f32s(*weight), hidden, *sum);
            }
            energy = simd.mul_add_f32s(hidden, hidden, energy);
        }
        for (index, sum) in sums.into_iter().enumerate() {
            channels[out + index * stride + self.column] = sum;
        }
        channels[norm] = energy;
        N
    }
}
