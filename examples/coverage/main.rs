//! How often each certificate falls below the true risk, over many independent data sets.
//!
//! `cargo run --release --example coverage -- [DATA_SETS] [FRESH_ROWS]` exits with 1 if any does so more often than its
//! confidence allows.

mod world;

use std::collections::BTreeMap;
use std::error::Error;

use nonvac::{Dataset, Job, Subject};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::world::{World, pick, risk};

/// The training error, treated as if it were a bound. It shows that the study can catch one that is too small.
const CONTROL: &str = "training error (control)";

#[derive(Default)]
struct Tally {
    /// The bound minus the true risk, for each data set.
    slacks: Vec<f64>,
    non_vacuous: usize,
    allowed_failures: f64,
}

impl Tally {
    fn add(&mut self, bound: f64, confidence: f64, risk: f64) {
        self.slacks.push(bound - risk);
        self.non_vacuous += usize::from(bound < 1.0);
        self.allowed_failures += 1.0 - confidence;
    }

    fn failures(&self) -> usize {
        self.slacks.iter().filter(|slack| slack.is_nan() || **slack < 0.0).count()
    }
}

fn study_one(seed: u64, fresh_rows: usize, tallies: &mut BTreeMap<&str, Tally>) -> Result<(), Box<dyn Error>> {
    let random = &mut StdRng::seed_from_u64(seed);
    // Clean labels, two levels of noise, random labels, and a small noisy set that the net overfits, in turn.
    let (label_noise, overfit) =
        [(0.0, false), (0.1, false), (0.3, false), (1.0, false), (0.3, true)][seed as usize % 5];
    let world = World::new(random, label_noise);
    let (values, labels) = world.sample(random, if overfit { 150 } else { [500, 4000, 20_000][seed as usize % 3] });
    let data = Dataset::from_arrays(values, world.features, &labels)?.with_unlabelled(world.sample(random, 5000).0)?;
    let (activation, epochs) = (pick(random, &["gelu", "shel"]), if overfit { 1000 } else { pick(random, &[2, 10]) });
    let job = Job::new()
        .set("model.activation", activation)
        .set("model.width", if overfit { 32 } else { pick(random, &[4, 8, 16]) })
        .set("train.learning_rate", if overfit { 0.1 } else { 0.03 })
        .set("train.stop_loss", 0.01)
        .set("train.max_epochs", epochs)
        .set("train.seed", seed)
        // Few candidates make the bounds as tight as they get.
        .set("coupling.max_epochs", 2 * epochs);
    let outcome = job.run(data)?;

    let (record, fresh) = (&outcome.record, world.sample(random, fresh_rows));
    let prior = outcome.prior.as_ref().ok_or("no prior")?;
    let [net_risk, prior_risk] =
        [&outcome.net, prior].map(|net| risk(net, activation, record.config.model.beta, &fresh));
    for (kind, certificate) in &record.certificates {
        let risk = if certificate.certifies == Subject::Net { net_risk } else { prior_risk };
        tallies.entry(kind.name()).or_default().add(certificate.bound, certificate.confidence, risk);
    }
    tallies.entry(CONTROL).or_default().add(record.train_error, 0.965, net_risk);
    Ok(())
}

fn study(data_sets: u64, fresh_rows: usize) -> Result<BTreeMap<&'static str, Tally>, Box<dyn Error>> {
    let mut tallies = BTreeMap::new();
    (0..data_sets).try_for_each(|seed| study_one(seed, fresh_rows, &mut tallies))?;
    Ok(tallies)
}

fn too_often(tallies: &BTreeMap<&'static str, Tally>) -> Vec<&'static str> {
    tallies
        .iter()
        .filter(|(_, tally)| tally.failures() as f64 > tally.allowed_failures)
        .map(|(name, _)| *name)
        .collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let argument = |index: usize, default: &str| std::env::args().nth(index).unwrap_or_else(|| default.to_owned());
    let tallies = study(argument(1, "300").parse()?, argument(2, "1000000").parse()?)?;
    println!("| certificate | data sets | below 1 | below the true risk | allowed | least slack |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for (name, tally) in &tallies {
        let least = tally.slacks.iter().copied().fold(f64::INFINITY, f64::min);
        let Tally { slacks, non_vacuous, allowed_failures } = tally;
        println!(
            "| {name} | {} | {non_vacuous} | {} | {allowed_failures:.1} | {least:.4} |",
            slacks.len(),
            tally.failures()
        );
    }
    match too_often(&tallies).into_iter().find(|name| *name != CONTROL) {
        Some(name) => Err(format!("{name} fell below the true risk more often than its confidence allows").into()),
        None => Ok(()),
    }
}

#[test]
fn only_the_control_fails_a_small_study() {
    let tallies = study(30, 50_000).unwrap();
    assert_eq!(too_often(&tallies), [CONTROL]);
    assert_eq!(tallies.len(), 6);
    assert!(tallies.values().all(|tally| tally.non_vacuous >= 3));
}
