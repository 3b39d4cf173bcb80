//! Chooses the cell of `margin`'s grid on one pass for each s₀, and then measures that cell on fresh noise.

use nonvac_bounds::Evidence;
use nonvac_bounds::margin::{ETA_GRID, G_GRID, Margin, MarginCell, S0_GRID, SIGMA_V_GRID, T_GRID, W_GRID};
use nonvac_core::BoundSet;
use nonvac_coupling::Prior;
use nonvac_kernels::math::squared_distance;
use nonvac_net::{PaperNet, Purpose, UnitRows};

use super::covariance::Covariance;
use super::gaps::ratio;
use super::ramp::{Grid, Ramp};
use crate::settings::{MonteCarlo, NoEvidence};
use crate::weights::{in_range, sampler_allowance};

/// The evidence of `margin`, on the rows after the prefix. It needs an activation with a sharpened form.
pub fn margin(
    net: PaperNet,
    prior: &Prior,
    rows: &UnitRows<BoundSet>,
    covariance: &Covariance,
    settings: MonteCarlo,
) -> Result<Margin, NoEvidence> {
    let (Some(_), Some(prefix_net)) = (net.architecture().unit.sharpened(), prior.net().paper()) else {
        return Err(NoEvidence::Inapplicable);
    };
    let (ours, theirs, beta) = (net.parameters(), prefix_net.parameters(), net.architecture().beta);
    let are_usable = in_range(&ours, beta) && in_range(&theirs, beta);
    let vacuous = Margin {
        rows: rows.labels().len() as u64,
        candidates: prior.candidates(),
        kl: f64::INFINITY,
        stochastic_error: 1.0,
        passes: settings.passes as u64,
        sampler_allowance: sampler_allowance(&ours, 1),
        cell: MarginCell {
            s0: S0_GRID[0],
            sigma_v: SIGMA_V_GRID[0],
            eta: ETA_GRID[0],
            t: T_GRID[0],
            w: W_GRID[0],
            g: None,
        },
        noise: covariance.kind(),
        unsure_rows: 0,
        r: if are_usable { ratio(&ours, &theirs) } else { f64::INFINITY },
    };
    if !vacuous.r.is_finite() {
        return Ok(vacuous);
    }

    let MonteCarlo { seed, passes, stop, .. } = settings;
    let ramp = Ramp::new(prefix_net, rows, covariance);
    let grid = Grid { s0: &S0_GRID, scales: &pairs(&SIGMA_V_GRID, &ETA_GRID), ramps: &pairs(&T_GRID, &W_GRID) };
    let losses = ramp.mean_losses(net, &grid, Purpose::ChooseMargin.noise(seed), stop)?;
    let hidden_distance = covariance.distance(&ours, &theirs);
    let output_distance = squared_distance(ours.v(), theirs.v());
    let unsure_rows = ramp.unsure_rows();

    let mut best = None;
    let mut lowest_bound = f64::INFINITY;
    for (cell, losses) in cells(&grid).into_iter().zip(losses) {
        let kl = cell.kl(beta, hidden_distance, output_distance);
        for (cut, g) in G_GRID.into_iter().enumerate() {
            let (stochastic_error, unsure_rows) = (losses[cut], unsure_rows[cut]);
            let trial = Margin { cell: MarginCell { g, ..cell }, kl, stochastic_error, unsure_rows, ..vacuous };
            if !trial.might_beat(lowest_bound) {
                continue;
            }
            let bound = Evidence::Margin(trial.clone()).bound_among(1);
            if bound < lowest_bound {
                lowest_bound = bound;
                best = Some(trial);
            }
        }
    }

    let Some(mut chosen) = best else {
        return Ok(vacuous);
    };
    chosen.stochastic_error = ramp.mean_loss(net, &chosen.cell, passes, Purpose::EstimateMargin.noise(seed), stop)?;
    Ok(chosen)
}

fn pairs(first: &[f64], second: &[f64]) -> Vec<(f64, f64)> {
    first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b))).collect()
}

/// In the order of [`Ramp::mean_losses`], and as yet without g.
fn cells(grid: &Grid) -> Vec<MarginCell> {
    let mut cells = Vec::new();
    for &s0 in grid.s0 {
        for &(sigma_v, eta) in grid.scales {
            for &(t, w) in grid.ramps {
                cells.push(MarginCell { s0, sigma_v, eta, t, w, g: None });
            }
        }
    }
    cells
}
