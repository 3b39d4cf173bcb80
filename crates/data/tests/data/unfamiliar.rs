//! Rows to label that are unlike the training rows, and tables that are sparse once they are encoded.

use nonvac_data::{Inputs, Preparation, Ranges, Task, read_inputs};

use crate::files::*;

const HEADER: &str = "member,plan,visits,label\n";

/// `visits` runs from 10 to 20.
fn members() -> String {
    let row = |row: usize| {
        format!(
            "{},{},{},{}\n",
            ["yes", "no"][row % 2],
            ["basic", "plus", "gold"][row % 3],
            10 + row % 11,
            ["a", "b"][row / 2 % 2]
        )
    };
    (0..120).map(row).collect()
}

fn unfamiliar(new_rows: &str, knows_ranges: bool) -> Vec<String> {
    let data = read_content(format!("{HEADER}{}", members())).unwrap();
    let task = Task::new(data.clone().into(), &Preparation::default()).unwrap();
    let folder = Folder::new();
    let path = folder.write("new.csv", format!("{HEADER}{new_rows}"));
    let ranges = if knows_ranges { data.ranges() } else { Ranges::default() };
    read_inputs(path, data.layout(), task.preprocessing()).unwrap().unfamiliar(data.layout(), &ranges)
}

#[test]
fn unknown_categories_are_counted_by_column_even_without_ranges() {
    assert_eq!(unfamiliar(&members(), true), [""; 0]);
    let [member, plan] = unfamiliar("yes,plus,12,a\nYes,plus,12,a\nNo,3,12,a\n", false).try_into().unwrap();
    assert_mentions(member, &["\"member\", 2 of 3 rows have a category", "\"Yes\" in row 2"]);
    assert_mentions(plan, &["\"plan\", 1 of 3 rows", "\"3\" in row 3"]);
}

#[test]
fn far_values_and_new_gaps_are_counted_but_a_tail_is_not() {
    let [far] = unfamiliar("yes,plus,29,a\nyes,plus,31,a\nno,plus,-1.1,a\n", true).try_into().unwrap();
    assert_mentions(far, &["\"visits\", 2 of 3 rows", "10.0 to 20.0", "31.0 in row 2"]);
    assert_eq!(unfamiliar(&(members() + "yes,plus,45,a\n"), true), [""; 0]);
    assert_mentions(&unfamiliar(&(members() + "yes,plus,4500,a\n"), true)[0], &["1 of 121 rows"]);
    assert_eq!(unfamiliar("yes,plus,4500,a\n", false), [""; 0]);
    assert_mentions(&unfamiliar("yes,plus,12,a\nyes,plus,,a\n", true)[0], &["1 of 2 rows have no value", "row 2"]);
}

#[test]
fn wide_rows_share_one_range() {
    let bytes = Sample::bytes(30, 600, 1);
    let data = Sample { values: bytes.values.iter().map(|byte| byte / 255.0).collect(), ..bytes.clone() }.dataset();
    let task = in_file_order(data.clone());
    let found = |values| {
        let inputs = Inputs::from_arrays(values, 600, data.layout(), task.preprocessing()).unwrap();
        inputs.unfamiliar(data.layout(), &data.ranges())
    };
    assert_eq!(found(vec![1.0; 600]), [""; 0]);
    let unscaled = found(bytes.values);
    assert_mentions(unscaled.join("\n"), &["0.0 to 1.0", "590 more columns"]);
    assert_eq!(unscaled.len(), 11);
}

#[test]
fn a_far_cell_is_named_with_its_file_and_its_column() {
    let data = read_content(format!("{HEADER}{}no,gold,1e6,a\n", members())).unwrap();
    assert_mentions(data.warning_texts().concat(), &["in sample, row 121 has 1000000.0 in \"visits\""]);
}

#[test]
fn many_categories_are_sparse_and_stay_so_unless_that_is_cheap_or_numbers_need_scaling() {
    let table = |columns: usize, scale: f64| {
        let names: String = (0..columns).map(|column| format!("c{column},")).collect();
        let row = |row: usize| {
            format!("{}{},{}\n", format!("w{},", row % 256).repeat(columns), scale * (row % 7) as f64, row % 2)
        };
        read_content(names + "size,label\n" + &(0..512).map(row).collect::<String>()).unwrap()
    };
    assert_eq!(table(2, 1.0).stored_values(), None);
    assert_eq!(table(10, 1.0).stored_values(), Some(512 * 11));
    assert!(table(10, 1.0).suits_standardising(512) && !table(10, 1.0).suits_standardising(50_000));
    assert!(table(10, 1e4).suits_standardising(50_000) && !table(260, 1e4).suits_standardising(512));
}
