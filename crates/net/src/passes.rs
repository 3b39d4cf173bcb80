//! Passes of the net, or of a stochastic twin, over many rows.

use burn::tensor::Tensor;
use nonvac_kernels::noise::Noise;
use nonvac_kernels::{Hidden, LANES, Lanes, Layer, ops};
use rayon::prelude::*;

use crate::batches::{Batches, regroup};
use crate::module::{Net, to_device, to_host};

/// The floats that are read back at a time, unless one pass alone has more.
const SLAB_SIZE: usize = 1 << 21;

/// A [`Layer`]'s result for a range of rows: one line for each pass and channel.
pub struct Table {
    first_row: usize,
    rows: usize,
    values: Vec<f32>,
}

impl Table {
    pub fn line(&self, index: usize) -> &[f32] {
        &self.values[index * self.rows..][..self.rows]
    }
}

/// One pass over up to [`LANES`] rows. Lanes past `rows` mean nothing.
pub struct Block<'a> {
    pub first_row: usize,
    pub rows: usize,
    pub pass: usize,
    pub channels: &'a [Lanes],
}

impl Net {
    /// One pass without noise: a line for each score, then one for ‖h‖².
    pub fn evaluate(&self, batches: &Batches, hidden: Hidden) -> Table {
        let layer = Layer { hidden, beta: self.architecture().beta as f32, passes: 1, noise: Noise::new(0, 0) };
        self.table(batches, layer)
    }

    /// A layer's whole result.
    pub fn table(&self, batches: &Batches, layer: Layer) -> Table {
        let rows = batches.rows();
        let mut values = vec![0.0; layer.passes * layer.channels(self.outputs()) * rows];
        self.for_each_slab(batches, layer, |slab| {
            for (index, line) in values.chunks_mut(rows).enumerate() {
                line[slab.first_row..][..slab.rows].copy_from_slice(slab.line(index));
            }
        });
        Table { first_row: 0, rows, values }
    }

    /// Adds up `size` counters over every block of every pass. Integers add in any order to the same total.
    ///
    /// `counter` makes the function that one thread applies to its blocks.
    pub fn tally<F: FnMut(&Block, &mut [u64])>(
        &self,
        batches: &Batches,
        layer: Layer,
        size: usize,
        counter: impl Fn() -> F + Sync,
    ) -> Vec<u64> {
        let (mut total, count) = (vec![0; size], layer.channels(self.outputs()));
        self.for_each_slab(batches, layer, |slab| {
            let share = slab.rows.div_ceil(rayon::current_num_threads()).next_multiple_of(LANES);
            let tally = |first: usize| {
                let (mut counts, mut channels, mut add) = (vec![0; size], vec![[0.0; LANES]; count], counter());
                for pass in 0..layer.passes {
                    for start in (first..slab.rows.min(first + share)).step_by(LANES) {
                        let rows = LANES.min(slab.rows - start);
                        for (channel, lanes) in channels.iter_mut().enumerate() {
                            let rest = &slab.line(pass * count + channel)[start..];
                            match rest.first_chunk() {
                                Some(whole) => *lanes = *whole,
                                None => lanes[..rows].copy_from_slice(rest),
                            }
                        }
                        add(&Block { first_row: slab.first_row + start, rows, pass, channels: &channels }, &mut counts);
                    }
                }
                counts
            };
            for counts in (0..slab.rows).into_par_iter().step_by(share).map(tally).collect::<Vec<_>>() {
                total.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            }
        });
        total
    }

    /// Computes all passes of a range of rows at a time, in no more read-backs than passes where the device allows.
    fn for_each_slab(&self, batches: &Batches, layer: Layer, mut visit: impl FnMut(&Table)) {
        let placement = batches.placement();
        let lines = layer.passes * layer.channels(self.outputs());
        let least_rows = (SLAB_SIZE / lines).max(batches.rows().div_ceil(layer.passes));
        let mut first_row = 0;
        let mut read = |result: Tensor<2>| {
            let (first, rows) = (first_row, result.dims()[1]);
            visit(&Table { first_row: first, rows, values: to_host(result) });
            first_row += rows;
        };
        let mut next_row = 0;
        if placement.is_tuned() {
            let unit = self.architecture().unit.vector().expect("rows are packed only for a unit with vector code");
            let tiles = batches.tiles();
            for tiles in tiles.chunks((least_rows * tiles.len()).div_ceil(batches.rows().max(1)).max(1)) {
                let [u, v] = self.tensors();
                read(ops::sweep(u, v, &ops::Sweep { tiles, first_row: next_row, unit, layer }));
                next_row += tiles.iter().map(|tile| tile.rows()).sum::<usize>();
            }
        } else {
            let [width, features] = self.tensors()[0].dims();
            let chunk_rows = placement.chunk_rows(width.max(features).max(lines));
            let results = batches.chunks(chunk_rows).map(|rows| {
                let first = next_row;
                next_row += rows.dims()[0];
                self.plain_passes(rows, first, layer)
            });
            let most_rows = (least_rows + chunk_rows).min(placement.largest_tensor() / lines).max(1);
            regroup(results, most_rows).for_each(|slab| read(slab.transpose()));
        }
    }

    /// The tensor twin of the tuned pass, as rows × (passes × channels).
    fn plain_passes(&self, rows: Tensor<2>, first_row: usize, layer: Layer) -> Tensor<2> {
        let (unit, beta) = (&self.architecture().unit, self.architecture().beta);
        let (a, [_, v]) = (self.project(rows), self.tensors());
        let scores = |hidden: &Tensor<2>| hidden.clone().matmul(v.clone().transpose());
        let inner = |a: &Tensor<2>, b: &Tensor<2>| (a.clone() * b.clone()).sum_dim(1);
        let pass = |pass: usize| {
            let noise = |draw: usize| ops::normal_like(&a, layer.noise(pass, draw as u32), first_row);
            let sample = || unit.sample(a.clone(), beta, &(0..unit.draws()).map(noise).collect::<Vec<_>>());
            let split = || {
                let sample = sample();
                (sample.base, sample.spread.expect("a unit with scales gives a spread"))
            };
            let hidden = match layer.hidden {
                Hidden::Linear => a.clone(),
                Hidden::Exact => unit.activate(a.clone()),
                Hidden::Stochastic { sigma_u: None } => sample().base,
                Hidden::Stochastic { sigma_u: Some(sigma_u) } => {
                    let (base, spread) = split();
                    base + spread * sigma_u
                }
                Hidden::Split => {
                    let (base, spread) = split();
                    let norms = [inner(&base, &base), inner(&base, &spread), inner(&spread, &spread)];
                    return [&[scores(&base), scores(&spread)], &norms[..]].concat();
                }
                Hidden::Sharpened { s0, rho, cap } => {
                    let count = a.dims()[0];
                    let s = rho[first_row..][..count].iter().map(|rho| (s0[pass] * rho).min(cap)).collect();
                    let s = to_device(s, [count, 1], &a.device());
                    let sharpened = unit.sharpened().expect("only a unit with a sharpened form is sharpened");
                    sharpened.sharpen(a.clone() + noise(0) * s.clone(), s)
                }
            };
            vec![scores(&hidden), inner(&hidden, &hidden)]
        };
        Tensor::cat((0..layer.passes).flat_map(pass).collect(), 1)
    }
}

impl Batches {
    /// The sum of x̂x̂ᵀ over rows that were prepared for training.
    pub fn second_moment(&self) -> Vec<f32> {
        let (placement, features) = (self.placement(), self.features());
        if placement.is_tuned() {
            return to_host(ops::second_moment(&self.tiles(), features, placement.device()));
        }
        let band_rows = placement.chunk_rows(features);
        let band = |first: usize| {
            let count = band_rows.min(features - first);
            let products = self.chunks(band_rows).map(|x| x.clone().narrow(1, first, count).transpose().matmul(x));
            to_host(products.reduce(|a, b| a + b).expect("there are rows"))
        };
        (0..features).step_by(band_rows).flat_map(band).collect()
    }
}
