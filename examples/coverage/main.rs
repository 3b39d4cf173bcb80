//! How often each certificate falls below the true risk, over many independent data sets.
//!
//! `cargo run --release --example coverage -- [DATA_SETS] [FRESH_ROWS]` exits with 1 if any does so more often than its
//! confidence allows.
//!
//! Each set has up to 8,000 rows and 2 to 5 classes. A fifth each have clean labels, 10% and 30% redrawn labels, and
//! random labels. The last fifth are 150 noisy rows, trained on for up to 300 epochs. Half train the paper's net. The
//! others have biases, one or two hidden layers of GELU, ReLU or tanh, and SGD or Adam, and also train a convolution.
//! Every set trains a linear probe.
//! `fit` runs on up to 400 rows of each, at width 8 and 6 epochs.

mod groups;
mod stochastic;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::sync::Arc;

use nonvac::certificate::{Certificate, Kind, Subject};
use nonvac::data::{Dataset, Task};
use nonvac::monitor::Monitor;
use nonvac::run::{FinishedRun, Runner};
use nonvac::settings::Settings;
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::stochastic::stochastic_risk;
use crate::world::{World, image_shape, pick, risk};

/// Ends the name of a number that is treated as if it were a bound. It shows that the study can catch a false one.
const CONTROL: &str = "(control)";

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

type Failure = Box<dyn Error + Send + Sync>;

/// Settings for the paper's net on even seeds, and for an ordinary one on odd seeds.
fn settings(seed: u64, overfit: bool, binary: bool, random: &mut StdRng) -> Settings {
    let epochs = if overfit { 300 } else { pick(random, &[2, 10]) };
    let settings = Settings::new()
        .set("model.width", if overfit { 32 } else { pick(random, &[4, 8, 16]) })
        .set("train.learning_rate", if overfit { 0.1 } else { 0.03 })
        // Stated epochs and few candidates make the bounds as tight as they get.
        .set("train.stop_loss", pick(random, &[0.0, 0.0, 0.05]))
        .set("train.max_epochs", epochs)
        .set("coupling.max_epochs", 2 * epochs);
    let mut kinds = vec!["tangent", "twin", "scout", "test", "holdout", "disagreement", "draw"];
    if seed.is_multiple_of(2) {
        let activation = pick(random, &["gelu", "shel"]);
        kinds.push("margin");
        kinds.extend(["full", "coupled", "gibbs"].into_iter().filter(|_| activation == "shel" || !binary));
        return settings.set("model.activation", activation).set("certify.passes", 2).set("certify.kinds", kinds);
    }
    let (optimiser, rate) = pick(random, &[("sgd", 0.03), ("adam", 0.01)]);
    settings
        .set("certify.kinds", kinds)
        .set("data.unit_length", false)
        .set("model.activation", pick(random, &["gelu", "relu", "tanh"]))
        .set("model.depth", pick(random, &[1, 1, 2]))
        .set("model.bias", true)
        .set("model.beta", 1.0)
        .set("model.init", "torch")
        .set("train.optimiser", optimiser)
        .set("train.learning_rate", rate)
        .set("train.reshuffle", true)
}

/// The same training, for a convolution that reads each row as an image.
fn convolutional(settings: Settings, features: usize, random: &mut StdRng) -> Settings {
    settings
        .set("certify.kinds", vec!["tangent", "twin"])
        .set("data.image", image_shape(features).to_vec())
        .set("data.channels", "first")
        .set("model.depth", 1)
        .set("model.kernel", 2)
        .set("model.padding", 1)
        .set("model.pool", 2)
        .set("model.whiten", pick(random, &[0.0, 0.1]))
}

/// The training of a linear probe.
fn probe(seed: u64, overfit: bool) -> Settings {
    Settings::new()
        .set("certify.kinds", vec!["tangent", "twin"])
        .set("model.depth", 0)
        .set("model.bias", seed.is_multiple_of(2))
        .set("train.learning_rate", 1.0)
        .set("train.stop_loss", 0.0)
        .set("train.max_epochs", if overfit { 300 } else { 10 })
        .set("train.seed", seed)
}

/// One claim about one data set.
struct Trial {
    name: String,
    bound: f64,
    confidence: f64,
    risk: f64,
}

/// Each certificate of a run, and its control. The test rows of `with_fresh` measure the true risks.
fn trials(run: &FinishedRun, with_fresh: &Arc<Dataset>, prefix: &str) -> Result<Vec<Trial>, Failure> {
    let (record, model) = (run.record(), &run.record().config.model);
    let fresh = Task::new(with_fresh.clone(), &record.config.preparation())?.test().ok_or("no fresh rows")?;
    let mut risks = BTreeMap::new();
    for net in record.certificates.values().map(|certificate| certificate.certifies).collect::<BTreeSet<_>>() {
        let risk = match record.certificates.get(&Kind::Gibbs).filter(|_| net == Subject::Stochastic) {
            Some(gibbs) => stochastic_risk(&run.net(Subject::Net)?, model, &gibbs.evidence, &fresh),
            None => risk(&run.net(net)?, model, &fresh),
        };
        risks.insert(net, risk);
    }
    let of_certificate = |(kind, certificate): (&Kind, &Certificate)| Trial {
        name: format!("{prefix}{kind}"),
        bound: certificate.bound,
        confidence: certificate.confidence,
        risk: risks[&certificate.certifies],
    };
    let control = |&risk: &f64| Trial {
        name: format!("training error {CONTROL}"),
        bound: record.train_error,
        confidence: 0.965,
        risk,
    };
    Ok(record.certificates.iter().map(of_certificate).chain(risks.get(&Subject::Net).map(control)).collect())
}

fn study_one(runner: &Runner, seed: u64, fresh_rows: usize) -> Result<Vec<Trial>, Failure> {
    let random = &mut StdRng::seed_from_u64(seed);
    // Clean labels, two levels of noise, random labels, and a small noisy set that the net overfits, in turn.
    let (label_noise, overfit) =
        [(0.0, false), (0.1, false), (0.3, false), (1.0, false), (0.3, true)][seed as usize % 5];
    let world = World::new(random, label_noise);
    let (values, labels) = world.sample(random, if overfit { 150 } else { [500, 2000, 8000][seed as usize % 3] });
    let rows = Dataset::from_arrays(values, world.features, &labels)?;
    let (test, fresh) = (world.sample(random, 1000), world.sample(random, fresh_rows));
    let data = rows.clone().with_test(test.0, &test.1)?.with_unlabelled(world.sample(random, 2000).0)?;
    let with_fresh = Arc::new(rows.clone().with_test(fresh.0, &fresh.1)?);

    let settings = settings(seed, overfit, rows.class_names().len() == 2, random).set("train.seed", seed);
    let settings = settings.data(data);
    let mut all = trials(&runner.run(&settings, &Monitor::new())?, &with_fresh, "")?;
    if !seed.is_multiple_of(2) {
        let run = runner.run(&convolutional(settings, world.features, random), &Monitor::new())?;
        all.extend(trials(&run, &with_fresh, "convolution: ")?);
    }
    let probed = runner.run(&probe(seed, overfit).data(rows.clone()), &Monitor::new())?;
    all.extend(trials(&probed, &with_fresh, "probe: ")?.into_iter().filter(|trial| !trial.name.ends_with(CONTROL)));
    // A narrow net, few rows and few epochs keep the pilot quick. It still chooses the scaling, decay and rate.
    let few = Settings::new().set("data.train_rows", labels.len().min(400)).set("train.max_epochs", 6);
    let fitted = runner.fit(&few.set("model.width", 8).set("train.seed", seed).data(rows), &Monitor::new())?;
    all.extend(trials(&fitted, &with_fresh, "fit: ")?);
    all.extend(groups::study_one(runner, seed, fresh_rows)?);
    Ok(all)
}

fn study(data_sets: u64, fresh_rows: usize) -> Result<BTreeMap<String, Tally>, Failure> {
    let (runner, mut tallies) = (Runner::new(None)?.threads(1), BTreeMap::<String, Tally>::new());
    let of_seed = |seed| study_one(&runner, seed, fresh_rows).map_err(|error| format!("data set {seed}: {error}"));
    for seed in 0..data_sets {
        for Trial { name, bound, confidence, risk } in of_seed(seed)? {
            tallies.entry(name).or_default().add(bound, confidence, risk);
        }
    }
    Ok(tallies)
}

/// The claims that failed more often than their confidence allows, by over three deviations. An exact bound fails at
/// just the allowed rate, so its count alone would be too high in half of all studies.
fn too_often(tallies: &BTreeMap<String, Tally>) -> Vec<&str> {
    let is_beyond_chance =
        |tally: &Tally| tally.failures() as f64 > tally.allowed_failures + 3.0 * tally.allowed_failures.sqrt();
    tallies.iter().filter(|(_, tally)| is_beyond_chance(tally)).map(|(name, _)| name.as_str()).collect()
}

fn main() -> Result<(), Failure> {
    let argument = |index: usize, default: &str| std::env::args().nth(index).unwrap_or_else(|| default.to_owned());
    let tallies = study(argument(1, "1000").parse()?, argument(2, "40000").parse()?)?;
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
    match too_often(&tallies).into_iter().find(|name| !name.ends_with(CONTROL)) {
        Some(name) => Err(format!("{name} fell below the true risk more often than its confidence allows").into()),
        None => Ok(()),
    }
}

#[test]
fn only_the_controls_fail_a_small_study() {
    let tallies = study(30, 10_000).unwrap();
    let controls: Vec<&str> = tallies.keys().map(String::as_str).filter(|name| name.ends_with(CONTROL)).collect();
    assert_eq!((too_often(&tallies), controls.len()), (controls.clone(), 3));
    assert_eq!(tallies.len(), 25);
    assert!(tallies.values().all(|tally| tally.non_vacuous >= 3));
}
