//! Tables that are large enough for several threads to read.

use nonvac_data::{Column, Dataset};

use crate::files::*;

const ROWS: usize = 40_000;

fn large(header: &str, line: impl Fn(usize) -> String) -> String {
    (0..ROWS).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}

/// The later rows have other classes, which come up in another order.
fn label(row: usize) -> &'static str {
    if row < ROWS * 3 / 4 { ["elm", "ash", "ash"][row / 7 % 3] } else { ["yew", "ash", "oak"][row / 7 % 3] }
}

#[test]
fn bytes_and_fractions_in_any_part_give_the_rows_of_an_array() {
    for row_with_fraction in [0, ROWS - 1, ROWS] {
        let value = |row: usize| if row == row_with_fraction { 0.25 } else { (row % 251) as f32 };
        let text = large("a,b,label", |row| format!("{},{},{}", value(row), row % 11, label(row)));
        let values = (0..ROWS).flat_map(|row| [value(row), (row % 11) as f32]).collect();
        let expected = Dataset::from_arrays(values, 2, &Vec::from_iter((0..ROWS).map(label))).unwrap();
        assert_eq!(read_content(text).unwrap().facts(), expected.facts());
    }
}

/// ARFF is always read by one thread.
#[test]
fn words_and_gaps_are_numbered_as_one_pass_numbers_them() {
    let colour =
        |row: usize| if row.is_multiple_of(13) { "?".to_owned() } else { format!("c{}", row * 7 % (2 + row / 100)) };
    let line = |row: usize| format!("{}.5,{},{}", row % 97, colour(row), label(row));
    let attributes = "@relation r\n@attribute a real\n@attribute colour string\n@attribute label string\n@data";
    let expected = read_content(large(attributes, line)).unwrap().facts();
    assert_eq!(read_content(large("a,colour,label", line)).unwrap().facts(), expected);

    let numbers = Column::Numbers((0..ROWS).map(|row| (row % 97) as f64 + 0.5).collect());
    let columns = [("a".into(), numbers), ("colour".into(), Column::Text((0..ROWS).map(colour).map(Some).collect()))];
    let labels = Vec::from_iter((0..ROWS).map(label));
    assert_eq!(Dataset::from_columns(&columns, &labels).unwrap().facts(), expected);
}

#[test]
fn a_cell_whose_lines_cross_every_cut_stays_one_cell() {
    let long_note = format!("\"{}\"", "line\n".repeat(10 * ROWS));
    let note = |row: usize| if row == ROWS / 2 { &long_note } else { ["dry", "wet"][row % 2] };
    let text = large("a,note,label", |row| format!("{},{},{}", row % 97, note(row), label(row)));
    assert_eq!(read_content(text).unwrap().facts().rows, ROWS);
}

#[test]
fn the_first_fault_is_named_with_its_line() {
    let with_faults = |faulty: &[usize]| {
        let cell = |row: usize| if faulty.contains(&row) { "1e99" } else { "1.5" };
        read_content(large("a,b,label", |row| format!("{row}.25,{},{}", cell(row), label(row)))).unwrap_err()
    };
    assert_mentions(with_faults(&[39_000]), &["line 39002, column 2", "too large"]);
    assert_mentions(with_faults(&[1_000, 39_000]), &["line 1002, column 2"]);
}

#[test]
fn evidence_from_opposite_ends_is_put_together() {
    let with_ends = |first: &str, last: &str| {
        let cell = |row: usize| {
            if row == 300 {
                first
            } else if row == ROWS - 1 {
                last
            } else {
                "7"
            }
        };
        read_content(large("a;b;label", |row| format!("{};{row};{}", cell(row), label(row))))
    };
    assert_mentions(with_ends("1.5", "2,5").unwrap_err(), &["line 40001", "has a comma", "line 302", "has a point"]);
    assert_mentions(with_ends("7", "1.250").unwrap_err(), &["line 40001", "ambiguous"]);
    // The last cell shows that the point is the decimal mark.
    assert_eq!(with_ends("1.250", "0.5").unwrap().facts().rows, ROWS);
}

#[test]
fn a_last_row_of_totals_is_refused() {
    let region = |row: usize| if row == ROWS - 1 { "Total" } else { ["north", "south"][row % 2] };
    let text = large("region,a,label", |row| format!("{},{row}.5,{}", region(row), label(row)));
    assert_mentions(read_content(text).unwrap_err(), &["line 40001", "summary"]);
}
