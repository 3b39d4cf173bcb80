//! Rows in groups, and a rare class.
//!
//! A grouped set has 30 to 600 groups. A rare class has 3% or 8% of the rows.

use std::collections::BTreeMap;

use nonvac::certificate::{Certificate, Kind, Subject};
use nonvac::data::{Dataset, Task};
use nonvac::monitor::Monitor;
use nonvac::run::{FinishedRun, Runner};
use nonvac::settings::Settings;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::world::{pick, wrong_rows};
use crate::{CONTROL, Failure, Trial};

const FEATURES: usize = 4;

/// Two classes. Each group has an offset that all its rows share. Hard groups have a large one, and few rows.
struct Population {
    rare_share: f64,
    hard_share: f64,
    most_rows: usize,
}

#[derive(Default)]
struct Sample {
    values: Vec<f32>,
    labels: Vec<usize>,
    groups: Vec<usize>,
}

impl Population {
    fn sample(&self, random: &mut StdRng, groups: usize) -> Sample {
        let mut sample = Sample::default();
        for group in 0..groups {
            let is_hard = random.random_bool(self.hard_share);
            let offset: [f64; FEATURES] = std::array::from_fn(|_| random.sample(StandardNormal));
            let spread = if is_hard { 3.0 } else { 0.4 };
            let usual_label = random.random_bool(self.rare_share);
            for _ in 0..random.random_range(1..=if is_hard { self.most_rows.min(2) } else { self.most_rows }) {
                let label = if random.random_bool(0.8) { usual_label } else { random.random_bool(self.rare_share) };
                let value = |offset: &f64| {
                    1.2 * f64::from(label) + spread * offset + 0.3 * random.sample::<f64, _>(StandardNormal)
                };
                sample.values.extend(offset.iter().map(value).map(|value| value as f32));
                sample.labels.push(label.into());
                sample.groups.push(group);
            }
        }
        sample
    }

    /// The same, with both classes.
    fn training(&self, random: &mut StdRng, groups: usize) -> (Dataset, Vec<usize>) {
        loop {
            let Sample { values, labels, groups } = self.sample(random, groups);
            if let Ok(data) = Dataset::from_arrays(values, FEATURES, &labels) {
                return (data, groups);
            }
        }
    }
}

/// A net's true risk by groups: overall, and within each class.
fn risks(run: &FinishedRun, net: Subject, data: &Dataset, fresh: &Sample) -> Result<[f64; 3], Failure> {
    // These runs fit no preprocessing, so any task prepares the rows alike.
    let config = &run.record().config;
    let with_fresh = data.clone().with_test(fresh.values.clone(), &fresh.labels)?;
    let rows = Task::new(with_fresh.into(), &config.preparation())?.test().ok_or("no fresh rows")?;
    let wrong = wrong_rows(&run.net(net)?, &config.model, &rows);
    Ok([None, Some(0), Some(1)].map(|class| {
        let mut groups = BTreeMap::<usize, (f64, f64)>::new();
        for row in (0..wrong.len()).filter(|&row| class.is_none_or(|class| fresh.labels[row] == class)) {
            let (errors, rows) = groups.entry(fresh.groups[row]).or_default();
            (*errors, *rows) = (*errors + f64::from(wrong[row]), *rows + 1.0);
        }
        groups.values().map(|(errors, rows)| errors / rows).sum::<f64>() / groups.len() as f64
    }))
}

/// Bounds that hold together fail if any does, so the class with the least slack stands for all.
fn of_classes(name: &str, bounds: [f64; 2], confidence: f64, [_, risks @ ..]: [f64; 3]) -> Trial {
    let tightest = usize::from(bounds[1] - risks[1] < bounds[0] - risks[0]);
    Trial { name: name.to_owned(), bound: bounds[tightest], confidence, risk: risks[tightest] }
}

pub fn study_one(runner: &Runner, seed: u64, fresh_rows: usize) -> Result<Vec<Trial>, Failure> {
    let random = &mut StdRng::seed_from_u64(seed);
    let settings = Settings::new()
        .set("data.unit_length", false)
        .set("model.width", 8)
        .set("model.beta", 1.0)
        .set("model.bias", true)
        .set("train.batch_size", 50)
        .set("train.learning_rate", 0.05)
        .set("train.stop_loss", 0.0)
        .set("train.max_epochs", 5)
        .set("train.seed", seed)
        .set("certify.kinds", "scout");
    let run = |settings: &Settings, data: Dataset| runner.run(&settings.clone().data(data), &Monitor::new());
    let by_class = |certificate: &Certificate| ["0", "1"].map(|class| certificate.by_class[class]);
    let overall = |name: &str, it: &Certificate, risk| Trial {
        name: name.to_owned(),
        bound: it.bound,
        confidence: it.confidence,
        risk,
    };

    let population =
        Population { rare_share: pick(random, &[0.1, 0.4]), hard_share: pick(random, &[0.0, 0.3, 0.5]), most_rows: 20 };
    let count = pick(random, &[30, 120, 600]);
    let ((data, groups), fresh) = (population.training(random, count), population.sample(random, fresh_rows / 2));
    let grouped = run(&settings, data.clone().with_groups(&groups)?)?;
    let (scout, risks_by_groups) =
        (&grouped.record().certificates[&Kind::Scout], risks(&grouped, Subject::Scout, &data, &fresh)?);
    let ignoring = run(&settings, data.clone())?;
    let [risk, ..] = risks(&ignoring, Subject::Scout, &data, &fresh)?;
    let mut trials = vec![
        overall("groups: scout", scout, risks_by_groups[0]),
        of_classes("groups: scout, each class", by_class(scout), scout.confidence, risks_by_groups),
        overall(
            &format!("groups: scout that ignores them {CONTROL}"),
            &ignoring.record().certificates[&Kind::Scout],
            risk,
        ),
    ];

    let population = Population { rare_share: pick(random, &[0.03, 0.08]), hard_share: 0.3, most_rows: 1 };
    let count = pick(random, &[500, 4000]);
    let ((data, _), test) = (population.training(random, count), population.sample(random, 2000));
    let fresh = population.sample(random, 4 * fresh_rows);
    let settings = settings
        .set("certify.kinds", ["scout", "twin", "test"])
        .set("twin.after_prefix", true)
        .set("twin.threshold", 0.0)
        .set("train.class_weights", pick(random, &["none", "balanced"]));
    let rare = run(&settings, data.clone().with_test(test.values, &test.labels)?)?;
    for (kind, certificate) in &rare.record().certificates {
        let (risks, confidence) = (risks(&rare, certificate.certifies, &data, &fresh)?, certificate.confidence);
        trials.push(of_classes(&format!("rare class: {kind}, each class"), by_class(certificate), confidence, risks));
        if *kind == Kind::Scout {
            let name = format!("rare class: the overall bound for each class {CONTROL}");
            trials.push(of_classes(&name, [certificate.bound; 2], confidence, risks));
        }
    }
    Ok(trials)
}
