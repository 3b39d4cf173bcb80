//! Dates and indices are no features.

use nonvac_data::{Column, Dataset, Source};

use crate::files::*;

fn plain() -> Dataset {
    read_content(table("a,kind", |row| format!("{row}.5,{}", ["ash", "elm"][row % 2]))).unwrap()
}

fn dated(date: impl Fn(usize) -> String) -> String {
    table("day,a,kind", |row| format!("{},{row}.5,{}", date(row), ["ash", "elm"][row % 2]))
}

#[test]
fn dates_are_left_out_with_a_warning() {
    let forms = [
        "2024-01-1D",
        "2024-01-1DT09:30:00Z",
        "1/1D/24 9:30 AM",
        "1D.01.2024",
        "1D-Jan-24",
        "\"May 1D, 2024\"",
        "202D-03",
    ];
    for form in forms {
        let data = read_content(dated(|row| form.replace('D', &(row % 3).to_string()))).unwrap();
        assert_eq!(data.facts(), plain().facts(), "{form}");
        assert_mentions(data.warning_texts().join("\n"), &["(\"day\")", "No certificate covers drift in time"]);
        for later in ["day,a\n2031-05-05,7\n", "a\n7\n"] {
            assert_eq!(inputs_for(&data, later).unwrap(), [[7.0]]);
        }
    }
    let index = read_content(dated(|row| format!("2024-01-1{}", row % 3)).replace("day", "")).unwrap();
    assert_mentions(index.warning_texts().join("\n"), &["column 1", "drift in time"]);
    let unique = read_content(dated(|row| format!("2024-01-{:02}", row + 1))).unwrap();
    assert_eq!(unique.facts().features, 1);
    assert_mentions(unique.warning_texts().join("\n"), &["drift in time"]);
}

#[test]
fn what_only_resembles_a_date_stays() {
    let folder = Folder::new();
    let labelled = |label: &str, text| read(&Source { label: Some(label.into()), ..source(folder.write("a", text)) });
    for form in ["1.2.1D", "10-2D", "May D", "1D:30"] {
        let data = labelled("kind", dated(|row| form.replace('D', &(row % 3).to_string()))).unwrap();
        assert_eq!(categories(&data, 0).len(), 3, "{form}");
    }
    assert_eq!(labelled("first", dated(|row| format!("2024-01-1{}", row % 3))).unwrap().facts().classes, 3);
}

#[test]
fn dates_in_memory_are_left_out() {
    let columns = [
        ("day".into(), Column::Dates((0..30).map(|row| Some(format!("week {}", row % 3))).collect())),
        ("a".into(), Column::Numbers((0..30).map(|row| f64::from(row) + 0.5).collect())),
    ];
    let data = Dataset::from_columns(&columns, &[0, 1].repeat(15)).unwrap();
    assert_eq!(data.facts(), plain().facts());
    assert_mentions(data.warning_texts().join("\n"), &["drift in time"]);
}

#[test]
fn a_column_in_memory_needs_no_name() {
    let numbers = |step: f64| Column::Numbers((0..30).map(|row| f64::from(row % 4) * step).collect());
    let data = Dataset::from_columns(&[(String::new(), numbers(1.0)), ("a".into(), numbers(0.5))], &[0, 1].repeat(15));
    assert_eq!(data.unwrap().facts().features, 2);
}

#[test]
fn any_row_names_of_r_are_skipped() {
    for form in ["\"N\"", "N", "\"gene N\"", "\"N.1\""] {
        let name = |row: usize| form.replace('N', &(90 - 3 * row).to_string());
        let data =
            read_content(table("\"a\" \"kind\"", |row| format!("{} {row}.5 {}", name(row), ["ash", "elm"][row % 2])));
        assert_eq!(data.as_ref().unwrap().facts(), plain().facts(), "{form}");
        assert_mentions(data.unwrap().summary(), &["index column 1 skipped"]);
    }
    assert_mentions(read_content("a,b\n7,1.5,0\n9,2.5,1\n").unwrap_err(), &["the header has 2 cells"]);
    let short_header = table("a,b", |row| format!("{row}.5,2,{}", row % 2));
    assert_mentions(read_content(short_header).unwrap_err(), &["the header has 2 cells"]);
}
