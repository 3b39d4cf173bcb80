//! Passes of a net of the paper's shape, exact or with noise. Each row is projected once, for all the passes.
//!
//! Here a vector's lanes are rows, so that no sum crosses lanes and a row's result does not depend on its neighbours.

use std::mem::replace;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use nonvac_core::Parameters;
use rayon::prelude::*;

use super::hidden::HiddenBlock;
use super::panel::{MAX_COLUMNS, Panel};
use super::reduce::Reduce;
use super::tile::Tile;
use crate::request::{Hidden, Passes, VectorUnit};
use crate::simd::{Aligned, LANES, Lanes, arch};

/// Passes over some rows.
pub struct Evaluation<'a> {
    /// The rows.
    pub tiles: &'a [&'a Tile],
    /// The first row's index in the noise, and in [`Hidden::Sharpened`]'s `rho`.
    pub first_row: usize,
    /// φ.
    pub unit: &'a dyn VectorUnit,
    /// β.
    pub beta: f32,
    /// What to compute.
    pub passes: Passes<'a>,
}

/// One pass over up to [`LANES`] rows.
pub struct Block<'a> {
    /// The first row's index among all.
    pub first_row: usize,
    /// Lanes past this many mean nothing.
    pub rows: usize,
    /// The pass's number.
    pub pass: usize,
    /// As [`Passes`] lists them.
    pub channels: &'a [Lanes],
}

impl Evaluation<'_> {
    /// The result as (passes × channels) × rows.
    pub(crate) fn run(&self, weights: &Parameters) -> Vec<f32> {
        let rows: usize = self.tiles.iter().map(|tile| tile.rows()).sum();
        let channels = self.passes.channels(weights.outputs());
        let mut result = vec![0.0; self.passes.count * channels * rows];
        let mut lines: Vec<&mut [f32]> = result.chunks_mut(rows.max(1)).collect();
        let part_of = |tile: &&Tile| lines.iter_mut().filter_map(|line| line.split_off_mut(..tile.rows())).collect();
        let parts: Vec<Vec<&mut [f32]>> = self.tiles.iter().map(part_of).collect();
        let copy_tile = |(): &mut (), worker: &mut Worker, tile: &Tile, first_row, mut lines: Vec<&mut [f32]>| {
            worker.work(tile, first_row, |block| {
                let lines = &mut lines[(block.pass - self.passes.first) * channels..];
                for (line, lanes) in lines.iter_mut().zip(block.channels) {
                    line[block.first_row - first_row..][..block.rows].copy_from_slice(&lanes[..block.rows]);
                }
            });
        };
        self.share_out(weights, parts.into_iter(), || (), copy_tile);
        result
    }

    /// Shows each block to `visit` as it is made, with the state of the thread that made it, and stores nothing.
    /// Returns those states, or `None` if `stop` made it skip a tile, even if the flag is clear again by the end.
    pub fn visit<State: Send>(
        &self,
        weights: &Parameters,
        stop: &AtomicBool,
        start: impl Fn() -> State + Sync,
        visit: impl Fn(&mut State, &Block) + Sync,
    ) -> Option<Vec<State>> {
        let mut is_whole = true;
        let until_stopped = std::iter::repeat(()).take_while(|()| {
            is_whole &= !stop.load(Ordering::Relaxed);
            is_whole
        });
        let states = self.share_out(weights, until_stopped, start, |state, worker, tile, first_row, ()| {
            worker.work(tile, first_row, |block| visit(state, block));
        });
        is_whole.then_some(states)
    }

    /// Gives each tile, with its first row and one of `parts`, to the next free thread.
    fn share_out<Part, State: Send>(
        &self,
        weights: &Parameters,
        parts: impl Iterator<Item = Part> + Send,
        start: impl Fn() -> State + Sync,
        work: impl Fn(&mut State, &mut Worker, &Tile, usize, Part) + Sync,
    ) -> Vec<State> {
        let panels = Panel::all(weights.u(), weights.features());
        let by_unit: Vec<f32> = (0..weights.width())
            .flat_map(|unit| weights.v()[unit..].iter().step_by(weights.width()).copied())
            .collect();
        let firsts = self.tiles.iter().scan(self.first_row, |next, tile| Some(replace(next, *next + tile.rows())));
        let jobs = Mutex::new(self.tiles.iter().zip(firsts).zip(parts));
        let next_job = || jobs.lock().expect("no thread has failed").next();
        let thread = |_| {
            let (mut worker, mut state) = (Worker::new(self, weights, &panels, &by_unit), start());
            for ((tile, first_row), part) in std::iter::from_fn(next_job) {
                work(&mut state, &mut worker, tile, first_row, part);
            }
            state
        };
        (0..rayon::current_num_threads().min(self.tiles.len())).into_par_iter().map(thread).collect()
    }
}

/// One thread's view of the net, and its buffers.
struct Worker<'a> {
    evaluation: &'a Evaluation<'a>,
    width: usize,
    outputs: usize,
    panels: &'a [Panel],
    by_unit: &'a [f32],
    /// One panel's pre-activations, row by row.
    panel_values: Aligned,
    /// All pre-activations: blocks of rows × padded width × lanes.
    projected: Aligned,
    hidden: HiddenBlock<'a>,
    channels: Aligned,
}

impl<'a> Worker<'a> {
    fn new(evaluation: &'a Evaluation, weights: &Parameters, panels: &'a [Panel], by_unit: &'a [f32]) -> Self {
        let Evaluation { tiles, unit, beta, passes, .. } = *evaluation;
        let most_rows = tiles.iter().map(|tile| tile.rows()).max().unwrap_or(0).next_multiple_of(LANES);
        let padded_width = weights.width().next_multiple_of(LANES);
        Self {
            evaluation,
            width: weights.width(),
            outputs: weights.outputs(),
            panels,
            by_unit,
            panel_values: Aligned::zeros(most_rows * MAX_COLUMNS),
            projected: Aligned::zeros(most_rows * padded_width),
            hidden: HiddenBlock::new(unit, passes, beta, weights.width()),
            channels: Aligned::zeros(passes.channels(weights.outputs()) * LANES),
        }
    }

    fn work(&mut self, tile: &Tile, first_row: usize, mut visit: impl FnMut(&Block)) {
        let passes = self.evaluation.passes;
        self.project(tile);
        let blocks = self.projected.chunks(self.width.next_multiple_of(LANES) * LANES);
        for (start, a) in (0..tile.rows()).step_by(LANES).zip(blocks) {
            let (first_row, rows) = (first_row + start, LANES.min(tile.rows() - start));
            for pass in passes.numbers() {
                self.hidden.fill(a, first_row, pass);
                let units = ..self.width * LANES;
                arch().dispatch(Reduce {
                    by_unit: self.by_unit,
                    outputs: self.outputs,
                    base: &self.hidden.base[units],
                    spread: matches!(passes.hidden, Hidden::Split).then_some(&self.hidden.spread[units]),
                    channels: &mut self.channels,
                });
                visit(&Block { first_row, rows, pass, channels: self.channels.lanes() });
            }
        }
    }

    /// Computes a tile's pre-activations, and turns them so that lanes are rows.
    fn project(&mut self, tile: &Tile) {
        let padded_width = self.width.next_multiple_of(LANES);
        for panel in self.panels {
            panel.project(tile, self.evaluation.beta, &mut self.panel_values);
            let blocks = self.panel_values[..tile.rows() * panel.columns()].chunks(LANES * panel.columns());
            for (rows, units) in blocks.zip(self.projected.lanes_mut().chunks_mut(padded_width)) {
                for (lane, row) in (0..LANES).zip(rows.chunks_exact(panel.columns())) {
                    for (unit, value) in units[panel.first_unit..].iter_mut().zip(&row[..panel.units]) {
                        unit[lane] = *value;
                    }
                }
            }
        }
    }
}
