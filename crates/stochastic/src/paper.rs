//! The paper's certificates, `full` and `coupled`.

use nonvac_bounds::Evidence;
use nonvac_bounds::paper::{SIGMA_GRID, Sampled, Vote, output_kl, vote_error, vote_kl};
use nonvac_coupling::Prior;
use nonvac_data::{BoundSet, Rows, Weights};
use nonvac_kernels::math::squared_distance;
use nonvac_kernels::noise::Noise;
use nonvac_kernels::{Hidden, LANES, Lanes, Layer, vectorised};
use nonvac_net::{Block, Loaded, Net, Purpose};
use rayon::prelude::*;

use crate::Sampler;
use crate::leads::{Leads, lanes_of, write_leads};
use crate::weights::{in_range, moved, sampler_allowance};

/// The certificate whose prior is the initialisation, on all training rows.
///
/// `None` for a binary net that is not SHEL, which the paper has no theorem for.
pub fn full(net: &Net, init: &Net, rows: &Loaded<Rows>, sampler: Sampler) -> Option<Evidence> {
    measure(net, init, 1, rows, sampler, [Purpose::ChooseFull, Purpose::EstimateFull])
}

/// The certificate whose prior comes from the prefix, on the bound set. `None` as for [`full`].
pub fn coupled(net: &Net, prior: &Prior, rows: &Loaded<BoundSet>, sampler: Sampler) -> Option<Evidence> {
    measure(net, prior.net(), prior.candidates(), rows, sampler, [Purpose::ChooseCoupled, Purpose::EstimateCoupled])
}

fn measure<Part>(
    net: &Net,
    prior: &Net,
    candidates: u64,
    data: &Loaded<Part>,
    sampler: Sampler,
    purposes: [Purpose; 2],
) -> Option<Evidence> {
    if net.outputs() > 1 {
        let noise = purposes.map(|purpose| purpose.noise(sampler.seed));
        return Some(Evidence::Sampled(sampled(net, &prior.weights(), candidates, data, sampler, noise)));
    }
    net.architecture().unit.is_erf().then(|| Evidence::Vote(vote(net, &prior.weights(), candidates, data)))
}

fn vote<Part>(net: &Net, prior: &Weights, choices: u64, data: &Loaded<Part>) -> Vote {
    let (weights, beta) = (net.weights(), net.architecture().beta);
    let [v, prior_v] = [&weights, prior].map(|weights| weights.v.iter().map(|v| f64::from(*v)).collect::<Vec<_>>());
    let mass: f64 = v.iter().map(|v| v.abs()).sum();
    // The vote does not depend on the scale of v, so it is measured where f32 is accurate.
    let shares = Weights { v: v.iter().map(|v| (v / mass) as f32).collect(), ..weights.clone() };
    let stochastic_error = if in_range(&shares, beta) {
        let normalised = net.architecture().net(&shares, data.batches().placement().device());
        let table = normalised.evaluate(data.batches(), Hidden::Exact);
        let loss = |(score, label): (&f32, &u32)| vote_error(f64::from(if *label == 1 { *score } else { -score }));
        let losses: Vec<f64> = table.line(0).par_iter().zip(data.labels()).map(loss).collect();
        losses.iter().sum::<f64>() / losses.len() as f64
    } else {
        1.0
    };
    let kl = vote_kl(&v, &prior_v, &moved(&weights, prior), beta);
    Vote { rows: data.labels().len() as u64, choices, kl, stochastic_error }
}

fn sampled<Part>(
    net: &Net,
    prior: &Weights,
    candidates: u64,
    data: &Loaded<Part>,
    sampler: Sampler,
    [choosing, estimating]: [Noise; 2],
) -> Sampled {
    let (weights, unit, beta) = (net.weights(), &net.architecture().unit, net.architecture().beta);
    let scales: Vec<Option<f64>> = match unit.scales() {
        [] => vec![None],
        scales => scales.iter().copied().map(Some).collect(),
    };
    let (moved, output_distance) = (moved(&weights, prior), squared_distance(&weights.v, &prior.v));
    let rows = data.labels().len();
    let evidence = |sigma_u, sigma_v, hidden_kl: f64, stochastic_error| Sampled {
        rows: rows as u64,
        choices: candidates.saturating_mul((scales.len() * SIGMA_GRID.len()) as u64),
        kl: hidden_kl + output_kl(output_distance, sigma_v),
        stochastic_error,
        passes: sampler.passes as u64,
        sampling: sampler.sampling,
        sampler_allowance: sampler_allowance(&weights, unit.draws()),
        sigma_u,
        sigma_v,
        stochastic_test_error: None,
    };
    let hidden_kl = |sigma_u| moved.iter().map(|moved| unit.kl(*moved, beta, sigma_u)).sum();
    if !in_range(&weights, beta) {
        return evidence(scales[0], SIGMA_GRID[0], hidden_kl(scales[0]), 1.0);
    }

    let hidden = if unit.scales().is_empty() { Hidden::Stochastic { sigma_u: None } } else { Hidden::Split };
    let layer = Layer { hidden, beta: beta as f32, passes: 1, noise: choosing };
    let errors = count_errors(net, data, layer, unit.scales(), &SIGMA_GRID);
    let cells = scales.iter().zip(errors.chunks(SIGMA_GRID.len())).flat_map(|(&sigma_u, errors)| {
        let kl = hidden_kl(sigma_u);
        SIGMA_GRID
            .iter()
            .zip(errors)
            .map(move |(&sigma_v, &errors)| (sigma_u, sigma_v, kl, errors as f64 / rows as f64))
    });
    let trials = cells.map(|(sigma_u, sigma_v, kl, error)| {
        let trial = evidence(sigma_u, sigma_v, kl, error);
        (Evidence::Sampled(trial.clone()).bound_among(1), trial)
    });
    let (_, chosen) = trials.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the grid is not empty");
    let fresh = stochastic_error(net, data, (chosen.sigma_u, chosen.sigma_v), sampler.passes, estimating);
    Sampled { stochastic_error: fresh, ..chosen }
}

/// The share of errors of the stochastic net at one (σ_U, σ_V), over `passes` passes of `noise`.
pub fn stochastic_error<Part>(
    net: &Net,
    data: &Loaded<Part>,
    (sigma_u, sigma_v): (Option<f64>, f64),
    passes: usize,
    noise: Noise,
) -> f64 {
    let hidden = Hidden::Stochastic { sigma_u: sigma_u.map(|sigma_u| sigma_u as f32) };
    let layer = Layer { hidden, beta: net.architecture().beta as f32, passes, noise };
    count_errors(net, data, layer, &[], &[sigma_v])[0] as f64 / (data.labels().len() * passes) as f64
}

/// The errors over all passes, for each σ_U of a split layer (or once, for any other) and each σ_V.
fn count_errors<Part>(net: &Net, data: &Loaded<Part>, layer: Layer, sigma_us: &[f64], sigma_vs: &[f64]) -> Vec<u64> {
    let (outputs, labels) = (net.outputs(), data.labels());
    net.tally(data.batches(), layer, sigma_us.len().max(1) * sigma_vs.len(), || {
        let mut leads = Leads::new(outputs);
        let (mut spread, mut joined) = (leads.scores.clone(), leads.scores.clone());
        move |block: &Block, counts: &mut [u64]| {
            vectorised(
                #[inline(always)]
                || {
                    let labels = lanes_of(labels, block);
                    leads.load(&layer, block, &labels);
                    if sigma_us.is_empty() {
                        let energy = block.channels[outputs];
                        return add_errors(&leads.scores, &leads.noise, energy, block.rows, sigma_vs, counts);
                    }
                    write_leads(&block.channels[outputs..2 * outputs], &labels, 0.0, &mut spread);
                    let norms = &block.channels[2 * outputs..];
                    for (sigma_u, counts) in sigma_us.iter().zip(counts.chunks_mut(sigma_vs.len())) {
                        let sigma_u = *sigma_u as f32;
                        for ((joined, base), spread) in joined.iter_mut().zip(&leads.scores).zip(&spread) {
                            *joined = std::array::from_fn(|lane| spread[lane].mul_add(sigma_u, base[lane]));
                        }
                        let energy = std::array::from_fn(|lane| {
                            (norms[0][lane] + sigma_u * (2.0 * norms[1][lane] + sigma_u * norms[2][lane])).abs()
                        });
                        add_errors(&joined, &leads.noise, energy, block.rows, sigma_vs, counts);
                    }
                },
            );
        }
    })
}

/// A row is right only if every lead is positive, so a tie or a NaN is an error.
#[inline(always)]
fn add_errors(leads: &[Lanes], noise: &[Lanes], energy: Lanes, rows: usize, sigma_vs: &[f64], counts: &mut [u64]) {
    let size = energy.map(f32::sqrt);
    for (sigma_v, count) in sigma_vs.iter().zip(counts) {
        let deviation = size.map(|size| size * *sigma_v as f32);
        let mut right: Lanes = std::array::from_fn(|lane| if lane < rows { 1.0 } else { 0.0 });
        for (leads, noise) in leads.iter().zip(noise) {
            for lane in 0..LANES {
                right[lane] = if noise[lane].mul_add(deviation[lane], leads[lane]) > 0.0 { right[lane] } else { 0.0 };
            }
        }
        *count += (rows - right.iter().filter(|right| **right > 0.0).count()) as u64;
    }
}
