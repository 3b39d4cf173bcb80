//! Training on the bound, after Dziugaite and Roy (2017) and Pérez-Ortiz et al. (2021):
//! `cargo run --release --example training_on_the_bound -- [ARGUMENTS OF nonvac run]`
//!
//! The prior is a Gaussian around the prefix net. The posterior starts there, and learns a mean and a deviation for each
//! weight by descending a PAC-Bayes bound. The certificate is about that random net, and not about the run's own.

use std::ffi::OsString;
use std::process::ExitCode;

use nonvac::bound::{AnyNet, Batch, Bound, Declaration, Given, Ledger, Reference, Stages, Subject, Term, Theorem};
use nonvac::burn::tensor::activation::softmax;
use nonvac::burn::tensor::{Device, Tensor, TensorData};
use nonvac::certificate::{Sampling, pac_bayes_upper};
use nonvac::error::{Error, RunError};
use nonvac::run::Runner;

/// σ₀, stated in advance. One that was picked from a grid would have to share δ by the grid's size.
const PRIOR_DEVIATION: f64 = 0.01;
const DELTA: f64 = 0.025;
const DELTA_SAMPLING: f64 = 0.01;
/// The loss floors each probability here, which keeps it in [0, 1].
const LEAST_PROBABILITY: f64 = 1e-4;
const BATCH_SIZE: usize = 200;
const LEARNING_RATE: f64 = 0.005;
const MOMENTUM: f64 = 0.9;
/// More rows make a draw's error less noisy, but the size of the sample is still the number of draws.
const ROWS_PER_DRAW: usize = 8;

#[derive(Debug)]
pub struct TrainingOnTheBound {
    pub epochs: u32,
    /// M, the nets that are drawn from the trained posterior.
    pub draws: u32,
}

/// A Gaussian over the weights, as their means and the logarithms of their deviations.
struct Posterior {
    mean: Tensor<1>,
    log_deviation: Tensor<1>,
}

pub struct Measured {
    rows: u64,
    draws: u64,
    error: f64,
    kl: f64,
    /// The chance that some normal of one draw would have fallen in the tail that the sampler cuts off.
    sampler_tail: f64,
}

impl Bound for TrainingOnTheBound {
    type Evidence = Measured;

    fn declaration(&self) -> Declaration {
        Declaration::new("trained-on-bound", 1, Subject::Posterior, Reference::Prefix)
    }

    fn measure(&self, given: &Given) -> Result<Measured, RunError> {
        if given.is_imported() {
            return Err(RunError::Refused("an imported prior may have been made to suit the draws".to_owned()));
        }
        let prior = given.reference()?;
        let posterior = self.train(given, prior)?;
        let means = to_host(posterior.mean);
        let deviations: Vec<f64> = to_host(posterior.log_deviation).into_iter().map(f64::exp).collect();

        // Each net is drawn from fresh noise and tried on its own random rows, so the draws' errors are independent.
        let mut errors = 0;
        for draw in 0..self.draws {
            given.check_stop()?;
            let mut weights = given.normals(draw, means.len());
            for ((weight, mean), deviation) in weights.iter_mut().zip(&means).zip(&deviations) {
                *weight = (mean + deviation * f64::from(*weight)) as f32;
            }
            let net = prior.with_flat_weights(&weights).expect("they are as many as the prior's");
            errors += given.errors(&net, &given.sample(given.unseen(), ROWS_PER_DRAW, draw));
        }

        // KL = Σ ( (s² + (μ − μ₀)²) / σ₀² − 1 ) / 2 − ln(s/σ₀), here in f64 for the certificate.
        let mut kl = 0.0;
        for ((mean, deviation), start) in means.iter().zip(&deviations).zip(prior.flat_weights()) {
            let (moved, ratio) = ((mean - f64::from(start)) / PRIOR_DEVIATION, deviation / PRIOR_DEVIATION);
            kl += (ratio * ratio + moved * moved - 1.0) / 2.0 - ratio.ln();
        }
        Ok(Measured {
            rows: given.unseen().len() as u64,
            draws: self.draws.into(),
            error: errors as f64 / (f64::from(self.draws) * ROWS_PER_DRAW as f64),
            // Rounding can take a KL of 0 just under it. A NaN stays, and makes the bound 1.
            kl: kl.abs(),
            sampler_tail: means.len() as f64 * 2.0_f64.powi(-32),
        })
    }
}

impl TrainingOnTheBound {
    /// SGD with momentum on the objective. The posterior may learn from every row.
    fn train(&self, given: &Given, prior: &AnyNet) -> Result<Posterior, RunError> {
        let start = to_device(prior.flat_weights(), given.device());
        let zeros = start.zeros_like();
        let mut posterior = Posterior { mean: start.clone(), log_deviation: zeros.clone() + PRIOR_DEVIATION.ln() };
        let mut velocity = Posterior { mean: zeros.clone(), log_deviation: zeros };
        // The draws under this number are kept for the certificate, whose noise training must never have met.
        let mut draw = self.draws;
        for epoch in 0..self.epochs {
            for batch in given.training_batches(BATCH_SIZE, epoch) {
                given.check_stop()?;
                let noise = to_device(given.normals(draw, start.dims()[0]), given.device());
                draw += 1;

                let mean = posterior.mean.clone().autodiff().require_grad();
                let log_deviation = posterior.log_deviation.clone().autodiff().require_grad();
                let deviation = log_deviation.clone().exp();
                let loss = bounded_loss(prior, mean.clone() + deviation.clone() * noise.autodiff(), batch);
                let moved = (mean.clone() - start.clone().autodiff()) / PRIOR_DEVIATION;
                let ratio = deviation / PRIOR_DEVIATION;
                let log_ratio = log_deviation.clone() - PRIOR_DEVIATION.ln();
                let kl = ((ratio.square() + moved.square() - 1.0) / 2.0 - log_ratio).sum();
                let gradients = objective(loss, kl, given.unseen().len() as f64).backward();

                let slope = |tensor: &Tensor<1>| tensor.grad(&gradients).expect("the objective depends on it");
                velocity.mean = velocity.mean * MOMENTUM + slope(&mean);
                velocity.log_deviation = velocity.log_deviation * MOMENTUM + slope(&log_deviation);
                posterior.mean = posterior.mean - velocity.mean.clone() * LEARNING_RATE;
                posterior.log_deviation = posterior.log_deviation - velocity.log_deviation.clone() * LEARNING_RATE;
            }
        }
        Ok(posterior)
    }
}

/// L̂: the batch's cross-entropy at these `weights`, scaled into [0, 1].
fn bounded_loss(model: &AnyNet, weights: Tensor<1>, batch: Batch) -> Tensor<1> {
    let scores = model.scores_at(weights, batch.inputs).expect("they are as many as the model's");
    let of_label = (softmax(scores, 1) * batch.targets.autodiff()).sum_dim(1);
    of_label.clamp_min(LEAST_PROBABILITY).log().mean() / LEAST_PROBABILITY.ln()
}

/// ( √(L̂ + B) + √B )², where B = (KL + ln(2√N/δ)) / (2N) and N counts the bound set.
fn objective(loss: Tensor<1>, kl: Tensor<1>, rows: f64) -> Tensor<1> {
    let budget = (kl + (2.0 * rows.sqrt() / DELTA).ln()) / (2.0 * rows);
    ((loss + budget.clone()).sqrt() + budget.sqrt()).square()
}

fn to_device(values: Vec<f32>, device: &Device) -> Tensor<1> {
    let shape = [values.len()];
    Tensor::from_data(TensorData::new(values, shape), device)
}

fn to_host(tensor: Tensor<1>) -> Vec<f64> {
    tensor.into_data().iter::<f64>().collect()
}

impl Theorem for Measured {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let delta_sampling = ledger.spend_on_noise("the draws", DELTA_SAMPLING).into_inner();
        let loss = Sampling::Kl.upper(self.error, self.draws, delta_sampling) + self.sampler_tail;
        let risk = pac_bayes_upper(loss, self.kl, self.rows, ledger.spend("PAC-Bayes", DELTA).into_inner());
        vec![(Term::Errors, self.error), (Term::Sampling, loss), (Term::Confidence, risk)]
    }

    fn measurements(&self) -> Vec<(&'static str, f64)> {
        vec![("error", self.error), ("kl", self.kl)]
    }
}

/// `nonvac run`, with this bound beside a plain test of its prior.
fn main() -> Result<ExitCode, Error> {
    let command = ["training_on_the_bound", "run", "--set", "certify.kinds=[trained-on-bound, holdout]"];
    let arguments = command.map(OsString::from).into_iter().chain(std::env::args_os().skip(1));
    let runner = Runner::new(None)?.bound(TrainingOnTheBound { epochs: 3, draws: 10_000 });
    Ok(nonvac::cli::main_with(runner, arguments).into())
}
