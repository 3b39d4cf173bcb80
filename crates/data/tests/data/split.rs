//! What the guarantee rests on: the shuffle, the relabelling, and a prefix that owes nothing to the bound set.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use nonvac_data::{Dataset, Preparation, Rows, Task, prefix_rows};

use crate::files::*;

/// Row `i` is (i, 1), so its direction tells where it came from. Its label is `i % classes`.
fn numbered(rows: usize, classes: usize) -> Arc<Dataset> {
    let values: Vec<f32> = (0..rows).flat_map(|row| [row as f32, 1.0]).collect();
    let labels: Vec<_> = (0..rows).map(|row| row % classes).collect();
    Dataset::from_arrays(values.clone(), 2, &labels).unwrap().with_test(values, &labels).unwrap().into()
}

fn origins(rows: &Rows) -> Vec<u32> {
    (0..rows.len()).map(|row| rows.inputs().row_f64(row)).map(|row| (row[0] / row[1]).round() as u32).collect()
}

fn prepare(data: &Arc<Dataset>, edit: impl FnOnce(&mut Preparation)) -> Task {
    let mut preparation = Preparation::default();
    edit(&mut preparation);
    Task::new(data.clone(), &preparation).unwrap()
}

// The pinned values come from the generator's description, written again with Python's hashlib.
#[test]
fn the_shuffle_is_pinned_ignores_the_labels_and_comes_before_train_rows() {
    let seed_0 = [9, 15, 16, 0, 4, 1, 5, 14, 19, 11, 18, 13, 2, 3, 6, 7, 8, 10, 17, 12];
    let seed_7 = [15, 18, 19, 14, 5, 16, 7, 12, 9, 17, 3, 10, 0, 13, 6, 11, 4, 1, 8, 2];
    for (seed, order, classes) in [(0, seed_0, 4), (7, seed_7, 4), (7, seed_7, 3)] {
        let task = prepare(&numbered(20, classes), |p| p.seed = seed);
        assert_eq!(origins(&task.train()), order);
        assert_eq!(task.train().labels(), order.map(|row| row % classes as u32));
        assert_eq!(
            (origins(task.prefix().rows()), origins(task.bound_set().rows())),
            (order[..12].into(), order[12..].into())
        );
        assert_eq!(task.bound_set().start(), 12);
        assert_eq!(task.bound_set().rows().slice(2..5).labels(), &task.train().labels()[14..17]);
    }
    let fewer = prepare(&numbered(20, 4), |p| (p.train_rows, p.prefix) = (Some(10), 0.2));
    assert_eq!(origins(&fewer.train()), seed_0[..10]);
}

#[test]
fn the_shuffle_is_uniform() {
    let data = numbered(9, 2);
    let mut counts = HashMap::new();
    for seed in 0..7200 {
        let order = origins(&prepare(&data, |p| (p.seed, p.prefix) = (seed, 0.12)).train());
        *counts.entry((order[0], order[8])).or_insert(0.0) += 1.0;
    }
    let chi_squared: f64 = counts.values().map(|count| (count - 100.0) * (count - 100.0) / 100.0).sum();
    // With 71 degrees of freedom, 120 is passed once in 4,000 times.
    assert!(counts.len() == 72 && chi_squared < 120.0, "{} pairs, {chi_squared}", counts.len());
}

#[test]
fn relabelling_is_pinned_and_has_a_stream_for_each_set() {
    let task = prepare(&numbered(20, 4), |p| (p.shuffle, p.relabel, p.seed) = (false, 0.5, 7));
    assert_eq!(task.train().labels(), [3, 3, 0, 0, 0, 1, 0, 3, 0, 2, 2, 3, 2, 1, 2, 3, 3, 1, 2, 3]);
    assert_eq!(task.test().unwrap().labels(), [0, 0, 1, 3, 0, 1, 1, 3, 3, 1, 2, 1, 0, 1, 1, 3, 0, 0, 2, 1]);
}

#[test]
fn relabelling_draws_uniformly_from_the_classes_of_the_task() {
    let data = numbered(12_000, 4);
    for (binary, classes) in [(false, 4), (true, 2)] {
        let [clean, noisy] = [0.0, 0.4].map(|share| prepare(&data, |p| (p.binary, p.relabel) = (binary, share)));
        for (clean, noisy) in [(clean.train(), noisy.train()), (clean.test().unwrap(), noisy.test().unwrap())] {
            let mut shifts = vec![0.0; classes as usize];
            for (old, new) in clean.labels().iter().zip(noisy.labels()) {
                assert!(*new < classes);
                shifts[((new + classes - old) % classes) as usize] += 1.0 / 12_000.0;
            }
            assert!(shifts[1..].iter().all(|share| (share - 0.4 / f64::from(classes)).abs() < 0.015), "{shifts:?}");
        }
    }
}

#[test]
fn the_bound_set_has_no_effect_on_the_prefix() {
    let sample = Sample::floats(1);
    for shuffle in [false, true] {
        let settings = |p: &mut Preparation| {
            (p.shuffle, p.relabel, p.standardise, p.constant_feature) = (shuffle, 0.3, true, true)
        };
        let mut changed = sample.clone();
        for row in origins(prepare(&numbered(30, 2), |p| p.shuffle = shuffle).bound_set().rows()) {
            changed.values[row as usize * 4..][..4].fill(1e30);
            changed.labels[row as usize] = (changed.labels[row as usize] + 1) % 3;
        }
        let [before, after] = [&sample, &changed].map(|sample| prepare(&sample.dataset().into(), settings));
        assert_eq!(before.preprocessing(), after.preprocessing());
        assert_eq!(before.prefix().rows().labels(), after.prefix().rows().labels());
        assert_eq!(unit_rows(before.prefix().rows().inputs()), unit_rows(after.prefix().rows().inputs()));
        assert_ne!(before.bound_set().rows().labels(), after.bound_set().rows().labels());
        assert_ne!(unit_rows(before.bound_set().rows().inputs()), unit_rows(after.bound_set().rows().inputs()));
    }
}

#[test]
fn classes_are_sorted_whatever_the_order_of_the_rows() {
    let classes = |labels: [&str; 3]| Dataset::from_arrays(vec![1.0; 3], 1, &labels).unwrap().class_names().to_vec();
    assert_eq!([classes(["10", "+9", "-1.0"]), classes(["9", "-1", "10"])], [["-1", "9", "10"]; 2]);
    assert_eq!([classes(["b", "9", "10"]), classes(["10", "b", "9"])], [["10", "9", "b"]; 2]);
}

#[test]
fn binary_sets_the_lower_half_against_the_upper() {
    let data = numbered(20, 4);
    let task = prepare(&data, |p| (p.binary, p.shuffle) = (true, false));
    assert_eq!(task.class_names(), ["0/1", "2/3"]);
    assert_eq!(task.train().labels(), [0, 0, 1, 1].repeat(5));
    assert_eq!(task.test().unwrap().labels(), [0, 0, 1, 1].repeat(5));
    assert_eq!([task, prepare(&data, |_| {}), prepare(&numbered(20, 2), |_| {})].map(|task| task.outputs()), [1, 4, 1]);
}

#[test]
fn prefix_rows_agree_with_whole_number_arithmetic() {
    for rows in (0..500).chain([60_000, 49_999_999]) {
        for thousandths in 0..=1000 {
            assert_eq!(prefix_rows(rows, thousandths as f64 / 1000.0), rows * thousandths / 1000);
        }
    }
}

#[test]
fn unusable_settings_are_refused() {
    let refusal = |preparation| Task::new(numbered(20, 2), &preparation).unwrap_err();
    let usual = Preparation::default;
    assert_mentions(refusal(Preparation { prefix: 0.65, ..usual() }), &["leaves 7 of 20", "at least 8"]);
    assert_mentions(refusal(Preparation { prefix: 0.04, ..usual() }), &["empty"]);
    assert_mentions(refusal(Preparation { prefix: f64::NAN, ..usual() }), &["coupling.prefix is NaN"]);
    assert_mentions(refusal(Preparation { relabel: 1.5, ..usual() }), &["data.relabel is 1.5"]);
    assert_mentions(refusal(Preparation { train_rows: Some(21), ..usual() }), &["only 20 rows"]);
}

#[test]
fn the_inputs_key_is_equal_just_when_the_inputs_are() {
    let data = Sample::bytes(40, 4, 1).dataset().into();
    let tasks: Vec<_> = (0..128u8)
        .map(|bits| {
            let bit = |position: u8| bits >> position & 1 == 1;
            prepare(&data, |p| {
                (p.shuffle, p.standardise, p.constant_feature, p.binary) = (bit(0), bit(1), bit(2), bit(3));
                (p.seed, p.train_rows, p.prefix) =
                    (bit(4).into(), bit(5).then_some(30), if bit(6) { 0.5 } else { 0.6 });
            })
        })
        .collect();
    let pairs: HashSet<_> =
        tasks.iter().map(|t| (t.inputs_key(), format!("{:?}", unit_rows(t.train().inputs())))).collect();
    let (keys, inputs): (HashSet<_>, HashSet<_>) = pairs.iter().cloned().unzip();
    assert_eq!((keys.len(), inputs.len()), (pairs.len(), pairs.len()));
}
