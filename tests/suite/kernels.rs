//! The tuned kernels against their tensor twins, autodiff, and plain `f64`.

use nonvac_bounds::ROUNDING_ALLOWANCE;
use nonvac_data::{Task, Weights};
use nonvac_kernels::noise::Noise;
use nonvac_kernels::{Hidden, Layer};
use nonvac_net::{Architecture, Batches, Placement, Rule, Sgd};

use crate::fixtures::*;

/// Rows, features, classes, width and batch size, around the edges of vectors, groups, panels and tiles.
const AWKWARD: [[usize; 5]; 5] =
    [[23, 1, 2, 1, 1], [41, 7, 3, 17, 13], [90, 65, 17, 49, 90], [530, 33, 10, 131, 300], [70, 130, 2, 64, 1000]];

/// Plain operations on the CPU, then every other way to compute the same.
fn placements(architecture: &Architecture) -> (Placement, Vec<Placement>) {
    let mut others: Vec<_> =
        devices().iter().map(|device| Placement::tuned(device, architecture.unit.as_ref())).collect();
    assert!(others[0].is_tuned());
    others.push(Placement::plain(&cpu()).limited_to(5000));
    (Placement::plain(&cpu()), others)
}

fn for_each_problem(mut check: impl FnMut(&Architecture, &Task, &Weights, usize)) {
    for architecture in architectures() {
        for [rows, features, classes, width, batch_size] in AWKWARD {
            let task = task_of(dataset(rows, features, classes), 0.6);
            check(&architecture, &task, &random_weights(1, [width, features, task.outputs()], 0.2), batch_size);
        }
    }
}

#[test]
fn fused_epochs_match_autodiff() {
    for_each_problem(|architecture, task, weights, batch_size| {
        let train = |placement: &Placement| {
            let batches = Batches::for_training(task.train().inputs(), batch_size, placement);
            let (rows, prefix) = (batches.whole(&task.train()), batches.prefix(&task.prefix()));
            let start = architecture.net(weights, placement.device());
            let (mut sgd, rule) = (Sgd::new(&start), Rule { learning_rate: 0.01, momentum: 0.8, threads: 2 });
            let losses = [sgd.epoch(&rows, rule), sgd.epoch(&prefix, rule), sgd.net().mean_loss(&rows)].map(values);
            let (net, velocity) = (sgd.net().weights(), sgd.velocity());
            [losses.concat(), vec![sgd.distance(&rows, &start)], net.u, net.v, velocity.u, velocity.v].concat()
        };
        let (plain, others) = placements(architecture);
        let expected = train(&plain);
        for placement in others {
            assert_close(&train(&placement), &expected, 5e-5, &format!("{placement:?} at width {}", weights.width));
        }
    });
}

#[test]
fn gradients_match_finite_differences() {
    for (architecture, classes) in
        architectures().iter().flat_map(|architecture| [(architecture, 2), (architecture, 3)])
    {
        let task = task_of(dataset(30, 5, classes), 0.6);
        let (weights, rows) = (random_weights(2, [4, 5, task.outputs()], 0.3), task.train());
        let loss = |all: &[f64]| {
            let loss = |(row, label): (usize, &u32)| {
                let f = scores(architecture.unit.name(), &all[..20], &all[20..], &rows.inputs().unit_row_f64(row));
                match f[..] {
                    [f] => (-f * (2.0 * f64::from(*label) - 1.0)).exp().ln_1p(),
                    _ => f.iter().map(|f| f.exp()).sum::<f64>().ln() - f[*label as usize],
                }
            };
            rows.labels().iter().enumerate().map(loss).sum::<f64>() / 30.0
        };
        let all = [widened(&weights.u), widened(&weights.v)].concat();
        let shifted = |index: usize, by: f64| loss(&[&all[..index], &[all[index] + by], &all[index + 1..]].concat());
        let slopes = (0..all.len()).map(|index| (shifted(index, 1e-6) - shifted(index, -1e-6)) / 2e-6);
        let expected: Vec<f32> = [loss(&all)].into_iter().chain(slopes).map(|value| value as f32).collect();
        let (plain, others) = placements(architecture);
        for placement in others.iter().chain([&plain]) {
            // From rest, one step's velocity is the gradient.
            let mut sgd = Sgd::new(&architecture.net(&weights, placement.device()));
            let data = Batches::for_training(rows.inputs(), 30, placement).whole(&rows);
            let loss = values(sgd.epoch(&data, Rule { learning_rate: 0.1, momentum: 0.9, threads: 1 }));
            assert_close(
                &[loss, sgd.velocity().u, sgd.velocity().v].concat(),
                &expected,
                1e-5,
                &format!("{placement:?}"),
            );
        }
    }
}

#[test]
fn fused_passes_match_their_tensor_twins() {
    for_each_problem(|architecture, task, weights, batch_size| {
        let rho: Vec<f32> = (0..task.train().len()).map(|row| (row % 7) as f32 / 3.0).collect();
        let mut layers =
            vec![Hidden::Linear, Hidden::Exact, Hidden::Sharpened { s0: &[0.1, 0.4], rho: &rho, cap: 0.6 }];
        match architecture.unit.scales() {
            [] => layers.push(Hidden::Stochastic { sigma_u: None }),
            _ => layers.extend([Hidden::Split, Hidden::Stochastic { sigma_u: Some(0.2) }]),
        }
        let run = |placement: &Placement| {
            let all = Batches::for_training(task.train().inputs(), batch_size, placement);
            let (net, rows) = (architecture.net(weights, placement.device()), all.bound_set(&task.bound_set()));
            let lines = layers.iter().flat_map(|&hidden| {
                let layer = Layer { hidden, beta: BETA as f32, passes: 2, noise: Noise::new(7, 1) };
                let table = net.table(rows.batches(), layer);
                (0..2 * layer.channels(weights.outputs)).flat_map(move |line| table.line(line).to_vec())
            });
            lines.chain(all.second_moment()).collect::<Vec<f32>>()
        };
        let (plain, others) = placements(architecture);
        let expected = run(&plain);
        for placement in others {
            assert_close(&run(&placement), &expected, 5e-5, &format!("{placement:?} at width {}", weights.width));
        }
    });
}

#[test]
fn scores_are_within_the_rounding_allowance_of_exact_arithmetic() {
    for architecture in architectures() {
        let (task, weights) = (task_of(dataset(40, 784, 10), 0.6), random_weights(3, [200, 784, 10], 0.1));
        let (u, v, rows) = (widened(&weights.u), widened(&weights.v), task.train());
        for device in devices() {
            let batches =
                Batches::for_evaluation(rows.inputs(), &Placement::tuned(&device, architecture.unit.as_ref()));
            let table = architecture.net(&weights, &device).evaluate(&batches, Hidden::Exact);
            for row in 0..rows.len() {
                let exact = scores(architecture.unit.name(), &u, &v, &rows.inputs().unit_row_f64(row));
                let error = |(line, exact): (usize, &f64)| (f64::from(table.line(line)[row]) - exact).abs();
                assert!(exact.iter().enumerate().map(error).all(|error| error < ROUNDING_ALLOWANCE), "{device:?}");
            }
        }
    }
}
