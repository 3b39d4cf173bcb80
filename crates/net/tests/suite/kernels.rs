//! The fused kernels on the paper's net, against autodiff and plain `f64`.

use nonvac_bounds::ROUNDING_ALLOWANCE;
use nonvac_net::{Batches, Learner, PackedTask, Placement, Recipe, Trainable};
use nonvac_testing::*;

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
