//! One epoch of SGD, fused: no tape, and no allocation in a step.
//!
//! Each thread owns whole panels of hidden units, which stay in its cache. The threads meet once a tile, to add up
//! the panels' shares of the scores.

use std::ops::Range;
use std::sync::RwLock;

use pulp::{Simd, WithSimd};

use super::Sizes;
use super::barrier::Barrier;
use super::loss::{cross_entropy, differentiate};
use super::panel::split;
use super::product::{vectors, vectors_mut};
use super::tile::Tile;
use super::units::{Turn, Units};
use crate::layer::{Step, VectorUnit};
use crate::simd::{Aligned, LANES, arch};

/// Below this many multiply-adds a tile, a thread costs more than it saves.
const WORK_PER_THREAD: usize = 500_000;

/// The batches of an epoch, and how to train on them.
pub struct Epoch<'a> {
    pub batches: &'a [&'a [Tile]],
    pub labels: &'a [u32],
    pub unit: &'a dyn VectorUnit,
    pub step: Step,
    pub threads: usize,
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
        let Epoch { unit, step, .. } = *self.epoch;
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
                    units.backward(turn, step.beta, &errors);
                }
                if let Some(turn) = next {
                    units.forward(turn.tile, unit, step.beta, &mut share.write().expect("no thread has failed"));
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
            differentiate(scores, outputs, turn.labels, turn.batch_rows);
        }
        for units in &panels {
            units.u.write_back(&mut u[0][within(&units.range)], features);
            units.u_velocity.write_back(&mut u[1][within(&units.range)], features);
        }
        (panels, loss as f32)
    }
}
