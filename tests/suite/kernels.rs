//! The tuned kernels against their tensor twins, autodiff, and plain `f64`.

use nonvac_bounds::ROUNDING_ALLOWANCE;
use nonvac_data::{Parameters, Task};
use nonvac_kernels::noise::Noise;
use nonvac_kernels::{Hidden, Passes};
use nonvac_net::{Architecture, Batches, Learner, PackedTask, Placement, Recipe, Trainable};

use crate::fixtures::*;
use crate::support::{Ran, Sandbox};

/// Rows, features, classes, width and batch size, around the edges of vectors, groups, panels and tiles.
pub const AWKWARD: [[usize; 5]; 5] =
    [[23, 1, 2, 1, 1], [41, 7, 3, 17, 13], [90, 65, 17, 49, 90], [530, 33, 10, 131, 300], [70, 130, 2, 64, 1000]];

/// Plain operations on the CPU, then every other way to compute the same.
pub fn placements(architecture: &Architecture) -> (Placement, Vec<Placement>) {
    let mut others: Vec<_> =
        devices().iter().map(|device| Placement::tuned(device, architecture.unit.as_ref())).collect();
    assert!(others[0].uses_cpu_kernels());
    // Small buffers cut the rows into pages, and send the larger steps back to tensor operations.
    let on_gpu = others.iter().find(|placement| placement.trains_together()).cloned();
    others.extend(on_gpu.map(|placement| placement.limited_to(12_000)));
    others.push(Placement::plain(&cpu()).limited_to(5000));
    (Placement::plain(&cpu()), others)
}

fn for_each_problem(mut check: impl FnMut(&Architecture, &Task, &Parameters, usize)) {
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
            let packed = PackedTask::new(task, batch_size, placement);
            let (rows, prefix) = (packed.whole(), packed.prefix());
            let start = architecture.net(weights.clone(), placement.device());
            let (mut sgd, recipe) = (Learner::new(&start), Recipe { threads: 2, ..Recipe::sgd(0.01, 0.8) });
            let losses = [sgd.epoch(&rows, &recipe), sgd.epoch(&prefix, &recipe), sgd.net().mean_loss(&rows)];
            let state = sgd.weights_and_state().iter().flat_map(|set| set.values()).collect();
            [losses.to_vec(), vec![sgd.distance(&rows, &start)], state].concat()
        };
        let (plain, others) = placements(architecture);
        let expected = train(&plain);
        for placement in others {
            assert_close(&train(&placement), &expected, 5e-5, &format!("{placement:?} at width {}", weights.width()));
        }
    });
}

#[test]
fn fused_passes_match_their_tensor_twins() {
    for_each_problem(|architecture, task, weights, batch_size| {
        let rho: Vec<f32> = (0..task.train().len()).map(|row| (row % 7) as f32 / 3.0).collect();
        let mut layers =
            vec![Hidden::Linear, Hidden::Exact, Hidden::Sharpened { s0: &[0.1, 0.4], rho: &rho, cap: 0.6 }];
        match architecture.unit.stochastic().unwrap().scales() {
            [] => layers.push(Hidden::Stochastic { sigma_u: None }),
            _ => layers.extend([Hidden::Split, Hidden::Stochastic { sigma_u: Some(0.2) }]),
        }
        let run = |placement: &Placement| {
            let packed = PackedTask::new(task, batch_size, placement);
            let (net, rows) = (architecture.net(weights.clone(), placement.device()), packed.bound_set());
            let lines = layers.iter().flat_map(|&hidden| {
                let passes = Passes::new(hidden, 2, Noise::new(7, 1));
                let result = net.paper().unwrap().lines(rows.batches(), passes);
                (0..2 * passes.channels(weights.outputs())).flat_map(move |line| result.line(line).to_vec())
            });
            lines.chain(packed.batches().second_moment()).collect::<Vec<f32>>()
        };
        let (plain, others) = placements(architecture);
        let expected = run(&plain);
        for placement in others {
            assert_close(&run(&placement), &expected, 5e-5, &format!("{placement:?} at width {}", weights.width()));
        }
    });
}

#[test]
fn scores_are_within_the_rounding_allowance_of_exact_arithmetic() {
    for architecture in architectures() {
        let (task, weights) = (task_of(dataset(40, 784, 10), 0.6), random_weights(3, [200, 784, 10], 0.1));
        let (u, v, rows) = (widened(weights.u()), widened(weights.v()), task.train());
        for device in devices() {
            let batches =
                Batches::for_evaluation(rows.inputs(), &Placement::tuned(&device, architecture.unit.as_ref()));
            let ours = architecture.net(weights.clone(), &device).map_scores(&batches, |row| row.scores.to_vec());
            for (row, ours) in ours.iter().enumerate() {
                let exact = scores(architecture.unit.name(), &u, &v, &rows.inputs().row_f64(row));
                let error = |(line, exact): (usize, &f64)| (f64::from(ours[line]) - exact).abs();
                assert!(exact.iter().enumerate().map(error).all(|error| error < ROUNDING_ALLOWANCE), "{device:?}");
            }
        }
    }
}

#[test]
fn the_instruction_set_changes_no_bit() {
    let sandbox = Sandbox::with_experiment(
        "model.width = 67\ntrain.max_epochs = 2\n\
         [[case]]\nmodel.activation = ['gelu', 'shel']\n\
         [[case]]\nmodel = { activation = ['relu', 'tanh'], depth = 2, bias = true }\ntrain.optimiser = 'adam'",
    );
    let run = |set: &str| {
        let ran = Ran::of(sandbox.command(&format!("run e.toml --json --out {set}")).env("NONVAC_SIMD", set)).exits(0);
        let device = ran.json_lines()[0]["provenance"]["device"].as_str().unwrap().to_owned();
        let runs = sandbox.finished(set).into_values().map(|run| (run.record["certificates"].clone(), run.weights));
        (device, runs.collect::<Vec<_>>())
    };
    let (device, expected) = run("scalar");
    assert!(device.ends_with("32-bit vectors") && expected.len() == 4 && expected[0].0.is_object(), "{device}");
    assert!(expected.iter().any(|(certificates, _)| certificates["margin"].is_object()));
    assert!(run("avx2").1 == expected && run("best").1 == expected);
}
