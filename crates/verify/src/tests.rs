//! The verifier on a linear probe, whose one layer is both its first and its last.

use nonvac_bounds::tangent::Tangent;
use nonvac_bounds::{Minorant, Strata};
use nonvac_core::{Dataset, Layer, Parameters, Preparation, Rows, Task};
use nonvac_experiment::{ClassWeights, OptimiserName, Schedule, StopOn, TrainConfig};
use nonvac_tangent::Model;
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::activation::{Activation, normal};
use crate::checks::{Checks, Log, Verdict};
use crate::counts::check_errors;
use crate::net::Net;
use crate::tangent::check_tangent;
use crate::training::train;

const FEATURES: usize = 4;
const BETA: f64 = 2.0;
/// The outputs and the bias of each probe that is tried. One output stands for two classes.
const PROBES: [(usize, bool); 4] = [(1, false), (1, true), (3, false), (3, true)];

/// Noisy rows, in which the feature with a class's number is large for that class.
fn rows(count: usize, outputs: usize, random: &mut StdRng) -> Rows {
    let labels: Vec<u32> = (0..count).map(|row| (row % outputs.max(2)) as u32).collect();
    let mut values = Vec::new();
    for &label in &labels {
        for feature in 0..FEATURES {
            values.push((3.0 * f64::from(feature == label as usize) + normal(random)) as f32);
        }
    }
    let data = Dataset::from_arrays(values, FEATURES, &labels).unwrap();
    let preparation = Preparation { shuffle: false, unit_length: false, ..Preparation::default() };
    Task::new(data.into(), &preparation).unwrap().train()
}

/// A good probe for such rows, with noise of deviation `noise` on each weight.
fn probe((outputs, has_bias): (usize, bool), noise: f64, random: &mut StdRng) -> Parameters {
    let mut weight = vec![0.0; outputs * FEATURES];
    if outputs == 1 {
        weight[..2].copy_from_slice(&[-1.0, 1.0]);
    } else {
        for class in 0..outputs {
            weight[class * FEATURES + class] = 1.0;
        }
    }
    let mut bias = has_bias.then(|| vec![0.3; outputs]);
    for value in weight.iter_mut().chain(bias.iter_mut().flatten()) {
        *value += (noise * normal(random)) as f32;
    }
    Parameters { layers: vec![Layer { weight, bias, inputs: FEATURES, outputs }] }
}

fn load(parameters: &Parameters) -> Net {
    Net::new(parameters, BETA, Activation::Identity, None)
}

/// β(Wx + b) in plain loops, with a single output f as the scores (0, f).
fn scores(parameters: &Parameters, row: &[f64]) -> Vec<f64> {
    let layer = &parameters.layers[0];
    let mut scores = if layer.outputs == 1 { vec![0.0] } else { Vec::new() };
    for (output, weights) in layer.weight.chunks(FEATURES).enumerate() {
        let product: f64 = weights.iter().zip(row).map(|(&weight, value)| f64::from(weight) * value).sum();
        scores.push(BETA * (product + layer.bias.as_ref().map_or(0.0, |bias| f64::from(bias[output]))));
    }
    scores
}

/// The terms of the checks that did not pass.
fn failures(make_checks: impl FnOnce(Checks)) -> Vec<String> {
    let log = Log::new(&|_| {}, &|| false);
    make_checks(log.under("probe"));
    let checks = log.into_checks();
    assert!(!checks.is_empty());
    checks.into_iter().filter(|check| check.verdict != Verdict::Passed).map(|check| check.term).collect()
}

#[test]
fn a_probes_errors_may_not_be_understated() {
    let mut random = StdRng::seed_from_u64(0);
    for shape in PROBES {
        let (rows, probe) = (rows(300, shape.0, &mut random), probe(shape, 0.5, &mut random));
        let mut errors = 0;
        for (row, &label) in rows.labels().iter().enumerate() {
            let scores = scores(&probe, &rows.inputs().row_f64(row));
            errors += u64::from(scores.iter().any(|&score| score > scores[label as usize]));
        }

        let with_errors = |stored| failures(|checks| check_errors(checks, [300, stored], &load(&probe), &rows));
        assert!(with_errors(errors).is_empty(), "{shape:?}");
        assert_eq!(with_errors(errors - 1), ["probe.errors"], "{shape:?}");
    }
}

#[test]
fn a_probes_tangent_passes_as_measured_and_fails_with_any_term_lowered() {
    let mut random = StdRng::seed_from_u64(1);
    for shape in PROBES {
        let (net, twin) = (probe(shape, 0.03, &mut random), probe(shape, 0.03, &mut random));
        let [seen, held_out] = [300; 2].map(|count| rows(count, shape.0, &mut random));
        let model = |parameters| Model { parameters, beta: BETA, minorant: Minorant::Relu };
        let strata = Strata { held_out: 300, unsure: 0, threshold: 1.0, choices: 1 };
        let honest = nonvac_tangent::measure(model(&net), model(&twin), seen.inputs(), &held_out, strata, &|| false);
        let honest = honest.unwrap();

        let nets = [&load(&net), &load(&twin)];
        let with =
            |stored| failures(|checks| check_tangent(checks, &stored, nets, seen.inputs(), &held_out, &|| false));
        assert!(with(honest.clone()).is_empty(), "{shape:?}");
        assert_eq!(with(Tangent { kl: honest.kl * 0.999, ..honest.clone() }), ["probe.kl"]);
        assert_eq!(with(Tangent { loss: honest.loss - 1e-5, ..honest.clone() }), ["probe.loss"]);
        assert_eq!(with(Tangent { log_cells: honest.log_cells - 0.01, ..honest.clone() }), ["probe.log_cells"]);
    }
}

#[test]
fn a_probes_step_follows_the_gradient_of_its_weighted_loss() {
    let mut random = StdRng::seed_from_u64(2);
    let rule = TrainConfig {
        optimiser: OptimiserName::Sgd,
        learning_rate: 0.1,
        weight_decay: 0.01,
        batch_size: 60,
        schedule: Schedule::Constant,
        warmup: 0.0,
        momentum: 0.9,
        stop_loss: 0.0,
        stop_on: StopOn::TrainSet,
        max_epochs: 1,
        seed: 0,
        reshuffle: false,
        class_weights: ClassWeights::None,
    };
    for shape in PROBES {
        let (rows, probe) = (rows(60, shape.0, &mut random), probe(shape, 0.5, &mut random));
        let row_weights: Vec<f64> = (0..60).map(|row| f64::from(row % 4) / 2.0).collect();
        let start = load(&probe);

        // Row c of the gradient is the mean of weight · β · (softmax(scores)_c − 1[c = y]) · x̄.
        let mut expected = start.u() * (1.0 - rule.learning_rate * rule.weight_decay);
        for (row, &label) in rows.labels().iter().enumerate() {
            let mut x = rows.inputs().row_f64(row);
            let odds: Vec<f64> = scores(&probe, &x).into_iter().map(f64::exp).collect();
            x.resize(expected.ncols(), 1.0);
            for output in 0..shape.0 {
                let class = if shape.0 == 1 { 1 } else { output };
                let residual = odds[class] / odds.iter().sum::<f64>() - f64::from(class == label as usize);
                for (input, value) in x.iter().enumerate() {
                    expected[(output, input)] -= rule.learning_rate * row_weights[row] * BETA * residual * value / 60.0;
                }
            }
        }

        let trained = train(start.clone(), &rows, &row_weights, &rule, 1, &|| false).unwrap();
        assert!(trained.distance(&start) > 1e-3);
        assert!((trained.u() - expected).norm_max() < 1e-12, "{shape:?}");
    }
}
