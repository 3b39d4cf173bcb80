//! Counts the errors of the paper's stochastic net.

use std::sync::atomic::AtomicBool;

use nonvac_kernels::noise::Noise;
use nonvac_kernels::{Hidden, NoisyLeads, Passes, vectorised};
use nonvac_net::{Block, PaperNet, Stopped, UnitRows};

use crate::leads::{Leads, lanes_of, write_leads};

/// The share of errors of the stochastic net at one (σ_U, σ_V), over `passes` passes of `noise`.
pub fn stochastic_error<Part>(
    net: PaperNet,
    data: &UnitRows<Part>,
    (sigma_u, sigma_v): (Option<f64>, f64),
    passes: usize,
    noise: Noise,
    stop: &AtomicBool,
) -> Result<f64, Stopped> {
    let hidden = Hidden::Stochastic { sigma_u: sigma_u.map(|sigma_u| sigma_u as f32) };
    let errors = count_errors(net, data, Passes::new(hidden, passes, noise), &[], &[sigma_v], stop)?;
    Ok(errors[0] as f64 / (data.labels().len() * passes) as f64)
}

/// The errors over all passes, for each σ_U of a split layer (or once, for any other) and each σ_V.
pub fn count_errors<Part>(
    net: PaperNet,
    data: &UnitRows<Part>,
    passes: Passes,
    sigma_us: &[f64],
    sigma_vs: &[f64],
    stop: &AtomicBool,
) -> Result<Vec<u64>, Stopped> {
    let (outputs, labels) = (net.outputs(), data.labels());
    net.tally(data.batches(), passes, sigma_us.len().max(1) * sigma_vs.len(), stop, || {
        let mut leads = Leads::new(outputs);
        let (mut spread, mut joined) = (leads.scores.clone(), leads.scores.clone());
        move |block: &Block, counts: &mut [u64]| {
            vectorised(
                #[inline(always)]
                || {
                    let labels = lanes_of(labels, block);
                    leads.load(&passes, block, &labels);
                    let (noise, rows) = (&leads.noise[..], block.rows);
                    if sigma_us.is_empty() {
                        let energy = &block.channels[outputs];
                        return NoisyLeads { leads: &leads.scores, noise, energy, rows }.count_errors(sigma_vs, counts);
                    }
                    write_leads(&block.channels[outputs..2 * outputs], &labels, 0.0, &mut spread);
                    let norms = &block.channels[2 * outputs..];
                    for (sigma_u, counts) in sigma_us.iter().zip(counts.chunks_mut(sigma_vs.len())) {
                        let sigma_u = *sigma_u as f32;
                        let parts = leads.scores.as_flattened().iter().zip(spread.as_flattened());
                        for (joined, (base, spread)) in joined.as_flattened_mut().iter_mut().zip(parts) {
                            *joined = spread.mul_add(sigma_u, *base);
                        }
                        let energy = std::array::from_fn(|lane| {
                            (norms[0][lane] + sigma_u * (2.0 * norms[1][lane] + sigma_u * norms[2][lane])).abs()
                        });
                        NoisyLeads { leads: &joined, noise, energy: &energy, rows }.count_errors(sigma_vs, counts);
                    }
                },
            );
        }
    })
}
