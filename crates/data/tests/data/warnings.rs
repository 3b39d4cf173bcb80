//! Each warning comes when it should, and clean data gets none.

use nonvac_data::{Dataset, Preparation, Task, Warning};

use crate::files::*;

#[track_caller]
fn assert_warns(data: Dataset, parts: &[&str]) {
    assert_mentions(in_file_order(data).warning_texts().join("\n"), parts);
}

#[test]
fn clean_data_has_no_warnings() {
    for seed in 0..50 {
        assert_eq!(in_file_order(Sample::bytes(100, 4, seed).dataset()).warning_texts(), [""; 0]);
    }
}

#[test]
fn duplicates_across_the_split() {
    let mut sample = Sample::bytes(30, 4, 1);
    sample.values.copy_within(0..4, 4);
    sample.labels[1] = sample.labels[0];
    assert_eq!(in_file_order(sample.dataset()).warning_texts(), [""; 0]);
    let clean = sample.dataset();
    sample.values.copy_within(8..16, 100);
    sample.labels.copy_within(2..4, 25);
    assert_warns(sample.dataset(), &["2 of 12 bound-set rows", "row 26 repeats row 3"]);
    let floats = [&sample.values[116..], &[0.5; 4]].concat();
    let labels = [sample.labels[29], 1];
    assert_warns(clean.clone().with_test(floats.clone(), &labels).unwrap(), &["1 of 2 test rows", "repeats row 30"]);
    assert_warns(clean.with_unlabelled(floats).unwrap(), &["1 of 2 unlabelled rows"]);
}

#[test]
fn columns_like_ids() {
    let rows =
        |id: fn(usize) -> usize| Sample::floats(1).text(|i, row, label| format!("{},{},{label}", id(i), row.join(",")));
    assert_warns(read_content(rows(|index| 500 + index * 7 % 30)).unwrap(), &["feature 1 looks like an id"]);
    let named = |name| read_content(format!("{name},a,b,c,d,label\n{}", rows(|index| index * index))).unwrap();
    assert_warns(named("PatientId"), &["column \"PatientId\" looks like an id"]);
    assert_eq!(named("acid").warning_texts(), [""; 0]);
}

#[test]
fn sorted_rows_in_file_order_and_classes_missing_from_the_prefix() {
    let mut sample = Sample::bytes(60, 4, 1);
    sample.labels = [[0; 20], [1; 20], [2; 20]].concat();
    assert_warns(sample.dataset(), &["sorted", "file order", "no row of class \"2\""]);
    assert_eq!(Task::new(sample.dataset().into(), &Preparation::default()).unwrap().warning_texts(), [""; 0]);
}

#[test]
fn labels_like_typing_mistakes() {
    let data = Dataset::from_arrays(vec![1.0; 5], 1, &["ant", "bee", "ant", "Ant", "bee"]).unwrap();
    assert_mentions(data.warning_texts().join("\n"), &["\"Ant\" and \"ant\" differ only", "only row 4 has"]);
}

#[test]
fn scaled_copies_are_copies_to_a_net_of_unit_rows() {
    for features in [2, 4, 100] {
        let mut sample = Sample::floats(1);
        sample.values = noise(2 * 30 * features, 1)
            .chunks(2)
            .map(|two| 1.0 + f32::from(two[0]) + f32::from(two[1]) / 256.0)
            .collect();
        sample.features = features;
        let shrunk = sample.values.iter().map(|value| value / 255.0).collect();
        let data = sample.dataset().with_unlabelled(shrunk).unwrap();
        assert_warns(data.clone(), &["30 of 30 unlabelled rows", "as the net sees them"]);
        assert_mentions(in_file_order(data.clone()).check_fresh_inputs().unwrap_err(), &["are training rows"]);
        let tested = sample.dataset().with_test(sample.values.clone(), &sample.labels).unwrap();
        assert_mentions(in_file_order(tested).check_fresh_test().unwrap_err(), &["the test certificate"]);
        assert_eq!(in_file_order(data.clone()).check_fresh_test(), Ok(()));
        let unscaled = Task::new(data.into(), &Preparation { unit_length: false, ..Preparation::default() });
        assert_eq!(unscaled.unwrap().warning_texts(), [""; 0]);

        let doubled: Vec<f32> = sample.values.iter().map(|value| 2.0 * value).collect();
        sample.values.extend(doubled);
        sample.labels = sample.labels.repeat(2);
        let task = in_file_order(sample.dataset());
        assert_mentions(task.warning_texts().concat(), &["24 of 24 bound-set rows"]);
        let warnings = task.held_out(20).unwrap().warnings();
        assert!(warnings[0].to_string().contains("held-out rows have the same features") && warnings[0].voids_bounds());
    }
}

#[test]
fn rows_of_one_or_two_values_that_point_alike_by_chance_are_no_copies() {
    for features in [1, 2] {
        let steps =
            (0..10_000_u32 * features).map(|at| 1.0 + (at.wrapping_mul(at).wrapping_mul(2_654_435_761) >> 12) as f32);
        let values = steps.enumerate().map(|(at, value)| if features == 1 { at as f32 + 0.5 } else { value }).collect();
        let data = Dataset::from_arrays(values, features as usize, &[0, 1].repeat(5000)).unwrap();
        assert_eq!(Task::new(data.into(), &Preparation::default()).unwrap().warning_texts(), [""; 0]);
    }
}

#[test]
fn few_unlabelled_rows_many_times_are_refused_unless_the_training_rows_repeat_alike() {
    let few = Sample::bytes(5, 4, 2).values;
    let task = in_file_order(Sample::bytes(100, 4, 1).dataset().with_unlabelled(few.repeat(200)).unwrap());
    assert_mentions(task.check_fresh_inputs().unwrap_err(), &["repeat only 5 different rows"]);
    assert!(task.warnings().iter().any(|it| it.to_string().starts_with("only 5 of 1000") && it.voids_bounds()));
    let alike = Sample { values: few.repeat(20), ..Sample::bytes(100, 4, 1) };
    assert_eq!(in_file_order(alike.dataset().with_unlabelled(few.repeat(200)).unwrap()).check_fresh_inputs(), Ok(()));
}

#[test]
fn only_some_warnings_void_the_bounds() {
    let sample = Sample { labels: [[0; 20], [1; 20], [2; 20]].concat(), ..Sample::bytes(60, 4, 1) };
    let task = in_file_order(sample.dataset());
    assert_eq!(task.warnings().iter().map(Warning::voids_bounds).collect::<Vec<_>>(), [false, true]);
    assert_mentions(&task.split_at_prefix().warning_texts()[0], &["not held out has no row of class \"2\""]);
}
