//! Passes of a net of the paper's shape, exact or with noise. Each row is projected once, for all the passes.
//!
//! Here a vector's lanes are rows, so that no sum crosses lanes and a row's result does not depend on its neighbours.

use std::sync::Mutex;

use nonvac_data::Weights;
use rayon::prelude::*;

use super::hidden::HiddenBlock;
use super::panel::{MAX_COLUMNS, Panel};
use super::reduce::Reduce;
use super::tile::Tile;
use crate::request::{Hidden, Passes, VectorUnit};
use crate::simd::{Aligned, LANES, arch};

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

/// One tile, and its part of each line of the result.
struct Job<'a> {
    tile: &'a Tile,
    first_row: usize,
    lines: Vec<&'a mut [f32]>,
}

impl Evaluation<'_> {
    /// The result as (passes × channels) × rows.
    pub(crate) fn run(&self, weights: &Weights) -> Vec<f32> {
        let panels = Panel::all(&weights.u, weights.features);
        let by_unit: Vec<f32> =
            (0..weights.width).flat_map(|unit| weights.v[unit..].iter().step_by(weights.width).copied()).collect();
        let rows: usize = self.tiles.iter().map(|tile| tile.rows()).sum();
        let mut result = vec![0.0; self.passes.count * self.passes.channels(weights.outputs) * rows];

        let jobs = Mutex::new(self.jobs(&mut result, rows).into_iter());
        let next_job = || jobs.lock().expect("no thread has failed").next();
        (0..rayon::current_num_threads().min(self.tiles.len())).into_par_iter().for_each(|_| {
            let mut worker = Worker::new(self, weights, &panels, &by_unit);
            std::iter::from_fn(next_job).for_each(|job| worker.work(job));
        });
        result
    }

    fn jobs<'a>(&'a self, result: &'a mut [f32], rows: usize) -> Vec<Job<'a>> {
        let mut lines: Vec<&mut [f32]> = result.chunks_mut(rows.max(1)).collect();
        let mut next_row = self.first_row;
        let job = |&tile: &&'a Tile| {
            let lines = lines.iter_mut().filter_map(|line| line.split_off_mut(..tile.rows())).collect();
            next_row += tile.rows();
            Job { tile, first_row: next_row - tile.rows(), lines }
        };
        self.tiles.iter().map(job).collect()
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
    fn new(evaluation: &'a Evaluation, weights: &Weights, panels: &'a [Panel], by_unit: &'a [f32]) -> Self {
        let Evaluation { tiles, unit, beta, passes, .. } = *evaluation;
        let most_rows = tiles.iter().map(|tile| tile.rows()).max().unwrap_or(0).next_multiple_of(LANES);
        let padded_width = weights.width.next_multiple_of(LANES);
        Self {
            evaluation,
            width: weights.width,
            outputs: weights.outputs,
            panels,
            by_unit,
            panel_values: Aligned::zeros(most_rows * MAX_COLUMNS),
            projected: Aligned::zeros(most_rows * padded_width),
            hidden: HiddenBlock::new(unit, passes, beta, weights.width),
            channels: Aligned::zeros(passes.channels(weights.outputs) * LANES),
        }
    }

    fn work(&mut self, Job { tile, first_row, mut lines }: Job) {
        let passes = self.evaluation.passes;
        self.project(tile);
        let blocks = self.projected.chunks(self.width.next_multiple_of(LANES) * LANES);
        for (start, a) in (0..tile.rows()).step_by(LANES).zip(blocks) {
            let used = LANES.min(tile.rows() - start);
            for (pass, lines) in passes.numbers().zip(lines.chunks_mut(passes.channels(self.outputs))) {
                self.hidden.fill(a, first_row + start, pass);
                let units = ..self.width * LANES;
                arch().dispatch(Reduce {
                    by_unit: self.by_unit,
                    outputs: self.outputs,
                    base: &self.hidden.base[units],
                    spread: matches!(passes.hidden, Hidden::Split).then_some(&self.hidden.spread[units]),
                    channels: &mut self.channels,
                });
                for (line, lanes) in lines.iter_mut().zip(self.channels.lanes()) {
                    line[start..start + used].copy_from_slice(&lanes[..used]);
                }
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
