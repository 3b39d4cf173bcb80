//! The margin certificate's loss ℓ, whose scales come from the prefix net G and never from F.

use nonvac_bounds::margin::{Cell, G_GRID, MAX_DEVIATION};
use nonvac_data::{BoundSet, Weights};
use nonvac_kernels::math::squared_distance;
use nonvac_kernels::noise::Noise;
use nonvac_kernels::{Hidden, LANES, Lanes, Layer, vectorised};
use nonvac_net::{Block, Loaded, Net};
use rayon::prelude::*;

use crate::leads::{Leads, lanes_of};
use crate::shape::Shape;
use crate::weights::{greatest, norm};

/// Losses are added as whole multiples of 1/`UNIT`, rounded up, so that their order does not matter.
const UNIT: f32 = 16_777_216.0;

/// A row's level is the first index of the g grid at which it is in B, or the grid's length if there is none.
const LEVELS: usize = G_GRID.len() + 1;

/// ‖v_y − v_k‖ for each true class y and rival k. For a binary net it is ‖v‖, for each label.
fn gaps(weights: &Weights) -> Vec<f64> {
    let rows = || weights.v.chunks(weights.width);
    match weights.outputs {
        1 => vec![norm(&weights.v); 2],
        _ => rows().flat_map(|own| rows().map(move |rival| squared_distance(own, rival).sqrt())).collect(),
    }
}

fn is_rival(index: usize, outputs: usize) -> bool {
    outputs == 1 || index / outputs != index % outputs
}

/// r: how much wider F's gaps are than G's, at least 1. It is not finite if two rows of Vⁿ are equal.
pub fn ratio(net: &Weights, prior: &Weights) -> f64 {
    let pairs = gaps(net).into_iter().zip(gaps(prior)).enumerate().filter(|(index, _)| is_rival(*index, net.outputs));
    greatest(pairs.map(|(_, (ours, theirs))| ours / theirs).chain([1.0]))
}

/// The part of the grid that one measurement covers.
pub(crate) struct Grid<'a> {
    /// One pass for each.
    pub s0: &'a [f64],
    pub sigma_v: &'a [f64],
    pub eta: &'a [f64],
    /// Pairs (t, w).
    pub ramps: &'a [(f64, f64)],
}

/// What the loss knows of G and of each row of the bound set.
pub struct Ramp<'a> {
    prior: &'a Net,
    data: &'a Loaded<BoundSet>,
    rho: &'a [f32],
    width: f32,
    gaps: Vec<f32>,
    /// ‖φ(βUⁿx̂)‖².
    energy: Vec<f32>,
    levels: Vec<u8>,
}

impl<'a> Ramp<'a> {
    pub fn new(prior: &'a Net, data: &'a Loaded<BoundSet>, shape: &'a Shape) -> Self {
        let (weights, table) = (prior.weights(), prior.evaluate(data.batches(), Hidden::Exact));
        let (outputs, gaps) = (weights.outputs, gaps(&weights));
        let level = |(row, &label): (usize, &u32)| {
            let (score, label) = (|class: usize| f64::from(table.line(class)[row]), label as usize);
            let lead =
                |rival| if outputs == 1 { score(0) * (2.0 * label as f64 - 1.0) } else { score(label) - score(rival) };
            let rivals = (0..outputs).filter(|rival| is_rival(label * outputs + rival, outputs));
            let margin = rivals.map(|rival| lead(rival) / gaps[label * outputs + rival]).fold(f64::INFINITY, f64::min);
            G_GRID.iter().position(|g| g.is_some_and(|g| margin <= g)).unwrap_or(G_GRID.len()) as u8
        };
        Self {
            prior,
            data,
            rho: shape.rho(),
            width: weights.width as f32,
            levels: data.labels().iter().enumerate().map(level).collect(),
            gaps: gaps.iter().map(|gap| *gap as f32).collect(),
            energy: table.line(outputs).to_vec(),
        }
    }

    /// The rows in B at each g of the grid.
    pub(crate) fn unsure_rows(&self) -> [u64; G_GRID.len()] {
        std::array::from_fn(|cut| self.levels.iter().filter(|level| usize::from(**level) <= cut).count() as u64)
    }

    /// The mean of ℓ·1[row ∉ B] at one cell, over the rows and `passes` passes of `noise`.
    pub fn mean_loss(&self, net: &Net, cell: &Cell, passes: usize, noise: Noise) -> f64 {
        let cut = G_GRID.iter().position(|g| *g == cell.g).expect("g is on its grid");
        let grid =
            Grid { s0: &vec![cell.s0; passes], sigma_v: &[cell.sigma_v], eta: &[cell.eta], ramps: &[(cell.t, cell.w)] };
        self.mean_losses(net, &grid, noise).iter().map(|by_cut| by_cut[cut]).sum::<f64>() / passes as f64
    }

    /// The mean of ℓ·1[row ∉ B] at each g, for each pass, σ_V, η and ramp in turn.
    pub(crate) fn mean_losses(&self, net: &Net, grid: &Grid, noise: Noise) -> Vec<[f64; G_GRID.len()]> {
        let s0: Vec<f32> = grid.s0.iter().map(|s0| *s0 as f32).collect();
        let hidden = Hidden::Sharpened { s0: &s0, rho: self.rho, cap: MAX_DEVIATION as f32 };
        let layer = Layer { hidden, beta: net.architecture().beta as f32, passes: s0.len(), noise };
        let slopes = self.slopes(grid.s0);
        let (starts, rates): (Vec<f32>, Vec<f32>) =
            grid.ramps.iter().map(|(t, w)| (*t as f32, w.recip() as f32)).unzip();
        let (outputs, per_scale) = (net.outputs(), LEVELS * grid.ramps.len());
        let per_pass = grid.sigma_v.len() * grid.eta.len() * per_scale;
        let totals = net.tally(self.data.batches(), layer, s0.len() * per_pass, || {
            let (mut leads, mut gaps) = (Leads::new(outputs), vec![[0.0; LANES]; outputs]);
            let (slopes, starts, rates) = (&slopes, &starts, &rates);
            move |block: &Block, counts: &mut [u64]| {
                vectorised(
                    #[inline(always)]
                    || {
                        let (labels, levels) = (lanes_of(self.data.labels(), block), lanes_of(&self.levels, block));
                        leads.load(&layer, block, &labels);
                        for (rival, gaps) in gaps.iter_mut().enumerate() {
                            *gaps = labels.map(|label| self.gaps[label as usize * outputs + rival]);
                        }
                        let slope = lanes_of(&slopes[block.pass % slopes.len()], block);
                        let scales =
                            grid.sigma_v.iter().flat_map(|sigma| grid.eta.iter().map(move |eta| (*sigma, *eta)));
                        for (scale, counts) in scales.zip(counts[block.pass * per_pass..].chunks_mut(per_scale)) {
                            let z = self.normalised_leads(block, &leads, &gaps, &slope, scale);
                            for (z, level) in z.iter().zip(levels).take(block.rows) {
                                let counts = &mut counts[usize::from(level) * starts.len()..];
                                for ((count, start), rate) in counts.iter_mut().zip(starts).zip(rates) {
                                    *count += ((1.0 - (z - start) * rate).clamp(0.0, 1.0) * UNIT).ceil() as u64;
                                }
                            }
                        }
                    },
                );
            }
        });
        let whole = f64::from(UNIT) * self.levels.len() as f64;
        let by_cut = |totals: &[u64], ramp: usize| {
            let outside = |cut: usize| (cut + 1..LEVELS).map(|level| totals[level * starts.len() + ramp]).sum::<u64>();
            std::array::from_fn(|cut| outside(cut) as f64 / whole)
        };
        totals.chunks(per_scale).flat_map(|totals| (0..starts.len()).map(|ramp| by_cut(totals, ramp))).collect()
    }

    /// sΛ for each row, or NaN where s is too large: for each s₀, or once if they are all the same.
    fn slopes(&self, s0: &[f64]) -> Vec<Vec<f32>> {
        let distinct = if s0.iter().all(|other| *other == s0[0]) { &s0[..1] } else { s0 };
        let slope = |s: f64| match self.prior.architecture().unit.sharpened() {
            Some(sharpened) if s <= MAX_DEVIATION => (s * sharpened.lipschitz(s)) as f32,
            _ => f32::NAN,
        };
        distinct.iter().map(|s0| self.rho.par_iter().map(|rho| slope(s0 * f64::from(*rho))).collect()).collect()
    }

    /// z for each row of a block, or −∞ where the loss is 1 by rule. It is never NaN.
    #[inline(always)]
    fn normalised_leads(
        &self,
        block: &Block,
        leads: &Leads,
        gaps: &[Lanes],
        slope: &Lanes,
        scale: (f64, f64),
    ) -> Lanes {
        let (sigma_v, eta, energy) = (scale.0 as f32, scale.1 as f32, lanes_of(&self.energy, block));
        let size = block.channels[gaps.len()].map(f32::sqrt);
        let cap: Lanes =
            std::array::from_fn(|lane| eta * (energy[lane] + self.width * slope[lane] * slope[lane]).sqrt());
        // A lead is the difference of two noisy scores, unless there is only one.
        let output_variance = cap.map(|cap| gaps.len().min(2) as f32 * (sigma_v * cap) * (sigma_v * cap));
        let mut z: Lanes =
            std::array::from_fn(|lane| if size[lane] <= cap[lane] { f32::MAX } else { f32::NEG_INFINITY });
        for ((scores, noise), gaps) in leads.scores.iter().zip(&leads.noise).zip(gaps) {
            for lane in 0..LANES {
                let deviation = ((slope[lane] * gaps[lane]).powi(2) + output_variance[lane]).sqrt();
                let lead = noise[lane].mul_add(sigma_v * size[lane], scores[lane]) / deviation;
                let lead = if (deviation > 0.0) & !lead.is_nan() { lead } else { f32::NEG_INFINITY };
                z[lane] = if lead < z[lane] { lead } else { z[lane] };
            }
        }
        z
    }
}
