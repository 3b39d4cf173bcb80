//! One epoch of training, fused: there is no tape.
//!
//! Each thread owns whole panels of the first hidden layer, which stay in its cache. The threads meet once a tile, to
//! add up the panels' shares of the second layer's output.
//!
//! When steps are short, a run also tries one thread, and keeps the faster.

use std::ops::Range;
use std::sync::{OnceLock, RwLock};
use std::thread;

use nonvac_core::Parameters;
use pulp::{Simd, WithSimd};

use super::barrier::Barrier;
use super::panel::split;
use super::probe;
use super::product::{vectors, vectors_mut};
use super::tail::Tail;
use super::tile::Tile;
use super::trained::{Fold, TileStep};
use super::units::Units;
use crate::request::{Step, Update, VectorUnit};
use crate::simd::{Aligned, LANES, arch};

/// Below this many multiply-adds a tile, a thread costs more than it saves.
const WORK_PER_THREAD: usize = 500_000;

/// The batches of an epoch, and how to train on them.
pub struct Epoch<'a> {
    /// The tiles of each batch.
    pub batches: &'a [&'a [Tile]],
    /// One for each batch.
    pub steps: &'a [Step],
    /// One for each row.
    pub labels: &'a [u32],
    /// What multiplies each row's loss. Nothing of a row of weight 0 reaches the weights.
    pub row_weights: Option<&'a [f32]>,
    /// φ.
    pub unit: &'a dyn VectorUnit,
    /// Multiplies the first layer's output.
    pub beta: f32,
    /// The optimiser.
    pub update: Update<'a>,
    /// The most threads to use. They change no result.
    pub threads: usize,
}

impl<'a> Epoch<'a> {
    /// Trains `weights_and_state[0]`. The others are the optimiser's state. Returns the last batch's loss before its update.
    pub fn run(&self, weights_and_state: &mut [Parameters]) -> f32 {
        if weights_and_state[0].layers.len() == 1 {
            return probe::train(weights_and_state, &self.tile_steps(), self.update, self.beta);
        }
        self.run_with(weights_and_state, thread::Builder::new)
    }

    pub(super) fn run_with(&self, weights_and_state: &mut [Parameters], builder: impl Fn() -> thread::Builder) -> f32 {
        let (parts, second) = (self.tile_steps(), &weights_and_state[0].layers[1]);
        let panels = split(second.inputs);
        // A wide second layer is work that the threads share too.
        let deep_work = if weights_and_state[0].layers.len() > 2 { 3 * Tile::MAX_ROWS * second.outputs } else { 0 };
        let work = parts.first().map_or(0, |part| (part.tile.work() + deep_work) * second.inputs);
        let wanted = self.threads.min(panels.len()).min(work / WORK_PER_THREAD).max(1);
        // Two sets of shares, so that a thread can start on the next tile while another still reads this one's.
        let share = || RwLock::new(Aligned::zeros(Tile::MAX_ROWS * second.outputs.next_multiple_of(LANES)));
        let shares = [(); 2].map(|()| panels.iter().map(|_| share()).collect());
        let team = &Team { epoch: self, weights_and_state, parts, panels, shares, barrier: OnceLock::new() };

        let (units, tail, loss) = thread::scope(|scope| {
            // The work is divided among the threads that did start, so none waits for one that did not.
            let start = |thread| builder().spawn_scoped(scope, move || team.work(thread)).ok();
            let others: Vec<_> = (1..wanted).map_while(start).collect();
            team.barrier.get_or_init(|| Barrier::new(others.len() + 1));
            let (mut units, tail, loss) = team.work(0);
            for other in others {
                units.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).0);
            }
            (units, tail, loss)
        });
        units.into_iter().for_each(|units| units.store(weights_and_state));
        tail.store(weights_and_state);
        loss
    }

    fn tile_steps(&self) -> Vec<TileStep<'a>> {
        let (mut parts, mut first_row) = (Vec::new(), 0);
        for (batch, tiles) in self.batches.iter().enumerate() {
            let batch_rows = tiles.iter().map(Tile::rows).sum();
            for (index, tile) in tiles.iter().enumerate() {
                assert!(tile.trains(), "the tile was not packed for training");
                let rows = first_row..first_row + tile.rows();
                first_row = rows.end;
                let step = (index + 1 == tiles.len()).then_some(self.steps[batch]);
                parts.push(TileStep {
                    tile,
                    labels: &self.labels[rows.clone()],
                    row_weights: self.row_weights.map(|weights| &weights[rows]),
                    batch_rows,
                    in_last_batch: batch + 1 == self.batches.len(),
                    update: self.update,
                    step,
                    fold: Fold::new(self.update, index == 0, step),
                });
            }
        }
        parts
    }
}

/// What the threads of an epoch share.
struct Team<'a> {
    epoch: &'a Epoch<'a>,
    weights_and_state: &'a [Parameters],
    parts: Vec<TileStep<'a>>,
    panels: Vec<Range<usize>>,
    shares: [Vec<RwLock<Aligned>>; 2],
    barrier: OnceLock<Barrier>,
}

impl Team<'_> {
    /// Trains one thread's panels, and its copy of the tail.
    fn work(&self, thread: usize) -> (Vec<Units>, Tail, f32) {
        let Epoch { unit, beta, update, .. } = *self.epoch;
        let barrier = self.barrier.wait();
        let mut member = barrier.join();
        let edge = |thread: usize| thread * self.panels.len() / barrier.threads();
        let own = edge(thread)..edge(thread + 1);
        let load = |units: &Range<usize>| Units::load(self.weights_and_state, update, units.clone());
        let mut panels: Vec<Units> = self.panels[own.clone()].iter().map(load).collect();
        let (mut tail, mut loss) = (Tail::load(self.weights_and_state, update), 0.0);
        for index in 0..=self.parts.len() {
            let (previous, next) = (index.checked_sub(1).map(|index| &self.parts[index]), self.parts.get(index));
            // A panel goes forward straight after its update, while its weights are still in the cache.
            for (units, share) in panels.iter_mut().zip(&self.shares[index % 2][own.clone()]) {
                if let Some(part) = previous {
                    units.backward(part, beta, tail.errors());
                }
                if let Some(part) = next {
                    units.forward(part, unit, beta, &mut share.write().expect("no thread has failed"));
                }
            }
            let Some(part) = next else { break };
            member.wait();
            let sums = tail.input(part.tile.rows());
            sums.fill(0.0);
            for share in &self.shares[index % 2] {
                arch().dispatch(Add(sums, &share.read().expect("no thread has failed")));
            }
            loss += tail.train(part, unit);
        }
        (panels, tail, loss as f32)
    }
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
