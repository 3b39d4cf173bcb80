//! The paper's certificates, `full` and `coupled`.

use nonvac_bounds::Evidence;
use nonvac_bounds::paper::{SIGMA_GRID, Sampled, Vote, output_kl, vote_error, vote_kl};
use nonvac_core::{BoundSet, Parameters, Rows};
use nonvac_coupling::Prior;
use nonvac_kernels::math::squared_distance;
use nonvac_kernels::{Hidden, Passes};
use nonvac_net::{PaperNet, Purpose, Stochastic, Stopped, UnitRows, facts_of};

use crate::errors::{count_errors, stochastic_error};
use crate::sampler::Sampler;
use crate::weights::{in_range, moved, sampler_allowance};

/// The certificate whose prior is the initialisation, on all training rows. `None` if the paper has no theorem for
/// this activation and number of classes.
///
/// Like [`coupled`], it takes no rows that might not have unit length:
///
/// ```compile_fail,E0308
/// # use nonvac_net::{Loaded, PaperNet};
/// fn certify(net: PaperNet, rows: &Loaded<nonvac_core::Rows>, sampler: nonvac_stochastic::Sampler) {
///     nonvac_stochastic::full(net, net, rows, sampler);
/// }
/// ```
pub fn full(
    net: PaperNet,
    init: PaperNet,
    rows: &UnitRows<Rows>,
    sampler: Sampler,
) -> Option<Result<Evidence, Stopped>> {
    let purposes = [Purpose::ChooseFull, Purpose::EstimateFull];
    Measurement { net, prior: init.weights(), candidates: 1, data: rows, sampler, purposes }.evidence()
}

/// The certificate whose prior comes from the prefix, on the bound set. `None` as for [`full`].
pub fn coupled(
    net: PaperNet,
    prior: &Prior,
    rows: &UnitRows<BoundSet>,
    sampler: Sampler,
) -> Option<Result<Evidence, Stopped>> {
    let (candidates, purposes) = (prior.candidates(), [Purpose::ChooseCoupled, Purpose::EstimateCoupled]);
    Measurement { net, prior: prior.net().dense()?.paper()?.weights(), candidates, data: rows, sampler, purposes }
        .evidence()
}

/// The evidence at every cell of the grid, on `rows` that `prior` has not seen. `None` for a net without a grid.
pub fn every_cell(
    net: PaperNet,
    prior: PaperNet,
    candidates: u64,
    rows: &UnitRows<Rows>,
    sampler: Sampler,
) -> Option<Result<Vec<Sampled>, Stopped>> {
    let unit = net.architecture().unit.stochastic().filter(|_| net.outputs() > 1)?;
    let purposes = [Purpose::ChooseCoupled, Purpose::EstimateCoupled];
    Some(
        Measurement { net, prior: prior.weights(), candidates, data: rows, sampler, purposes }
            .cells(unit, sampler.passes),
    )
}

struct Measurement<'a, Part> {
    net: PaperNet<'a>,
    prior: Parameters,
    candidates: u64,
    data: &'a UnitRows<'a, Part>,
    sampler: Sampler<'a>,
    /// For choosing a cell, and for measuring it.
    purposes: [Purpose; 2],
}

impl<Part> Measurement<'_, Part> {
    fn evidence(&self) -> Option<Result<Evidence, Stopped>> {
        let unit = self.net.architecture().unit.as_ref();
        if self.net.outputs() > 1 {
            return Some(self.sampled(unit.stochastic()?).map(Evidence::Sampled));
        }
        facts_of(unit).capabilities.votes.then(|| Ok(Evidence::Vote(self.vote())))
    }

    fn vote(&self) -> Vote {
        let (weights, architecture, labels) = (self.net.weights(), self.net.architecture(), self.data.labels());
        let [v, prior_v] = [&weights, &self.prior].map(|it| it.v().iter().map(|v| f64::from(*v)).collect::<Vec<_>>());
        let mass: f64 = v.iter().map(|v| v.abs()).sum();
        // The vote does not depend on the scale of v, so it is measured where f32 is accurate.
        let shares =
            Parameters::paper(weights.u().to_vec(), v.iter().map(|v| (v / mass) as f32).collect(), weights.width());
        let stochastic_error = if in_range(&shares, architecture.beta) {
            let normalised = architecture.net(shares, &self.net.device());
            let losses = normalised.map_scores(self.data.batches(), |row| {
                vote_error(f64::from(if labels[row.index] == 1 { row.scores[0] } else { -row.scores[0] }))
            });
            losses.iter().sum::<f64>() / losses.len() as f64
        } else {
            1.0
        };
        let kl = vote_kl(&v, &prior_v, &moved(&weights, &self.prior), architecture.beta);
        Vote { rows: labels.len() as u64, choices: self.candidates, kl, stochastic_error }
    }

    /// The evidence at each cell, from `passes` passes of the noise that chooses a cell.
    fn cells(&self, unit: &dyn Stochastic, passes: usize) -> Result<Vec<Sampled>, Stopped> {
        let Self { net, ref prior, candidates, data, sampler, purposes } = *self;
        let (weights, beta) = (net.weights(), net.architecture().beta);
        let sigma_vs = sampler.sigmas.unwrap_or(&SIGMA_GRID);
        let sigma_us = sampler.sigmas.filter(|_| !unit.scales().is_empty()).unwrap_or(unit.scales());
        let scales: Vec<Option<f64>> = match sigma_us {
            [] => vec![None],
            scales => scales.iter().copied().map(Some).collect(),
        };
        let (moved, output_distance) = (moved(&weights, prior), squared_distance(weights.v(), prior.v()));
        let (rows, cells) = (data.labels().len(), scales.len() * sigma_vs.len());
        let errors = if in_range(&weights, beta) {
            let hidden = if sigma_us.is_empty() { Hidden::Stochastic { sigma_u: None } } else { Hidden::Split };
            let noise = purposes[0].noise(sampler.seed);
            count_errors(net, data, Passes::new(hidden, passes, noise), sigma_us, sigma_vs, sampler.stop)?
        } else {
            vec![(rows * passes) as u64; cells]
        };
        let sampler_allowance = sampler_allowance(&weights, unit.draws());
        let at_sigma_u = |(&sigma_u, errors): (&Option<f64>, &[u64])| {
            let hidden_kl: f64 = moved.iter().map(|moved| unit.kl(*moved, beta, sigma_u)).sum();
            let cell = |(&sigma_v, &errors): (&f64, &u64)| Sampled {
                rows: rows as u64,
                choices: candidates.saturating_mul(cells as u64),
                kl: hidden_kl + output_kl(output_distance, sigma_v),
                stochastic_error: errors as f64 / (rows * passes) as f64,
                passes: sampler.passes as u64,
                sampling: sampler.sampling,
                sampler_allowance,
                sigma_u,
                sigma_v,
                stochastic_test_error: None,
            };
            sigma_vs.iter().zip(errors).map(cell).collect::<Vec<_>>()
        };
        Ok(scales.iter().zip(errors.chunks(sigma_vs.len())).flat_map(at_sigma_u).collect())
    }

    fn sampled(&self, unit: &dyn Stochastic) -> Result<Sampled, Stopped> {
        let Self { net, data, sampler, purposes, .. } = *self;
        let trials =
            self.cells(unit, 1)?.into_iter().map(|cell| (Evidence::Sampled(cell.clone()).bound_among(1), cell));
        let (_, chosen) = trials.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the grid is not empty");
        if !in_range(&net.weights(), net.architecture().beta) {
            return Ok(chosen);
        }
        let (cell, noise) = ((chosen.sigma_u, chosen.sigma_v), purposes[1].noise(sampler.seed));
        let fresh = stochastic_error(net, data, cell, sampler.passes, noise, sampler.stop)?;
        Ok(Sampled { stochastic_error: fresh, ..chosen })
    }
}
