//! The tandem bound of Masegosa et al. (2020), on the paper's stochastic net:
//! `cargo run --release --example tandem -- [ARGUMENTS OF nonvac run]`
//!
//! Where a majority vote errs, two independent voters both err at least a quarter of the time. So the vote's risk is at
//! most 4 times that of the pair. The certificate is about the vote, and about the trained net only where the two agree.

use std::ffi::OsString;
use std::process::ExitCode;

use nonvac::bound::{
    Bound, Declaration, Given, Ledger, Reference, Sigmas, Stages, StochasticNet, Subject, Term, Theorem,
};
use nonvac::certificate::{Sampling, pac_bayes_upper};
use nonvac::error::{Error, RunError};
use nonvac::run::Runner;

/// The values of σ_U and σ_V. The bound pays for every cell of their grid.
const SCALES: [f64; 6] = [0.05, 0.07, 0.1, 0.14, 0.2, 0.28];
/// How often a fresh pair of nets is tried on each row.
const PASSES: u16 = 10;
const DELTA: f64 = 0.025;
const DELTA_SAMPLING: f64 = 0.01;

#[derive(Debug)]
pub struct Tandem;

pub struct Measured {
    rows: u64,
    passes: u64,
    cells: u64,
    /// L̂₂, the share of the rows on which both nets of a pair err.
    both_err: f64,
    /// The sampler's allowance for one net.
    allowance: f64,
    /// κ, the divergence of one net.
    kappa: f64,
    sigmas: Sigmas,
}

impl Bound for Tandem {
    type Evidence = Measured;

    fn declaration(&self) -> Declaration {
        Declaration::new("tandem", 1, Subject::Vote, Reference::Prefix)
    }

    fn measure(&self, given: &Given) -> Result<Measured, RunError> {
        if given.is_imported() {
            return Err(RunError::Refused("an imported net may have been made to suit the draws".to_owned()));
        }
        let net = given.stochastic_net()?;
        let (grid, rows) = (grid(&net), given.unseen().len() as u64);

        // Pass 0 picks the cell. Its loss there would be too low by luck, so the certificate takes later passes.
        let mut trials = Vec::new();
        for &sigmas in &grid {
            let risk = pac_bayes_upper(both_err(&net, sigmas, 0)?, 2.0 * net.kappa(sigmas)?, rows, DELTA);
            trials.push((risk, sigmas));
        }
        let (_, sigmas) = trials.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("the grid is not empty");

        let mut total = 0.0;
        for pass in 1..=PASSES {
            total += both_err(&net, sigmas, pass)?;
        }
        Ok(Measured {
            rows,
            passes: PASSES.into(),
            cells: grid.len() as u64,
            both_err: total / f64::from(PASSES),
            allowance: net.allowance(),
            kappa: net.kappa(sigmas)?,
            sigmas,
        })
    }
}

fn grid(net: &StochasticNet) -> Vec<Sigmas> {
    let sigma_us = if net.has_sigma_u() { SCALES.map(Some).to_vec() } else { vec![None] };
    let mut cells = Vec::new();
    for u in sigma_us {
        cells.extend(SCALES.map(|v| Sigmas { u, v }));
    }
    cells
}

/// The share of the rows on which two independent draws both err. Each pass has two draws of its own.
fn both_err(net: &StochasticNet, sigmas: Sigmas, pass: u16) -> Result<f64, RunError> {
    let (first, second) = (net.wrong(sigmas, 2 * pass)?, net.wrong(sigmas, 2 * pass + 1)?);
    let both = first.iter().zip(&second).filter(|&(&first, &second)| first && second);
    Ok(both.count() as f64 / first.len() as f64)
}

impl Theorem for Measured {
    /// risk(vote) ≤ 4 · kl⁻¹( L̂₂, (2κ + ln(2√N · choices/δ)) / N )
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let delta_sampling = ledger.spend_on_noise("Monte Carlo", DELTA_SAMPLING).into_inner();
        let loss = Sampling::Kl.upper(self.both_err, self.rows * self.passes, delta_sampling) + 2.0 * self.allowance;
        let delta = ledger.spend("PAC-Bayes", DELTA).shared_by(self.cells).into_inner();
        let pair_risk = pac_bayes_upper(loss, 2.0 * self.kappa, self.rows, delta);
        vec![
            (Term::Errors, self.both_err),
            (Term::Sampling, loss),
            (Term::Kl, pair_risk),
            (Term::Factor, 4.0 * pair_risk),
        ]
    }

    fn measurements(&self) -> Vec<(&'static str, f64)> {
        let mut measurements = vec![("both_err", self.both_err), ("kl", self.kappa), ("sigma_v", self.sigmas.v)];
        measurements.extend(self.sigmas.u.map(|sigma_u| ("sigma_u", sigma_u)));
        measurements
    }
}

/// `nonvac run`, with this bound beside the paper's.
fn main() -> Result<ExitCode, Error> {
    let command = ["tandem", "run", "--set", "certify.kinds=[tandem, coupled]"].map(OsString::from);
    let arguments = command.into_iter().chain(std::env::args_os().skip(1));
    Ok(nonvac::cli::main_with(Runner::new(None)?.bound(Tandem), arguments).into())
}
