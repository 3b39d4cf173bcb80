//! Counts the errors of the paper's stochastic net: the sampler gives V h and ‖h‖², and the output noise is added here.

use std::sync::atomic::AtomicBool;

use nonvac_kernels::noise::Noise;
use nonvac_kernels::{Block, Hidden, Lanes, NoisyLeads, Passes, vectorised};
use nonvac_net::{PaperNet, UnitRows};

use crate::leads::{Leads, lanes_of, write_leads};
use crate::passes::tally;
use crate::settings::Stopped;

/// One cell of the grid: the scales of a stochastic net's noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sigmas {
    /// σ_U, for a random unit that has a scale of its own.
    pub u: Option<f64>,
    /// σ_V, the deviation of the noise on V.
    pub v: f64,
}

/// L: the share of errors of the stochastic net at one cell, over `passes` passes of `noise`.
pub fn stochastic_error<Part>(
    net: PaperNet,
    data: &UnitRows<Part>,
    sigmas: Sigmas,
    passes: usize,
    noise: Noise,
    stop: &AtomicBool,
) -> Result<f64, Stopped> {
    let hidden = Hidden::Stochastic { sigma_u: sigmas.u.map(|sigma_u| sigma_u as f32) };
    let errors = errors_by_sigma_v(net, data, Passes::new(hidden, passes, noise), &[sigmas.v], stop)?;
    Ok(errors[0] as f64 / (data.labels().len() * passes) as f64)
}

/// A grid of σ_U and σ_V.
pub struct Grid<'a> {
    /// Empty for a random unit with no scale of its own.
    pub sigma_us: &'a [f64],
    pub sigma_vs: &'a [f64],
}

impl Grid<'_> {
    /// Each σ_V for the first σ_U, then each for the second, and so on.
    pub fn cells(&self) -> Vec<Sigmas> {
        let mut sigma_us: Vec<Option<f64>> = self.sigma_us.iter().copied().map(Some).collect();
        if sigma_us.is_empty() {
            sigma_us.push(None);
        }
        let mut cells = Vec::new();
        for u in sigma_us {
            cells.extend(self.sigma_vs.iter().map(|&v| Sigmas { u, v }));
        }
        cells
    }

    /// The errors at each of [`Grid::cells`], over all rows and passes. One draw of `noise` serves every cell.
    pub fn errors<Part>(
        &self,
        net: PaperNet,
        data: &UnitRows<Part>,
        passes: usize,
        noise: Noise,
        stop: &AtomicBool,
    ) -> Result<Vec<u64>, Stopped> {
        if self.sigma_us.is_empty() {
            let passes = Passes::new(Hidden::Stochastic { sigma_u: None }, passes, noise);
            return errors_by_sigma_v(net, data, passes, self.sigma_vs, stop);
        }
        let (passes, outputs) = (Passes::new(Hidden::Split, passes, noise), net.outputs());
        tally(net, data.batches(), passes, self.sigma_us.len() * self.sigma_vs.len(), stop, || {
            let mut leads = Leads::new(outputs);
            let (mut spread_leads, mut joined_leads) = (leads.scores.clone(), leads.scores.clone());
            move |block: &Block, counts: &mut [u64]| {
                vectorised(
                    #[inline(always)]
                    || {
                        let labels = lanes_of(data.labels(), block);
                        leads.load(&passes, block, &labels);
                        write_leads(&block.channels[outputs..2 * outputs], &labels, 0.0, &mut spread_leads);
                        for (&sigma_u, counts) in self.sigma_us.iter().zip(counts.chunks_mut(self.sigma_vs.len())) {
                            join_leads(&leads.scores, &spread_leads, sigma_u as f32, &mut joined_leads);
                            let energy = &squared_norm(&block.channels[2 * outputs..], sigma_u as f32);
                            let noisy =
                                NoisyLeads { leads: &joined_leads, noise: &leads.noise, energy, rows: block.rows };
                            noisy.count_errors(self.sigma_vs, counts);
                        }
                    },
                );
            }
        })
    }
}

/// The errors of V h + σ_V ‖h‖ ε over all rows and passes, for each σ_V.
fn errors_by_sigma_v<Part>(
    net: PaperNet,
    data: &UnitRows<Part>,
    passes: Passes,
    sigma_vs: &[f64],
    stop: &AtomicBool,
) -> Result<Vec<u64>, Stopped> {
    let outputs = net.outputs();
    tally(net, data.batches(), passes, sigma_vs.len(), stop, || {
        let mut leads = Leads::new(outputs);
        move |block: &Block, counts: &mut [u64]| {
            vectorised(
                #[inline(always)]
                || {
                    leads.load(&passes, block, &lanes_of(data.labels(), block));
                    let energy = &block.channels[outputs];
                    let noisy = NoisyLeads { leads: &leads.scores, noise: &leads.noise, energy, rows: block.rows };
                    noisy.count_errors(sigma_vs, counts);
                },
            );
        }
    })
}

/// The leads of V h = V base + σ_U V spread.
#[inline(always)]
fn join_leads(base: &[Lanes], spread: &[Lanes], sigma_u: f32, joined: &mut [Lanes]) {
    let parts = base.as_flattened().iter().zip(spread.as_flattened());
    for (joined, (base, spread)) in joined.as_flattened_mut().iter_mut().zip(parts) {
        *joined = spread.mul_add(sigma_u, *base);
    }
}

/// ‖h‖² = ‖base‖² + 2 σ_U base·spread + σ_U² ‖spread‖², from those three `products`. Rounding must not make it negative.
#[inline(always)]
fn squared_norm(products: &[Lanes], sigma_u: f32) -> Lanes {
    let (base, mixed, spread) = (&products[0], &products[1], &products[2]);
    std::array::from_fn(|lane| (base[lane] + sigma_u * (2.0 * mixed[lane] + sigma_u * spread[lane])).abs())
}
