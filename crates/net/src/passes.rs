//! Passes of a net of the paper's shape, or of a stochastic version of it, over many rows.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};

use burn::tensor::Tensor;
use nonvac_core::{Family, Parameters};
use nonvac_kernels::offload::GpuEvaluation;
use nonvac_kernels::{Block, LANES, Lanes, Passes, Tile, VectorUnit, ops};
use rayon::prelude::*;

use crate::batches::{Batches, Storage};
use crate::model::Trainable;
use crate::module::Net;
use crate::plain_passes::plain_passes;
use crate::resident::Resident;
use crate::tensors::{regroup, to_host};

/// The floats that are read back at a time.
const SLAB_SIZE: usize = 1 << 21;

/// Enough to make projecting the rows again cheap, and few enough that a slab is soon done.
const PASSES_AT_A_TIME: usize = 32;

/// The caller asked for the work to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

/// A net with one hidden layer and no bias. Only [`Net::paper`] makes one.
#[derive(Clone, Copy)]
pub struct PaperNet<'a>(&'a Net);

impl Deref for PaperNet<'_> {
    type Target = Net;

    fn deref(&self) -> &Net {
        self.0
    }
}

impl Net {
    /// The net as the paper's theorems take it, if it has their shape.
    pub fn paper(&self) -> Option<PaperNet<'_>> {
        (self.shape().family() == Family::Paper).then_some(PaperNet(self))
    }
}

/// The result of some passes for a range of rows: one line for each pass and channel.
pub struct Lines {
    pub(crate) first_row: usize,
    pub(crate) rows: usize,
    values: Vec<f32>,
}

impl Lines {
    /// One value for each row.
    pub fn line(&self, index: usize) -> &[f32] {
        &self.values[index * self.rows..][..self.rows]
    }

    /// Shows each block of `passes` to `visit`, with the state of some thread. Returns those states.
    fn visit<State: Send>(
        &self,
        passes: Passes,
        start: impl Fn() -> State + Sync,
        visit: impl Fn(&mut State, &Block) + Sync,
    ) -> Vec<State> {
        let channels = self.values.len() / self.rows / passes.count;
        let share = self.rows.div_ceil(rayon::current_num_threads()).next_multiple_of(LANES);
        let visit_share = |first: usize| {
            let (mut state, mut lanes) = (start(), vec![[0.0; LANES]; channels]);
            for (index, pass) in passes.numbers().enumerate() {
                for row in (first..self.rows.min(first + share)).step_by(LANES) {
                    self.gather(index * channels, row, &mut lanes);
                    let (first_row, rows) = (self.first_row + row, LANES.min(self.rows - row));
                    visit(&mut state, &Block { first_row, rows, pass, channels: &lanes });
                }
            }
            state
        };
        (0..self.rows).into_par_iter().step_by(share).map(visit_share).collect()
    }

    /// Copies the rows from `start` of the lines from `first_line`, as far as they go.
    fn gather(&self, first_line: usize, start: usize, channels: &mut [Lanes]) {
        for (channel, lanes) in channels.iter_mut().enumerate() {
            let rest = &self.line(first_line + channel)[start..];
            match rest.first_chunk() {
                Some(whole) => *lanes = *whole,
                None => lanes[..rest.len()].copy_from_slice(rest),
            }
        }
    }
}

impl PaperNet<'_> {
    /// Copies U and V to the host.
    pub fn weights(&self) -> Parameters {
        self.parameters()
    }

    /// The whole result of some passes.
    pub fn lines(&self, batches: &Batches, passes: Passes) -> Lines {
        let rows = batches.rows();
        let mut values = vec![0.0; passes.count * passes.channels(self.outputs()) * rows];
        for slab in self.slabs(batches, passes) {
            for (index, line) in values.chunks_mut(rows).enumerate() {
                line[slab.first_row..][..slab.rows].copy_from_slice(slab.line(index));
            }
        }
        Lines { first_row: 0, rows, values }
    }

    /// Adds up `size` counters over every block of every pass. Integers add in any order to the same total.
    ///
    /// `counter` makes the function that one thread applies to its blocks.
    pub fn tally<F: FnMut(&Block, &mut [u64]) + Send>(
        &self,
        batches: &Batches,
        passes: Passes,
        size: usize,
        stop: &AtomicBool,
        counter: impl Fn() -> F + Sync,
    ) -> Result<Vec<u64>, Stopped> {
        let (mut total, start) = (vec![0; size], || (counter(), vec![0; size]));
        let count = |(add, counts): &mut (F, Vec<u64>), block: &Block| add(block, counts);
        let mut add_up = |states: Vec<(F, Vec<u64>)>| {
            for (_, counts) in states {
                total.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            }
            if stop.load(Ordering::Relaxed) { Err(Stopped) } else { Ok(()) }
        };
        for first in passes.numbers().step_by(PASSES_AT_A_TIME) {
            let some = Passes { first, count: PASSES_AT_A_TIME.min(passes.numbers().end - first), ..passes };
            if batches.placement().uses_cpu_kernels() {
                let states = self.evaluation(&batches.tiles(), 0, some).visit(&self.weights(), stop, start, count);
                add_up(states.ok_or(Stopped)?)?;
            } else {
                self.slabs(batches, some).try_for_each(|slab| add_up(slab.visit(some, start, count)))?;
            }
        }
        Ok(total)
    }

    fn evaluation<'e>(&'e self, tiles: &'e [&Tile], first_row: usize, passes: Passes<'e>) -> ops::Evaluation<'e> {
        let architecture = self.architecture();
        let unit = architecture.unit.vector().expect("rows are packed only for a unit with vector code");
        ops::Evaluation { tiles, first_row, unit, beta: architecture.beta as f32, passes }
    }

    /// All the passes, for one range of rows after another.
    pub(crate) fn slabs<'s>(&'s self, batches: &'s Batches, passes: Passes<'s>) -> impl Iterator<Item = Lines> + 's {
        let lines = passes.count * passes.channels(self.outputs());
        let results: Box<dyn Iterator<Item = Vec<f32>> + 's> = match &batches.storage {
            Storage::Resident(resident) => Box::new(self.gpu_slabs(batches, resident, passes, lines)),
            Storage::Tiles(_) => Box::new(self.tuned_slabs(batches, passes, lines).map(to_host)),
            Storage::Tensors(_) => Box::new(self.plain_slabs(batches, passes, lines).map(to_host)),
            Storage::Unpacked => unreachable!("rows stay unpacked only for a convolution"),
        };
        results.scan(0, move |next_row, values| {
            let (first_row, rows) = (*next_row, values.len() / lines);
            *next_row += rows;
            Some(Lines { first_row, rows, values })
        })
    }

    fn tuned_slabs(&self, batches: &Batches, passes: Passes, lines: usize) -> impl Iterator<Item = Tensor<2>> {
        let tiles = batches.tiles();
        let at_a_time =
            (SLAB_SIZE / lines * tiles.len()).div_ceil(batches.rows().max(1)).max(rayon::current_num_threads());
        (0..tiles.len()).step_by(at_a_time).scan(0, move |next_row, start| {
            let (tiles, first_row) = (&tiles[start..tiles.len().min(start + at_a_time)], *next_row);
            *next_row += tiles.iter().map(|tile| tile.rows()).sum::<usize>();
            let [u, v] = self.tensors().try_into().expect("it has the paper's shape");
            Some(ops::evaluate(u, v, &self.evaluation(tiles, first_row, passes)))
        })
    }

    fn gpu_slabs(
        &self,
        batches: &Batches,
        resident: &Resident,
        passes: Passes,
        lines: usize,
    ) -> impl Iterator<Item = Vec<f32>> {
        let (architecture, weights) = (self.architecture(), self.tensors());
        let unit =
            architecture.unit.vector().and_then(VectorUnit::formula).expect("only such a unit has resident rows");
        let most_rows = batches.placement().chunk_rows(weights[0].dims()[0].max(lines));
        resident.spans(0..batches.rows(), most_rows).scan(0, move |next_row, (page, rows)| {
            let first_row = std::mem::replace(next_row, *next_row + rows.len());
            let (weights, beta) = ([&weights[0], &weights[1]], architecture.beta as f32);
            Some(resident.kernels().evaluate(&GpuEvaluation { weights, page, rows, first_row, unit, beta, passes }))
        })
    }

    /// Makes no more read-backs than passes, where the device allows.
    fn plain_slabs(&self, batches: &Batches, passes: Passes, lines: usize) -> impl Iterator<Item = Tensor<2>> {
        let placement = batches.placement();
        let chunk_rows = placement.chunk_rows(self.widest().max(lines));
        let results = batches.chunks(chunk_rows).scan(0, move |next_row, rows| {
            let first_row = *next_row;
            *next_row += rows.dims()[0];
            Some(plain_passes(self, rows, first_row, passes))
        });
        let least_rows = (SLAB_SIZE / lines).max(batches.rows().div_ceil(passes.count));
        let most_rows = (least_rows + chunk_rows).min(placement.largest_tensor() / lines).max(1);
        regroup(results, most_rows).map(Tensor::transpose)
    }
}
