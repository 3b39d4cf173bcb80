//! Held-out rows, and the orders of later epochs.

use std::collections::HashMap;

use nonvac_data::{Preparation, SplitError, Task, check_split, epoch_order, held_out_rows};

use crate::files::*;

fn task(sample: &Sample, standardise: bool, seed: u64) -> Task {
    Task::new(sample.dataset().into(), &Preparation { standardise, seed, ..Preparation::default() }).unwrap()
}

/// Whether each of `kinds` outcomes is within five deviations of its expected count.
fn is_uniform<T: std::hash::Hash + Eq>(draws: impl Iterator<Item = T>, kinds: usize) -> bool {
    let mut counts = HashMap::new();
    draws.for_each(|draw| *counts.entry(draw).or_insert(0.0) += 1.0);
    let expected = counts.values().sum::<f64>() / kinds as f64;
    counts.len() == kinds && counts.values().all(|count| (count - expected).abs() < 5.0 * expected.sqrt())
}

#[test]
fn the_default_count_is_the_largest_that_keeps_both_rules() {
    for rows in (0..1200).chain([60_000, 1_000_000]) {
        let expected = (0..=rows).take_while(|&n: &usize| 5 * n <= 2 * rows && n.pow(3) <= 64 * rows * rows).last();
        assert_eq!(Some(held_out_rows(rows, None)), expected);
    }
    assert_eq!(held_out_rows(100, Some(0.29)), 29);
}

#[test]
fn held_out_rows_are_uniform_and_avoid_a_prefix_that_was_fitted_on() {
    let sample = Sample::bytes(20, 2, 1);
    let mask = |standardise, count, seed| task(&sample, standardise, seed).held_out(count).unwrap().mask().to_vec();
    assert!(is_uniform((0..2000).map(|seed| mask(false, 1, seed)), 20));
    assert!(is_uniform((0..2800).map(|seed| mask(true, 2, seed)).inspect(|m| assert!(!m[..12].contains(&true))), 28));
    assert_eq!(task(&Sample::bytes(20, 2, 2), false, 3).held_out(7).unwrap().mask(), mask(false, 7, 3));
    assert_mentions(task(&sample, true, 0).held_out(9).unwrap_err(), &["only 8 follow the prefix"]);
    assert!([0, 20].iter().all(|&count| task(&sample, false, 0).held_out(count).is_err()));
    assert!(is_uniform((0..2400).map(|epoch| epoch_order(4, 5, epoch)), 24));
}

#[test]
fn a_split_holds_each_row_once_in_training_order() {
    let task = task(&Sample::bytes(30, 4, 1), false, 0);
    let (split, all) = (task.held_out(7).unwrap(), task.train());
    for (part, held_out) in [(split.seen(), false), (split.held_out(), true)] {
        let positions = (0..30).filter(|&row| split.mask()[row] == held_out);
        let (rows, labels): (Vec<_>, Vec<_>) =
            positions.map(|row| (all.inputs().row_f64(row), all.labels()[row])).unzip();
        assert_eq!(
            (Vec::from_iter((0..part.len()).map(|row| part.inputs().row_f64(row))), part.labels()),
            (rows, &labels[..])
        );
    }
    assert!(task.split_at_prefix().held_out().inputs().is_same(task.bound_set().rows().inputs()));
    assert!(!all.inputs().slice(0..7).is_same(split.held_out().inputs()));
    let prefix = in_file_order_with_prefix(task.prefix_dataset().unwrap());
    assert_eq!(unit_rows(prefix.train().inputs()), unit_rows(task.prefix().rows().inputs()));
    assert_eq!(prefix.train().labels(), task.prefix().rows().labels());
}

fn in_file_order_with_prefix(data: nonvac_data::Dataset) -> Task {
    Task::new(data.into(), &Preparation { shuffle: false, prefix: 0.5, ..Preparation::default() }).unwrap()
}

#[test]
fn sizes_that_cannot_be_split_and_the_commonest_class() {
    assert_eq!(check_split(20, 20, 0.6), Ok(()));
    assert_eq!(check_split(21, 20, 0.6), Err(SplitError::TooManyRows { rows: 21, available: 20 }));
    assert_eq!(check_split(20, 20, 0.65), Err(SplitError::SmallBoundSet { prefix: 0.65, left: 7, rows: 20 }));
    assert_eq!(check_split(20, 20, 0.01), Err(SplitError::EmptyPrefix { prefix: 0.01, rows: 20 }));
    let sample = Sample { labels: [0, 1, 1, 1].repeat(5), ..Sample::bytes(20, 2, 1) };
    assert_eq!(task(&sample, false, 0).commonest_class_error(), 0.25);
}
