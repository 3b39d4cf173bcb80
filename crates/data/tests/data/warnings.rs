//! Each warning comes when it should, and clean data gets none.

use nonvac_data::{Dataset, Preparation, Task};

use crate::files::*;

#[track_caller]
fn assert_warns(data: Dataset, parts: &[&str]) {
    assert_mentions(in_file_order(data).warnings().join("\n"), parts);
}

#[test]
fn clean_data_has_no_warnings() {
    for seed in 0..50 {
        assert_eq!(in_file_order(Sample::bytes(100, 4, seed).dataset()).warnings(), [""; 0]);
    }
}

#[test]
fn duplicates_across_the_split() {
    let mut sample = Sample::bytes(30, 4, 1);
    sample.values.copy_within(0..4, 4);
    assert_eq!(in_file_order(sample.dataset()).warnings(), [""; 0]);
    sample.values.copy_within(8..16, 100);
    assert_warns(sample.dataset(), &["2 of 12 bound-set rows", "row 26 repeats row 3"]);
    let floats = [&sample.values[116..], &[0.5; 4]].concat();
    assert_warns(sample.dataset().with_test(floats.clone(), &[0, 1]).unwrap(), &["1 of 2 test rows", "repeats row 30"]);
    assert_warns(sample.dataset().with_unlabelled(floats).unwrap(), &["1 of 2 unlabelled rows"]);
}

#[test]
fn columns_like_ids() {
    let rows =
        |id: fn(usize) -> usize| Sample::floats(1).text(|i, row, label| format!("{},{},{label}", id(i), row.join(",")));
    assert_warns(read_content(rows(|index| 500 + index * 7 % 30)).unwrap(), &["feature 1 looks like an id"]);
    let named = |name| read_content(format!("{name},a,b,c,d,label\n{}", rows(|index| index * index))).unwrap();
    assert_warns(named("PatientId"), &["column \"PatientId\" looks like an id"]);
    assert_eq!(named("acid").warnings(), [""; 0]);
}

#[test]
fn sorted_rows_in_file_order_and_classes_missing_from_the_prefix() {
    let mut sample = Sample::bytes(60, 4, 1);
    sample.labels = [[0; 20], [1; 20], [2; 20]].concat();
    assert_warns(sample.dataset(), &["sorted", "data.order", "no row of class \"2\""]);
    assert_eq!(Task::new(sample.dataset().into(), &Preparation::default()).unwrap().warnings(), [""; 0]);
}

#[test]
fn labels_like_typing_mistakes() {
    let data = Dataset::from_arrays(vec![1.0; 5], 1, &["ant", "bee", "ant", "Ant", "bee"]).unwrap();
    assert_mentions(data.warnings().join("\n"), &["\"Ant\" and \"ant\" differ only", "only row 4 has"]);
}
