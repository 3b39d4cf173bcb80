//! Weights and sizes at the edges.

use std::sync::atomic::{AtomicUsize, Ordering};

use faer::Mat;
use nonvac_bounds::tangent::Tangent;
use nonvac_bounds::{Minorant, Strata, THRESHOLDS};
use nonvac_core::{Parameters, Rows};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::support::{all_sure, bound, matrices, nudged, random_net, rows, scores, taught_rows, values_mut};
use crate::geometry::Effort;
use crate::lifted::Lifted;
use crate::line::{Posterior, row_loss};
use crate::linear::{Block, Linear};
use crate::{Model, choose_threshold, measure};

struct Run {
    net: Parameters,
    twin: Parameters,
    seen: Rows,
    held: Rows,
}

fn model(parameters: &Parameters) -> Model<'_> {
    Model { parameters, beta: 3.0, minorant: Minorant::Gelu }
}

impl Run {
    fn new(sizes: &[usize], count: usize) -> Self {
        let mut random = StdRng::seed_from_u64(7);
        let twin = random_net(sizes, true, &mut random);
        let [seen, held] = [count; 2].map(|count| taught_rows(model(&twin), count, &mut random));
        Self { net: nudged(&twin, 1e-4, &mut random), twin, seen, held }
    }

    fn measure(&self) -> Tangent {
        measure(model(&self.net), model(&self.twin), self.seen.inputs(), &self.held, all_sure(&self.held), &|| false)
            .unwrap()
    }

    fn threshold(&self) -> f64 {
        choose_threshold(model(&self.net), model(&self.twin), &self.seen, &self.held)
    }

    fn lifted(&self) -> Lifted<'_> {
        Lifted::new(model(&self.net), model(&self.twin), self.seen.inputs(), Effort::Certificate, &|| false).unwrap()
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    let run = Run::new(&[120, 130, 20, 4], 1500);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (run.measure(), run.threshold()))
    };
    let alone = on(1);
    assert!(alone.0.cell.as_ref().unwrap().is_declared(2, Minorant::Gelu));
    assert_eq!(alone, on(3));
}

#[test]
fn degenerate_weights_give_one() {
    assert!(bound(Run::new(&[3, 4, 3], 1000).measure()) < 0.3);
    let spoilers: [fn(&mut Run); 6] = [
        |run| run.net.layers[0].weight[0] = f32::NAN,
        |run| run.twin.layers[1].weight[0] = f32::INFINITY,
        |run| run.net.layers[1].weight[0] = 1e3,
        |run| values_mut(&mut run.net).chain(values_mut(&mut run.twin)).for_each(|value| *value = f32::MAX),
        |run| run.net.layers[0].bias = None,
        // In exact arithmetic this changes no lead.
        |run| [&mut run.net, &mut run.twin].into_iter().for_each(|net| net.layers[1].bias = Some(vec![1e8; 3])),
    ];
    for (index, spoil) in spoilers.into_iter().enumerate() {
        let mut run = Run::new(&[3, 4, 3], 1000);
        spoil(&mut run);
        assert_eq!(run.measure(), Tangent::degenerate(all_sure(&run.held)), "case {index}");
        assert_eq!(bound(run.measure()), 1.0, "case {index}");
        assert!(THRESHOLDS.contains(&run.threshold()));
    }
}

#[test]
fn ties_and_too_few_rows_give_one() {
    let mut run = Run::new(&[3, 4, 3], 200);
    values_mut(&mut run.net).chain(values_mut(&mut run.twin)).for_each(|value| *value = 0.0);
    assert_eq!(bound(run.measure()), 1.0);
    for count in [0, 7] {
        let mut run = Run::new(&[3, 4, 3], 200);
        run.held = run.held.slice(0..count);
        assert_eq!(bound(run.measure()), 1.0);
        assert!(THRESHOLDS.contains(&run.threshold()));
    }
}

#[test]
fn random_labels_are_no_better_than_chance() {
    for sizes in [&[5, 8, 2][..], &[5, 8, 10], &[5, 2], &[5, 10]] {
        let classes = sizes[sizes.len() - 1];
        let (mut run, mut random) = (Run::new(sizes, 10), StdRng::seed_from_u64(3));
        let values: Vec<f32> = (0..5 * 4000).map(|_| random.random_range(-2.0..2.0)).collect();
        let all = rows(values, 5, &(0..4000).map(|_| random.random_range(0..classes as u32)).collect::<Vec<_>>());
        let is_sure = |&row: &u32| {
            let (scores, y) =
                (scores(model(&run.twin), &all.inputs().row_f64(row as usize)), all.labels()[row as usize]);
            (0..classes).all(|k| k == y as usize || scores[y as usize] - scores[k] > 0.25)
        };
        run.held = all.select(&(0..4000).filter(is_sure).collect::<Vec<_>>());
        let strata = Strata { held_out: 4000, unsure: 4000 - run.held.len() as u64, threshold: 0.25, choices: 1 };
        let bound = bound(Tangent { strata, ..run.measure() });
        assert!((1.0 - 1.0 / classes as f64..1.0).contains(&bound), "{sizes:?}: {bound}");
    }
}

#[test]
fn the_loss_counts_rivals_that_the_search_left_out() {
    let run = Run::new(&[3, 4, 1100], 300);
    let (stored, lifted) = (run.measure(), run.lifted());
    let cell = stored.cell.unwrap();
    let (posterior, view) =
        (Posterior::new(&cell, &lifted.distance.gains), lifted.view(&run.held, &Vec::from_iter(0..300)));
    let clearance = |row, rival| posterior.clearance(view.pairs(&[(row, rival)], cell.q).get(0));
    let of_row = |row| row_loss(view.rivals(row).map(|rival| clearance(row, rival)), cell.t);
    assert!((stored.loss - (0..300).map(of_row).sum::<f64>() / 300.0).abs() < 1e-12);

    let (ours, theirs) = (&matrices(model(&run.net))[1], &matrices(model(&run.twin))[1]);
    let moved = |k: usize, j: usize| (ours[k][j] - theirs[k][j]) / lifted.geometry.unit_weights[0][j].sqrt();
    let gap = |y, k| (0..4).map(|j| (moved(y, j) - moved(k, j)).powi(2)).sum::<f64>().sqrt();
    assert!((0..1100).all(|y| (0..y).all(|k| gap(y, k) <= cell.m[0] * 2_f64.sqrt())));
}

#[test]
fn rows_too_long_to_shape_get_a_round_sigma_and_its_norms() {
    let run = Run::new(&[5000, 3, 1], 20);
    let lifted = run.lifted();
    let (ours, theirs) = (&matrices(model(&run.net))[0], &matrices(model(&run.twin))[0]);
    let deviation = lifted.geometry.sigmas[0].variances[0].sqrt();
    let z = Mat::from_fn(3, 5001, |j, i| (ours[j][i] - theirs[j][i]) / deviation);
    let weighted = Mat::from_fn(3, 5001, |j, i| z[(j, i)] * lifted.geometry.unit_weights[0][j].sqrt());
    assert!(lifted.geometry.sigmas[0].is_isotropic());
    let doubly = lifted.geometry.omegas[0].whiten(z.as_ref());
    assert!((lifted.distance.squared_norms[0] / doubly.squared_norm_l2() - 1.0).abs() < 1e-9);
    assert!(
        (lifted.distance.squared_norms[2] / (&weighted * weighted.transpose()).squared_norm_l2() - 1.0).abs() < 1e-9
    );
}

#[test]
fn a_sparse_block_gives_what_a_dense_one_does() {
    let run = Run::new(&[6, 3, 1], 10);
    let [ours, theirs] = [&run.net, &run.twin].map(|net| Linear::new(&net.layers[0], 2.0, false));
    let entries = vec![vec![(1, 0.5), (5, -2.0)], vec![]];
    let value = |input, row: usize| entries[row].iter().find(|entry| entry.0 == input).map_or(0.0, |entry| entry.1);
    let (dense, sparse) = (Block::Dense(Mat::from_fn(6, 2, value)), Block::Sparse(entries));
    assert_eq!(sparse.squared_length(0), 4.25);
    for layer in [theirs, ours.minus(theirs)] {
        assert!((layer.apply(&dense) - layer.apply(&sparse)).norm_l2() < 1e-14);
    }
}

#[test]
fn the_threshold_rises_with_the_distance() {
    let mut run = Run::new(&[4, 30, 3], 1000);
    assert_eq!(run.threshold(), THRESHOLDS[0]);
    run.net = nudged(&run.twin, 0.1, &mut StdRng::seed_from_u64(1));
    assert!(run.threshold() > THRESHOLDS[0]);
}

#[test]
fn a_runaway_unit_shows_in_its_share() {
    let mut run = Run::new(&[4, 30, 3], 200);
    assert!(run.measure().largest_unit_share < 0.2);
    run.net.layers[0].weight[9] += 0.1;
    assert!(run.measure().largest_unit_share > 0.99);
}

#[test]
fn a_stop_is_heeded_whenever_it_comes() {
    let (run, asked) = (Run::new(&[3, 4, 3], 300), AtomicUsize::new(0));
    let stopping_at = |limit: usize| {
        asked.store(0, Ordering::Relaxed);
        let stop = || asked.fetch_add(1, Ordering::Relaxed) >= limit;
        measure(model(&run.net), model(&run.twin), run.seen.inputs(), &run.held, all_sure(&run.held), &stop)
    };
    assert!(stopping_at(usize::MAX).is_some());
    let questions = asked.load(Ordering::Relaxed);
    assert!([0, 2, 4, questions / 2, questions - 1].into_iter().all(|limit| stopping_at(limit).is_none()));
}
