//! One epoch of SGD, fused: no tape, and no allocation in a step.
//!
//! Each thread owns whole panels of hidden units, which stay in its cache. The threads meet once a tile, to add up
//! the panels' shares of the scores.

use std::ops::Range;
use std::sync::RwLock;

use pulp::{Simd, WithSimd};

use super::Sizes;
use super::barrier::Barrier;
use super::panel::{Panel, split};
use super::product::{Operand, group_from, vectors, vectors_mut};
use super::tile::{GROUP, NO_LINE, Tile};
use crate::layer::{Step, VectorUnit};
use crate::math::exp_negative;
use crate::simd::{Aligned, LANES, arch, prefetch, vectorised};

/// Below this many multiply-adds a tile, a thread costs more than it saves.
const WORK_PER_THREAD: usize = 500_000;

/// A smaller velocity becomes 0, before it decays into the slow subnormal range.
const LEAST_VELOCITY: f32 = 1e-30;

/// The batches of an epoch, and how to train on them.
pub struct Epoch<'a> {
    pub batches: &'a [&'a [Tile]],
    pub labels: &'a [u32],
    pub unit: &'a dyn VectorUnit,
    pub step: Step,
    pub threads: usize,
}

/// One tile's part in its batch's update.
#[derive(Clone, Copy)]
struct Turn<'a> {
    tile: &'a Tile,
    labels: &'a [u32],
    batch_rows: usize,
    in_last_batch: bool,
    /// μ for a batch's first tile, and 1 after it.
    decay: f32,
    /// The learning rate for a batch's last tile, and 0 before it.
    rate: f32,
}

/// The weights of some hidden units, and their values on the current tile.
struct Units {
    range: Range<usize>,
    outputs: usize,
    u: Panel,
    u_velocity: Panel,
    /// Outputs × columns.
    v: Aligned,
    v_velocity: Aligned,
    /// Columns × padded outputs.
    v_transposed: Aligned,
    hidden: Aligned,
    /// φ′, and then the loss's gradient in u·x̂.
    slope: Aligned,
}

impl Units {
    fn new(range: Range<usize>, sizes: Sizes, [u, u_velocity]: [&[f32]; 2], [v, v_velocity]: [&[f32]; 2]) -> Self {
        let columns = range.len().next_multiple_of(LANES);
        let own_columns = |matrix: &[f32]| {
            let mut part = Aligned::zeros(sizes.outputs * columns);
            for (line, row) in part.chunks_mut(columns).zip(matrix.chunks(sizes.width)) {
                line[..range.len()].copy_from_slice(&row[range.clone()]);
            }
            part
        };
        Self {
            outputs: sizes.outputs,
            u: Panel::transposed(u, sizes.features),
            u_velocity: Panel::transposed(u_velocity, sizes.features),
            v: own_columns(v),
            v_velocity: own_columns(v_velocity),
            v_transposed: Aligned::zeros(columns * sizes.outputs.next_multiple_of(LANES)),
            hidden: Aligned::zeros(Tile::MAX_ROWS * columns),
            slope: Aligned::zeros(Tile::MAX_ROWS * columns),
            range,
        }
    }

    fn forward(&mut self, tile: &Tile, epoch: &Epoch, scores: &mut [f32]) {
        let (columns, padded_outputs) = (self.u.columns, self.outputs.next_multiple_of(LANES));
        let used = tile.rows() * columns;
        self.u.project(tile, epoch.step.beta, &mut self.hidden);
        epoch.unit.activate(&mut self.hidden[..used], &mut self.slope[..used]);
        for (output, row) in self.v.chunks(columns).enumerate() {
            for (line, weight) in self.v_transposed.chunks_exact_mut(padded_outputs).zip(row) {
                line[output] = *weight;
            }
        }
        arch().dispatch(Score { units: self, rows: tile.rows(), scores });
    }
}

struct Score<'a> {
    units: &'a Units,
    rows: usize,
    scores: &'a mut [f32],
}

impl WithSimd for Score<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (units, scores) = (self.units, vectors_mut::<S>(self.scores));
        Operand::new(simd, &units.v_transposed, units.outputs.next_multiple_of(LANES)).multiply_dense(
            &units.hidden,
            self.rows,
            units.u.columns,
            units.range.len(),
            #[inline(always)]
            |index: usize, sum| scores[index] = sum,
        );
    }
}

struct Backward<'a> {
    units: &'a mut Units,
    turn: Turn<'a>,
    beta: f32,
    /// The loss's gradient in the scores: rows × padded outputs.
    errors: &'a [f32],
}

/// Folds one vector of the gradient into the velocity, and the velocity into the weights.
#[inline(always)]
fn update<S: Simd>(simd: S, turn: &Turn, weight: &mut S::f32s, velocity: &mut S::f32s, gradient: S::f32s) {
    let moved = simd.mul_add_f32s(simd.splat_f32s(turn.decay), *velocity, gradient);
    let negligible = simd.less_than_f32s(simd.abs_f32s(moved), simd.splat_f32s(LEAST_VELOCITY));
    *velocity = simd.select_f32s(negligible, simd.splat_f32s(0.0), moved);
    *weight = simd.mul_add_f32s(simd.splat_f32s(-turn.rate), *velocity, *weight);
}

impl WithSimd for Backward<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { units, turn, beta, errors } = self;
        let (rows, columns, outputs) = (turn.tile.rows(), units.u.columns, units.outputs);
        let padded_outputs = outputs.next_multiple_of(LANES);

        let (beta, slope) = (simd.splat_f32s(beta), vectors_mut::<S>(&mut units.slope));
        Operand::new(simd, &units.v, columns).multiply_dense(
            errors,
            rows,
            padded_outputs,
            outputs,
            #[inline(always)]
            |index: usize, sum| slope[index] = simd.mul_f32s(simd.mul_f32s(beta, sum), slope[index]),
        );

        let (v, velocity) = (vectors_mut::<S>(&mut units.v), vectors_mut::<S>(&mut units.v_velocity));
        for first in (0..outputs).step_by(GROUP) {
            let by_row = errors[..rows * padded_outputs].chunks_exact(padded_outputs);
            Operand::new(simd, &units.hidden, columns).multiply(
                group_from(first, outputs),
                by_row.map(|row| row.as_chunks::<GROUP>().0[first / GROUP]).enumerate(),
                #[inline(always)]
                |index: usize, sum| update(simd, &turn, &mut v[index], &mut velocity[index], sum),
            );
        }

        let (u, velocity) = (vectors_mut::<S>(&mut units.u.values), vectors_mut::<S>(&mut units.u_velocity.values));
        let gradient = Operand::new(simd, &units.slope, columns);
        for group in turn.tile.by_column.groups() {
            // In a wide net these rows have left the cache, and the product takes long enough to hide their return.
            for line in group.lines.into_iter().filter(|line| *line != NO_LINE) {
                for first in (line * columns..).step_by(LANES).take(columns / LANES) {
                    prefetch(u.as_ptr().cast::<f32>().wrapping_add(first));
                    prefetch(velocity.as_ptr().cast::<f32>().wrapping_add(first));
                }
            }
            gradient.multiply(
                group.lines,
                group.entries(),
                #[inline(always)]
                |index: usize, sum| update(simd, &turn, &mut u[index], &mut velocity[index], sum),
            );
        }
    }
}

/// The cross-entropy of one row's scores. One score means the logistic loss.
pub fn cross_entropy(scores: &[f32], label: u32) -> f64 {
    let pair = [0.0, scores[0]];
    let scores = if scores.len() == 1 { &pair } else { scores };
    let top = f64::from(scores.iter().copied().fold(f32::MIN, f32::max));
    let total: f64 = scores.iter().map(|score| libm::exp(f64::from(*score) - top)).sum();
    top + libm::log(total) - f64::from(scores[label as usize])
}

/// Replaces each row's scores by the gradient of the batch's mean cross-entropy in them.
fn differentiate(scores: &mut [f32], outputs: usize, turn: &Turn) {
    let (stride, share) = (outputs.next_multiple_of(LANES), 1.0 / turn.batch_rows as f32);
    vectorised(
        #[inline(always)]
        || {
            // The logistic loss is the softmax loss of the scores (f, 0), in which label 1 comes first.
            let classes = outputs.max(2);
            for row in scores.chunks_exact_mut(stride) {
                let top = row[..classes].iter().fold(f32::MIN, |top, &score| if score > top { score } else { top });
                for lanes in row.as_chunks_mut::<LANES>().0 {
                    *lanes = lanes.map(|score| score - top);
                }
            }
            for score in scores.iter_mut() {
                *score = exp_negative(if *score > 0.0 { 0.0 } else { *score });
            }
            for (row, label) in scores.chunks_exact_mut(stride).zip(turn.labels) {
                let scale = share / row[..classes].iter().sum::<f32>();
                for lanes in row.as_chunks_mut::<LANES>().0 {
                    *lanes = lanes.map(|weight| weight * scale);
                }
                row[if outputs == 1 { 1 - *label } else { *label } as usize] -= share;
            }
        },
    );
}

struct Add<'a>(&'a mut [f32], &'a [f32]);

impl WithSimd for Add<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (sum, share) in vectors_mut::<S>(self.0).iter_mut().zip(vectors::<S>(self.1)) {
            *sum = simd.add_f32s(*sum, *share);
        }
    }
}

impl<'a> Epoch<'a> {
    fn turns(&self) -> Vec<Turn<'a>> {
        let (mut turns, mut labels) = (Vec::new(), self.labels);
        for (batch, tiles) in self.batches.iter().enumerate() {
            let batch_rows = tiles.iter().map(Tile::rows).sum();
            for (index, tile) in tiles.iter().enumerate() {
                assert!(tile.trains(), "the tile was not packed for training");
                turns.push(Turn {
                    tile,
                    labels: labels.split_off(..tile.rows()).expect("a label for each row"),
                    batch_rows,
                    in_last_batch: batch + 1 == self.batches.len(),
                    decay: if index == 0 { self.step.momentum } else { 1.0 },
                    rate: if index + 1 == tiles.len() { self.step.learning_rate } else { 0.0 },
                });
            }
        }
        turns
    }

    /// Trains `u` and `v`, each given with its velocity. Returns the last batch's loss before its update.
    pub(crate) fn run(&self, sizes: Sizes, [u, u_velocity]: [&mut [f32]; 2], mut v: [&mut [f32]; 2]) -> f32 {
        let (turns, panels) = (self.turns(), split(sizes.width));
        let work = turns.first().map_or(0, |turn| turn.tile.work() * sizes.width);
        let threads = self.threads.min(panels.len()).min(work / WORK_PER_THREAD).max(1);
        // Two sets of shares, so that a thread can start on the next tile while another still reads this one's.
        let share = || RwLock::new(Aligned::zeros(Tile::MAX_ROWS * sizes.outputs.next_multiple_of(LANES)));
        let shares = [(); 2].map(|()| panels.iter().map(|_| share()).collect());
        let team = Team { epoch: self, sizes, turns, panels, shares, barrier: Barrier::new(threads) };

        let (mut u, mut u_velocity) = (u, u_velocity);
        let v_before = [&*v[0], &*v[1]];
        let mut jobs = (0..threads).map(|thread| {
            let own = thread * team.panels.len() / threads..(thread + 1) * team.panels.len() / threads;
            let values = (team.panels[own.end - 1].end - team.panels[own.start].start) * sizes.features;
            let rows = [&mut u, &mut u_velocity].map(|rest| rest.split_off_mut(..values).expect("a row for each unit"));
            let team = &team;
            move || team.work(own, rows, v_before)
        });
        let (units, loss) = std::thread::scope(|scope| {
            let first = jobs.next().expect("at least one thread");
            let others: Vec<_> = jobs.map(|job| scope.spawn(job)).collect();
            let (mut units, loss) = first();
            for other in others {
                units.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).0);
            }
            (units, loss)
        });
        for units in units {
            for (matrix, part) in v.iter_mut().zip([&units.v, &units.v_velocity]) {
                for (row, line) in matrix.chunks_mut(sizes.width).zip(part.chunks(units.u.columns)) {
                    row[units.range.clone()].copy_from_slice(&line[..units.range.len()]);
                }
            }
        }
        loss
    }
}

/// What the threads of an epoch share.
struct Team<'a> {
    epoch: &'a Epoch<'a>,
    sizes: Sizes,
    turns: Vec<Turn<'a>>,
    panels: Vec<Range<usize>>,
    shares: [Vec<RwLock<Aligned>>; 2],
    barrier: Barrier,
}

impl Team<'_> {
    /// Trains the `own` panels, whose rows of U and of its velocity are `u`.
    fn work(&self, own: Range<usize>, u: [&mut [f32]; 2], v: [&[f32]; 2]) -> (Vec<Units>, f32) {
        let Sizes { features, outputs, .. } = self.sizes;
        let mut member = self.barrier.join();
        let first_unit = self.panels[own.start].start;
        let within = |range: &Range<usize>| (range.start - first_unit) * features..(range.end - first_unit) * features;
        let load = |range: &Range<usize>| {
            Units::new(range.clone(), self.sizes, [&u[0][within(range)], &u[1][within(range)]], v)
        };
        let mut panels: Vec<Units> = self.panels[own.clone()].iter().map(load).collect();
        let stride = outputs.next_multiple_of(LANES);
        let (mut errors, mut loss) = (Aligned::zeros(Tile::MAX_ROWS * stride), 0.0);
        for index in 0..=self.turns.len() {
            let (previous, next) = (index.checked_sub(1).map(|index| self.turns[index]), self.turns.get(index));
            // A panel goes forward straight after its update, while its weights are still in the cache.
            for (units, share) in panels.iter_mut().zip(&self.shares[index % 2][own.clone()]) {
                if let Some(turn) = previous {
                    arch().dispatch(Backward { units, turn, beta: self.epoch.step.beta, errors: &errors });
                }
                if let Some(turn) = next {
                    units.forward(turn.tile, self.epoch, &mut share.write().expect("no thread has failed"));
                }
            }
            let Some(turn) = next else { break };
            member.wait();
            let scores = &mut errors[..turn.tile.rows() * stride];
            scores.fill(0.0);
            for share in &self.shares[index % 2] {
                arch().dispatch(Add(scores, &share.read().expect("no thread has failed")));
            }
            if turn.in_last_batch {
                let rows = scores.chunks(stride).zip(turn.labels);
                let total: f64 = rows.map(|(row, label)| cross_entropy(&row[..outputs], *label)).sum();
                loss += total / turn.batch_rows as f64;
            }
            differentiate(scores, outputs, turn);
        }
        for units in &panels {
            units.u.write_back(&mut u[0][within(&units.range)], features);
            units.u_velocity.write_back(&mut u[1][within(&units.range)], features);
        }
        (panels, loss as f32)
    }
}
