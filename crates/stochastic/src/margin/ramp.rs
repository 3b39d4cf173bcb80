//! The margin certificate's mean loss, whose scales come from the prefix net G and never from F.

use std::sync::atomic::AtomicBool;

use nonvac_bounds::margin::{G_GRID, MAX_DEVIATION, MarginCell};
use nonvac_core::BoundSet;
use nonvac_kernels::noise::Noise;
use nonvac_kernels::{Block, Hidden, Passes, vectorised};
use nonvac_net::{PaperNet, ScoredRow, UnitRows};
use rayon::prelude::*;

use super::covariance::Covariance;
use super::gaps::all_gaps;
use super::ramp_block::{RampBlock, Scales, Slope, UNIT};
use crate::leads::lanes_of;
use crate::passes::tally;
use crate::settings::Stopped;

/// A row's level is the first index of the g grid at which it is in B, or the grid's length if there is none.
const LEVELS: usize = G_GRID.len() + 1;

/// The mean of ℓ·1[row ∉ B] at each g of the grid.
type LossByCut = [f64; G_GRID.len()];

/// The part of the grid that one measurement covers.
pub(crate) struct Grid<'a> {
    /// One pass for each.
    pub s0: &'a [f64],
    /// Pairs (σ_V, η).
    pub scales: &'a [(f64, f64)],
    /// Pairs (t, w).
    pub ramps: &'a [(f64, f64)],
}

/// What the loss knows of G and of each row of the bound set.
pub struct Ramp<'a> {
    prior: PaperNet<'a>,
    data: &'a UnitRows<'a, BoundSet>,
    rho: &'a [f32],
    width: f32,
    gaps: Vec<f64>,
    /// For each row, the squared length of G's hidden vector φ(β Uⁿ x).
    energy: Vec<f32>,
    levels: Vec<u8>,
}

/// The level of a row, from G's scores and its gaps between the row's class and each output.
fn level(scores: &[f32], label: usize, gaps: &[f64]) -> u8 {
    let score = |class: usize| f64::from(scores[class]);
    let margins = (0..scores.len()).filter_map(|rival| match scores.len() {
        1 => Some(score(0) * (2.0 * label as f64 - 1.0) / gaps[0]),
        _ => (rival != label).then(|| (score(label) - score(rival)) / gaps[rival]),
    });
    let margin = margins.fold(f64::INFINITY, f64::min);
    G_GRID.iter().position(|g| g.is_some_and(|g| margin <= g)).unwrap_or(G_GRID.len()) as u8
}

impl<'a> Ramp<'a> {
    /// Applies G to the bound set.
    pub fn new(prior: PaperNet<'a>, data: &'a UnitRows<'a, BoundSet>, covariance: &'a Covariance) -> Self {
        let (weights, labels) = (prior.parameters(), data.labels());
        let gaps = all_gaps(&weights);
        let of_row = |row: ScoredRow| {
            let label = labels[row.index] as usize;
            (level(row.scores, label, &gaps[label * weights.outputs()..]), row.energies[0])
        };
        let (levels, energy) = prior.map_scores(data.batches(), of_row).into_iter().unzip();
        Self { prior, data, rho: covariance.rho(), width: weights.width() as f32, gaps, energy, levels }
    }

    /// The rows in B at each g of the grid.
    pub(crate) fn unsure_rows(&self) -> [u64; G_GRID.len()] {
        std::array::from_fn(|cut| self.levels.iter().filter(|level| usize::from(**level) <= cut).count() as u64)
    }

    /// The mean of ℓ·1[row ∉ B] at one cell, over the rows and `passes` passes of `noise`.
    pub fn mean_loss(
        &self,
        net: PaperNet,
        cell: &MarginCell,
        passes: usize,
        noise: Noise,
        stop: &AtomicBool,
    ) -> Result<f64, Stopped> {
        let cut = G_GRID.iter().position(|g| *g == cell.g).expect("g is on its grid");
        let grid = Grid { s0: &vec![cell.s0; passes], scales: &[(cell.sigma_v, cell.eta)], ramps: &[(cell.t, cell.w)] };
        Ok(self.mean_losses(net, &grid, noise, stop)?.iter().map(|by_cut| by_cut[cut]).sum::<f64>() / passes as f64)
    }

    /// The losses for each pass, scale and ramp in turn.
    pub(crate) fn mean_losses(
        &self,
        net: PaperNet,
        grid: &Grid,
        noise: Noise,
        stop: &AtomicBool,
    ) -> Result<Vec<LossByCut>, Stopped> {
        let ramps = grid.ramps.len();
        let whole = f64::from(UNIT) * self.levels.len() as f64;
        let by_cut = |totals: &[u64], ramp: usize| {
            let outside = |cut: usize| (cut + 1..LEVELS).map(|level| totals[level * ramps + ramp]).sum::<u64>();
            std::array::from_fn(|cut| outside(cut) as f64 / whole)
        };
        let totals = self.totals(net, grid, noise, stop)?;
        Ok(totals.chunks(LEVELS * ramps).flat_map(|totals| (0..ramps).map(|ramp| by_cut(totals, ramp))).collect())
    }

    /// The sums of the losses in units, as passes × scales × levels × ramps.
    fn totals(&self, net: PaperNet, grid: &Grid, noise: Noise, stop: &AtomicBool) -> Result<Vec<u64>, Stopped> {
        let s0: Vec<f32> = grid.s0.iter().map(|s0| *s0 as f32).collect();
        let hidden = Hidden::Sharpened { s0: &s0, rho: self.rho, cap: MAX_DEVIATION as f32 };
        let (passes, spreads) = (Passes::new(hidden, s0.len(), noise), &self.spreads(grid.s0));
        let slopes: &Vec<Slope> = &grid.ramps.iter().map(|&(t, w)| Slope::new(t, w)).collect();
        let per_pass = grid.scales.len() * LEVELS * slopes.len();
        tally(net, self.data.batches(), passes, s0.len() * per_pass, stop, || {
            let mut buffers = RampBlock::new(net.outputs());
            move |block: &Block, totals: &mut [u64]| {
                vectorised(
                    #[inline(always)]
                    || {
                        buffers.load(&passes, block, &lanes_of(self.data.labels(), block), &self.gaps);
                        let spread = &spreads[block.pass % spreads.len()];
                        self.add_block(&buffers, block, spread, grid, slopes, &mut totals[block.pass * per_pass..]);
                    },
                );
            }
        })
    }

    #[inline(always)]
    fn add_block(
        &self,
        buffers: &RampBlock,
        block: &Block,
        spread: &[f32],
        grid: &Grid,
        slopes: &[Slope],
        totals: &mut [u64],
    ) {
        let scales =
            Scales { energy: lanes_of(&self.energy, block), spread: lanes_of(spread, block), width: self.width };
        let levels = lanes_of(&self.levels, block);
        for (&(sigma_v, eta), totals) in grid.scales.iter().zip(totals.chunks_mut(LEVELS * slopes.len())) {
            let z = buffers.normalised_leads(&scales, sigma_v as f32, eta as f32);
            for (z, level) in z.into_iter().zip(levels).take(block.rows) {
                for (total, slope) in totals[usize::from(level) * slopes.len()..].iter_mut().zip(slopes) {
                    *total += slope.loss(z);
                }
            }
        }
    }

    /// sΛ for each row, or NaN where s is too large: for each s₀, or once if they are all the same.
    fn spreads(&self, s0: &[f64]) -> Vec<Vec<f32>> {
        let distinct = if s0.iter().all(|other| *other == s0[0]) { &s0[..1] } else { s0 };
        let spread = |s: f64| match self.prior.architecture().unit.sharpened() {
            Some(sharpened) if s <= MAX_DEVIATION => (s * sharpened.lipschitz(s)) as f32,
            _ => f32::NAN,
        };
        distinct.iter().map(|s0| self.rho.par_iter().map(|rho| spread(s0 * f64::from(*rho))).collect()).collect()
    }
}
