//! Copies raise the alarm, and the repeats of independent draws do not.

use nonvac_core::{Concern, Dataset, Preparation, Task, Warning, held_out_rows};

use crate::samples::*;

const REPEATING: [(&str, Draw); 7] = [
    ("3 bits", bits::<3>),
    ("8 bits", bits::<8>),
    ("14 bits", bits::<14>),
    ("symptoms", symptoms),
    ("one-hot answers", one_hot_answers),
    ("counts", counts),
    ("popular items", popular_items),
];

fn task(data: Dataset, unit_length: bool) -> Task {
    Task::new(data.into(), &Preparation { unit_length, ..Preparation::default() }).unwrap()
}

fn warnings(task: &Task) -> Vec<Warning> {
    let split = task.held_out(held_out_rows(task.train().len(), None)).unwrap();
    [task.warnings(), split.warnings()].concat()
}

fn raises_alarm(rows: &[Row]) -> bool {
    warnings(&task(dataset(rows), false)).iter().any(Warning::voids_bounds)
}

fn with_test(train: &[Row], test: &[Row]) -> Task {
    task(dataset(train).with_test(values(test), &labels(test)).unwrap(), false)
}

#[test]
fn independent_draws_get_one_note_at_most_and_are_never_refused() {
    for (name, draw) in REPEATING {
        for seed in 0..18 {
            let rows = sample(draw, [150, 500, 1500][seed as usize % 3], seed);
            let (train, test) = rows.split_at(rows.len() * [4, 1][seed as usize / 9] / 5);
            let data = dataset(train).with_test(values(test), &labels(test)).unwrap();
            let task = task(data, seed % 2 == 0);
            let found = warnings(&task);
            assert!(!found.iter().any(Warning::voids_bounds), "{name}, {seed}: {found:?}");
            assert!(found.iter().filter(|warning| warning.concern() == Concern::Repeats).count() <= 1);
            assert_eq!(task.check_fresh_test(), Ok(()), "{name}, {seed}");
        }
    }
}

#[test]
fn a_common_row_that_is_frequent_in_a_small_test_set_is_no_reason_to_refuse() {
    let with_blanks = |rows: usize, blanks: usize| {
        [sample(measurements, rows - blanks, rows as u64), vec![(vec![0.0; 6], 0); blanks]].concat()
    };
    assert_eq!(with_test(&with_blanks(200, 20), &with_blanks(20, 6)).check_fresh_test(), Ok(()));
}

#[test]
fn a_single_match_in_many_rows_is_a_note() {
    let rows = sample(measurements, 5000, 1);
    let test = [sample(measurements, 1000, 2), rows[..1].to_vec()].concat();
    let [note] = warnings(&with_test(&rows, &test)).try_into().unwrap();
    assert_eq!(note.concern(), Concern::Repeats);
    assert!(note.to_string().starts_with("1 of 1001 test rows") && !note.voids_bounds(), "{note}");
}

#[test]
fn a_doubled_or_tripled_file_raises_the_alarm_whatever_its_features() {
    for (name, draw) in REPEATING.into_iter().skip(1).chain([("measurements", measurements as Draw)]) {
        for (rows, times) in [(100, 2), (3000, 2), (300, 3)] {
            assert!(raises_alarm(&vec![sample(draw, rows, 1); times].concat()), "{name}, {rows} × {times}");
        }
    }
}

#[test]
fn so_do_a_partly_doubled_file_a_resampled_one_and_an_oversampled_class() {
    let rows = sample(measurements, 400, 1);
    assert!(raises_alarm(&[&rows, &rows[..60]].concat()));
    assert!(raises_alarm(&sample(|random| rows[rand::RngExt::random_range(random, 0..400)].clone(), 400, 2)));
    let rare = (0..200).map(|copy| rows[copy * copy % 23].clone());
    assert!(raises_alarm(&rows.iter().cloned().chain(rare).collect::<Vec<_>>()));
    let discrete = sample(bits::<14>, 2000, 1);
    assert!(raises_alarm(&[&discrete, &discrete[..700]].concat()));
}

#[test]
fn copies_that_stay_within_the_bound_set_raise_it_too() {
    let rows: Vec<Row> = sample(measurements, 100, 1).into_iter().flat_map(|row| [row.clone(), row]).collect();
    let in_file_order = Task::new(dataset(&rows).into(), &Preparation { shuffle: false, ..Preparation::default() });
    let found = in_file_order.unwrap().warnings();
    assert!(found.iter().any(|it| it.voids_bounds() && it.to_string().starts_with("only 40 of 80")), "{found:?}");
}

#[test]
fn a_test_set_of_training_rows_is_refused() {
    for draw in [measurements, bits::<14>, symptoms, popular_items] {
        let rows = sample(draw, 1000, 1);
        for size in [200, 1000] {
            let task = with_test(&rows, &rows[..size]);
            assert!(task.check_fresh_test().unwrap_err().to_string().contains("are training rows"));
            assert!(task.warnings().iter().any(Warning::voids_bounds));
        }
    }
}
