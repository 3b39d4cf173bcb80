//! Adds a PAC-Bayes bound for the net with Gaussian noise on its weights, whose prior is the same noise around the twin:
//! `cargo run --release --example own_bound -- RUNS_DIR`.

use nonvac::bound::{Bound, Declaration, Given, Ledger, Reference, Stages, Subject, Term, Theorem};
use nonvac::certificate::{Sampling, pac_bayes_upper};
use nonvac::error::RunError;
use nonvac::monitor::Monitor;
use nonvac::run::Runner;
use nonvac::settings::Settings;

/// σ, stated in advance. A σ that was picked from a grid would have to share its δ by the grid's size.
const DEVIATION: f64 = 0.04;
/// Each draw of the weights is tried on its own block of rows, so the blocks' losses are independent.
const DRAWS: usize = 1000;

#[derive(Debug)]
pub struct NoisyWeights;

pub struct Measured {
    rows: u64,
    loss: f64,
    kl: f64,
}

impl Bound for NoisyWeights {
    type Evidence = Measured;

    fn declaration(&self) -> Declaration {
        Declaration::new("noisy-weights", 1, Subject::Stochastic, Reference::Twin)
    }

    fn measure(&self, given: &Given) -> Result<Measured, RunError> {
        let weights = given.net().weights();
        let prior = given.reference()?.weights();
        let count = weights.values().count();
        let block = given.unseen().len() / DRAWS;
        let mut errors = 0;
        for draw in 0..DRAWS {
            given.check_stop()?;
            let mut noisy = weights.clone();
            for (weight, normal) in noisy.values_mut().zip(given.normals(draw as u32, count)) {
                *weight += DEVIATION as f32 * normal;
            }
            let net = given.net().with_weights(noisy).expect("the shapes are the net's own");
            errors += given.errors(&net, &given.unseen().slice(draw * block..(draw + 1) * block));
        }
        let rows = (block * DRAWS) as u64;
        let sampler_tail = count as f64 * 2.0_f64.powi(-32);
        let distance: f64 = weights.values().zip(prior.values()).map(|(a, b)| (a as f64 - b as f64).powi(2)).sum();
        Ok(Measured {
            rows,
            loss: errors as f64 / rows as f64 + sampler_tail,
            kl: distance / (2.0 * DEVIATION.powi(2)),
        })
    }
}

impl Theorem for Measured {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let loss = Sampling::Kl.upper(self.loss, DRAWS as u64, ledger.spend("the draws", 0.005).into_inner());
        let risk = pac_bayes_upper(loss, self.kl, self.rows, ledger.spend("PAC-Bayes", 0.01).into_inner());
        vec![(Term::Errors, self.loss), (Term::Sampling, loss), (Term::Kl, risk)]
    }

    fn measurements(&self) -> Vec<(&'static str, f64)> {
        vec![("loss", self.loss), ("kl", self.kl)]
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = std::env::args().nth(1).ok_or("give the folder to store the runs in")?;
    let runner = Runner::new(None)?.bound(NoisyWeights);
    for width in [16, 32] {
        let settings = Settings::new()
            .set("model.width", width)
            .set("train.stop_loss", 0.0)
            .set("train.max_epochs", 10)
            .set("twin.threshold", 1.0)
            .set("certify.kinds", ["noisy-weights", "tangent"]);
        let run = runner.run(&settings, &Monitor::new())?;
        println!("{run}\n\nSaved in {}\n", run.save(&out)?.display());
    }
    Ok(())
}
