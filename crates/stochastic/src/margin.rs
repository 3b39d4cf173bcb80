//! The margin certificate: choose a cell on one pass for each s₀, then measure that cell on fresh noise.

use nonvac_bounds::Evidence;
use nonvac_bounds::margin::{Cell, ETA_GRID, G_GRID, Margin, S0_GRID, SIGMA_V_GRID, T_GRID, W_GRID};
use nonvac_core::BoundSet;
use nonvac_coupling::Prior;
use nonvac_kernels::math::squared_distance;
use nonvac_net::{PaperNet, Purpose, Stopped, UnitRows};

use crate::gaps::ratio;
use crate::ramp::{Grid, Ramp};
use crate::sampler::Sampler;
use crate::shape::Shape;
use crate::weights::{in_range, sampler_allowance};

/// Measures the margin certificate. `None` if the activation has no sharpened form.
pub fn margin(
    net: PaperNet,
    prior: &Prior,
    data: &UnitRows<BoundSet>,
    shape: &Shape,
    sampler: Sampler,
) -> Option<Result<Margin, Stopped>> {
    net.architecture().unit.sharpened()?;
    Some(measure(net, prior.net().dense()?.paper()?, prior.candidates(), data, shape, sampler))
}

fn pairs(first: &[f64], second: &[f64]) -> Vec<(f64, f64)> {
    first.iter().flat_map(|a| second.iter().map(|b| (*a, *b))).collect()
}

fn measure(
    net: PaperNet,
    prior: PaperNet,
    candidates: u64,
    data: &UnitRows<BoundSet>,
    shape: &Shape,
    sampler: Sampler,
) -> Result<Margin, Stopped> {
    let (ours, theirs, beta) = (net.weights(), prior.weights(), net.architecture().beta);
    let usable = in_range(&ours, beta) && in_range(&theirs, beta);
    let vacuous = Margin {
        rows: data.labels().len() as u64,
        candidates,
        kl: f64::INFINITY,
        stochastic_error: 1.0,
        passes: sampler.passes as u64,
        sampler_allowance: sampler_allowance(&ours, 1),
        cell: Cell { s0: S0_GRID[0], sigma_v: SIGMA_V_GRID[0], eta: ETA_GRID[0], t: T_GRID[0], w: W_GRID[0], g: None },
        noise: shape.kind(),
        unsure_rows: 0,
        r: if usable { ratio(&ours, &theirs) } else { f64::INFINITY },
    };
    if !vacuous.r.is_finite() {
        return Ok(vacuous);
    }

    let ramp = Ramp::new(prior, data, shape);
    let grid = Grid { s0: &S0_GRID, scales: &pairs(&SIGMA_V_GRID, &ETA_GRID), ramps: &pairs(&T_GRID, &W_GRID) };
    let losses = ramp.mean_losses(net, &grid, Purpose::ChooseMargin.noise(sampler.seed), sampler.stop)?;
    let (shaped_distance, output_distance) = (shape.distance(&ours, &theirs), squared_distance(ours.v(), theirs.v()));
    let unsure_rows = ramp.unsure_rows();

    let scales = S0_GRID.iter().flat_map(|s0| grid.scales.iter().map(|&(sigma_v, eta)| (*s0, sigma_v, eta)));
    let cells = scales
        .flat_map(|(s0, sigma_v, eta)| grid.ramps.iter().map(move |&(t, w)| Cell { s0, sigma_v, eta, t, w, g: None }));
    let mut best = None;
    for (cell, losses) in cells.zip(losses) {
        for ((g, stochastic_error), unsure_rows) in G_GRID.into_iter().zip(losses).zip(unsure_rows) {
            let kl = cell.kl(beta, shaped_distance, output_distance);
            let trial = Margin { cell: Cell { g, ..cell }, kl, stochastic_error, unsure_rows, ..vacuous };
            let least = best.as_ref().map_or(f64::INFINITY, |(bound, _)| *bound);
            if trial.might_beat(least) {
                let bound = Evidence::Margin(trial.clone()).bound_among(1);
                if bound < least {
                    best = Some((bound, trial));
                }
            }
        }
    }
    let Some((_, chosen)) = best else { return Ok(vacuous) };
    let fresh =
        ramp.mean_loss(net, &chosen.cell, sampler.passes, Purpose::EstimateMargin.noise(sampler.seed), sampler.stop)?;
    Ok(Margin { stochastic_error: fresh, ..chosen })
}
