//! The paper's certificates, `full` and `coupled`. They differ only in their prior, and so in their rows.

use nonvac_bounds::Evidence;
use nonvac_bounds::paper::{SIGMA_GRID, Sampled, Vote, vote_error, vote_kl};
use nonvac_core::{BoundSet, Parameters, Rows};
use nonvac_coupling::Prior;
use nonvac_net::{PaperNet, Purpose, Stochastic, UnitRows, facts_of};

use crate::divergence::Distances;
use crate::errors::{Grid, Sigmas, stochastic_error};
use crate::settings::{MonteCarlo, NoEvidence, Stopped};
use crate::weights::{in_range, sampler_allowance};

/// The evidence of `full`, whose prior is the initialisation. That has seen no row, so all training rows count.
///
/// Like [`coupled`], it takes no rows that might not have unit length:
///
/// ```compile_fail,E0308
/// # use nonvac_net::{Loaded, PaperNet};
/// fn certify(net: PaperNet, rows: &Loaded<nonvac_core::Rows>, settings: nonvac_stochastic::MonteCarlo) {
///     nonvac_stochastic::full(net, net, rows, settings);
/// }
/// ```
pub fn full(
    net: PaperNet,
    init: PaperNet,
    rows: &UnitRows<Rows>,
    settings: MonteCarlo,
) -> Result<Evidence, NoEvidence> {
    let (choosing, estimating) = (Purpose::ChooseFull, Purpose::EstimateFull);
    Measurement { net, prior: init.parameters(), candidates: 1, rows, settings, choosing, estimating }.evidence()
}

/// The evidence of `coupled`, whose prior comes from the prefix replay. Only the rows after the prefix count.
pub fn coupled(
    net: PaperNet,
    prior: &Prior,
    rows: &UnitRows<BoundSet>,
    settings: MonteCarlo,
) -> Result<Evidence, NoEvidence> {
    let candidates = prior.candidates();
    let prior = prior.net().paper().ok_or(NoEvidence::Inapplicable)?.parameters();
    let (choosing, estimating) = (Purpose::ChooseCoupled, Purpose::EstimateCoupled);
    Measurement { net, prior, candidates, rows, settings, choosing, estimating }.evidence()
}

/// The evidence at every cell of the grid, on `rows` that `prior`, one of so many `candidates`, has not seen.
pub fn every_cell(
    net: PaperNet,
    prior: PaperNet,
    candidates: u64,
    rows: &UnitRows<Rows>,
    settings: MonteCarlo,
) -> Result<Vec<Sampled>, NoEvidence> {
    let (choosing, estimating) = (Purpose::ChooseCoupled, Purpose::EstimateCoupled);
    let measurement = Measurement { net, prior: prior.parameters(), candidates, rows, settings, choosing, estimating };
    Ok(measurement.cells(measurement.random_unit()?, settings.passes)?)
}

struct Measurement<'a, Part> {
    net: PaperNet<'a>,
    prior: Parameters,
    /// How many declared nets the prior was picked from.
    candidates: u64,
    /// Those that the prior has not seen.
    rows: &'a UnitRows<'a, Part>,
    settings: MonteCarlo<'a>,
    /// The stream of noise that chooses a cell.
    choosing: Purpose,
    /// The stream that then measures it.
    estimating: Purpose,
}

impl<Part> Measurement<'_, Part> {
    fn evidence(&self) -> Result<Evidence, NoEvidence> {
        let is_binary = self.net.outputs() == 1;
        if is_binary && facts_of(self.net.architecture().unit.as_ref()).capabilities.votes {
            return Ok(Evidence::Vote(self.vote()));
        }
        Ok(Evidence::Sampled(self.best_cell(self.random_unit()?)?))
    }

    /// Theorem 4.4 needs a random unit, and three or more classes.
    fn random_unit(&self) -> Result<&dyn Stochastic, NoEvidence> {
        match self.net.architecture().unit.stochastic() {
            Some(unit) if self.net.outputs() > 1 => Ok(unit),
            _ => Err(NoEvidence::Inapplicable),
        }
    }

    /// Theorem 4.4: chooses the cell with the lowest bound on one pass, and measures its error again on fresh noise.
    /// The error that won the choice would be too low by luck.
    fn best_cell(&self, unit: &dyn Stochastic) -> Result<Sampled, Stopped> {
        let with_bound = |cell: Sampled| (Evidence::Sampled(cell.clone()).bound_among(1), cell);
        let trials = self.cells(unit, 1)?.into_iter().map(with_bound);
        let (_, mut chosen) = trials.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the grid is not empty");

        if in_range(&self.net.parameters(), self.net.architecture().beta) {
            let MonteCarlo { seed, passes, stop, .. } = self.settings;
            let sigmas = Sigmas { u: chosen.sigma_u, v: chosen.sigma_v };
            let fresh_noise = self.estimating.noise(seed);
            chosen.stochastic_error = stochastic_error(self.net, self.rows, sigmas, passes, fresh_noise, stop)?;
        }
        Ok(chosen)
    }

    /// The evidence at each cell, from `passes` passes of the noise that chooses a cell.
    fn cells(&self, unit: &dyn Stochastic, passes: usize) -> Result<Vec<Sampled>, Stopped> {
        let grid = match self.settings.sigmas {
            None => Grid { sigma_us: unit.scales(), sigma_vs: &SIGMA_GRID },
            Some(own) if unit.scales().is_empty() => Grid { sigma_us: &[], sigma_vs: own },
            Some(own) => Grid { sigma_us: own, sigma_vs: own },
        };
        let cells = grid.cells();
        let (weights, beta) = (self.net.parameters(), self.net.architecture().beta);
        let rows = self.rows.labels().len();
        let draws = rows * passes;
        let errors = if in_range(&weights, beta) {
            grid.errors(self.net, self.rows, passes, self.choosing.noise(self.settings.seed), self.settings.stop)?
        } else {
            vec![draws as u64; cells.len()]
        };

        let distances = Distances::between(&weights, &self.prior);
        let mut evidence = Vec::new();
        for (&sigmas, errors) in cells.iter().zip(errors) {
            evidence.push(Sampled {
                rows: rows as u64,
                choices: self.candidates.saturating_mul(cells.len() as u64),
                kl: distances.kappa(unit, beta, sigmas),
                stochastic_error: errors as f64 / draws as f64,
                passes: self.settings.passes as u64,
                sampling: self.settings.sampling,
                sampler_allowance: sampler_allowance(&weights, unit.draws()),
                sigma_u: sigmas.u,
                sigma_v: sigmas.v,
                stochastic_test_error: None,
            });
        }
        Ok(evidence)
    }

    /// Theorem 3.2: a binary SHEL net as a majority vote of random units. Its error has a closed form, so nothing is
    /// sampled.
    fn vote(&self) -> Vote {
        let weights = self.net.parameters();
        let in_f64 = |v: &[f32]| -> Vec<f64> { v.iter().map(|&v| f64::from(v)).collect() };
        let (v, prior_v) = (in_f64(weights.v()), in_f64(self.prior.v()));
        let moved = Distances::between(&weights, &self.prior).of_units;
        Vote {
            rows: self.rows.labels().len() as u64,
            choices: self.candidates,
            kl: vote_kl(&v, &prior_v, &moved, self.net.architecture().beta),
            stochastic_error: self.error_of_vote(&weights, &v),
        }
    }

    fn error_of_vote(&self, weights: &Parameters, v: &[f64]) -> f64 {
        // The vote depends on v / ‖v‖₁ alone. Scaling v first keeps the scores where f32 is accurate.
        let mass: f64 = v.iter().map(|v| v.abs()).sum();
        let shares = v.iter().map(|v| (v / mass) as f32).collect();
        let normalised = Parameters::paper(weights.u().to_vec(), shares, weights.width());
        let architecture = self.net.architecture();
        if !in_range(&normalised, architecture.beta) {
            return 1.0;
        }
        let labels = self.rows.labels();
        let errors = architecture.net(normalised, &self.net.device()).map_scores(self.rows.batches(), |row| {
            // y F(x) / ‖v‖₁, with y = ±1
            let margin = if labels[row.index] == 1 { row.scores[0] } else { -row.scores[0] };
            vote_error(f64::from(margin))
        });
        errors.iter().sum::<f64>() / errors.len() as f64
    }
}
