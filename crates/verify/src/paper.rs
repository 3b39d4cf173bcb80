//! `full` and `coupled`: Theorems 3.2, 4.1 and 4.3.

use faer::Mat;
use nonvac_bounds::ROUNDING_ALLOWANCE;
use nonvac_bounds::paper::{SIGMA_GRID, Sampled, VOTERS, Vote, vote_error};
use nonvac_core::Rows;
use rayon::prelude::*;

use crate::activation::{Activation, ONLY_THE_PAPERS};
use crate::checks::Checks;
use crate::counts::score;
use crate::given::Given;
use crate::net::least_lead;
use crate::sampling::{Estimate, noisy_scores, sampler_allowance};

/// Both sides add the same `f32` weights in `f64`.
const KL_TOLERANCE: f64 = 1e-9;

pub fn check_vote(checks: Checks, stored: &Vote, given: &Given) {
    let Given { net, prior, rows, .. } = *given;
    checks.equal("rows", stored.rows, rows.len() as u64);
    checks.equal("choices", stored.choices, given.candidates);

    let (mass, prior_mass, moved) = (net.v().norm_l1(), prior.v().norm_l1(), net.u() - prior.u());
    let unit_kl = |k: usize| {
        let (q, p) = (net.v()[(0, k)].abs() / mass, prior.v()[(0, k)].abs() / prior_mass);
        if q == 0.0 { 0.0 } else { q * (net.beta.powi(2) * moved.row(k).squared_norm_l2() + (2.0 * q / p).ln()) }
    };
    checks.size("kl", stored.kl, VOTERS as f64 * (0..net.width()).map(unit_kl).sum::<f64>(), KL_TOLERANCE);

    if !checks.is_worst("stochastic_error", stored.stochastic_error, 1.0) {
        let scored = score(net, rows.inputs()).into_par_iter().zip(rows.labels());
        let losses: Vec<f64> = scored.map(|(row, &y)| vote_error(least_lead(&row.scores, y as usize) / mass)).collect();
        let loss = losses.iter().sum::<f64>() / rows.len() as f64;
        // The bound adds this allowance, so a stored loss that passes is never too small.
        checks.close("stochastic_error", stored.stochastic_error, loss, ROUNDING_ALLOWANCE);
    }
}

pub fn check_sampled(checks: Checks, stored: &Sampled, given: &Given) {
    let Given { net, prior, rows, .. } = *given;
    let (beta, sigma_u, sigma_v) = (net.beta, stored.sigma_u.unwrap_or(0.0), stored.sigma_v);
    let grid = given.certify.sigmas.as_deref().unwrap_or(&SIGMA_GRID);
    let (cells, sigma_u_is_declared, hidden_rate) = match net.activation {
        Activation::Gelu => (grid.len().pow(2), grid.contains(&sigma_u), (beta * beta + sigma_u.powi(-2)) / 2.0),
        Activation::Shel => (grid.len(), stored.sigma_u.is_none(), beta * beta),
        Activation::Relu | Activation::Tanh | Activation::Identity => unreachable!("{ONLY_THE_PAPERS}"),
    };
    let allowance = sampler_allowance(net, net.activation.draws());
    checks.equal("rows", stored.rows, rows.len() as u64);
    checks.equal("choices", stored.choices, cells as u64 * given.candidates);
    checks.equal("passes", stored.passes, given.certify.passes.into());
    checks.equal("sampling", stored.sampling, given.certify.sampling);
    checks.equal("sampler_allowance", stored.sampler_allowance, allowance);
    let cell = stored.sigma_u.map(|sigma_u| format!("sigma_u {sigma_u}, ")).unwrap_or_default();
    let is_declared = sigma_u_is_declared && grid.contains(&sigma_v);
    if !checks.declared(is_declared, format!("{cell}sigma_v {sigma_v}")) {
        return;
    }

    let kl = hidden_rate * (net.u() - prior.u()).squared_norm_l2()
        + (net.v() - prior.v()).squared_norm_l2() / (2.0 * sigma_v * sigma_v);
    checks.size("kl", stored.kl, kl, KL_TOLERANCE);

    let check_error = |term, stored_error, rows: &Rows, passes| {
        if !checks.is_worst(term, stored_error, 1.0) {
            let estimate = stochastic_error(given, rows, sigma_u, sigma_v);
            estimate.check(checks, term, stored_error, passes, allowance);
        }
    };
    check_error("stochastic_error", stored.stochastic_error, rows, given.certify.passes.into());
    match (stored.stochastic_test_error, given.task.test()) {
        (Some(error), Some(test)) => check_error("stochastic_test_error", error, &test, 1),
        (None, None) => {}
        _ => checks.fail("stochastic_test_error", "it must be stored exactly when there is a test set"),
    }
}

fn stochastic_error(given: &Given, rows: &Rows, sigma_u: f64, sigma_v: f64) -> Estimate {
    let net = given.net;
    Estimate::new(rows.inputs(), given.seed, given.stop, |range, block| {
        let (a, labels) = (net.project(&block), &rows.labels()[range]);
        move |noise| {
            let unit = |k, row| net.activation.stochastic(a[(k, row)], net.beta, sigma_u, noise);
            let hidden = Mat::from_fn(a.nrows(), a.ncols(), unit);
            let scores = noisy_scores(net, &hidden, sigma_v, noise);
            let errs = |(row, &y): (usize, &u32)| f64::from(least_lead(scores.col_as_slice(row), y as usize) <= 0.0);
            labels.iter().enumerate().map(errs).collect()
        }
    })
}
