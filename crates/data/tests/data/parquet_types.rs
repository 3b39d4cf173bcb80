//! What a Parquet file states: text, categories, dates, lists and pandas's index.

use nonvac_data::{Dataset, Source};
use parquet::column::writer::ColumnWriter;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::files::*;

/// A column's declaration, and each row's value. A list has spaces between its values.
type Column = (&'static str, fn(usize) -> String);

const NUMBER: Column = ("required double a;", |row| format!("{row}.5"));
const LABEL: Column = ("required binary label (STRING);", |row| ["ash", "elm"][row % 2].into());
const LIST: &str = "required group v (LIST) { repeated group list { required double element; } }";

fn file(columns: &[Column], pandas: &str) -> Vec<u8> {
    file_of(30, columns, pandas)
}

fn file_of(rows: usize, columns: &[Column], pandas: &str) -> Vec<u8> {
    let schema = format!("message m {{ {} }}", columns.iter().map(|column| column.0).collect::<String>());
    let metadata = vec![KeyValue::new("pandas".into(), pandas.to_owned())];
    let properties = WriterProperties::builder().set_key_value_metadata(Some(metadata)).build().into();
    let mut file =
        SerializedFileWriter::new(Vec::new(), parse_message_type(&schema).unwrap().into(), properties).unwrap();
    let mut group = file.next_row_group().unwrap();
    for (declaration, cell) in columns {
        let rows: Vec<String> = (0..rows).map(cell).collect();
        let values = || rows.iter().flat_map(|row| row.split(' '));
        let repeats: Vec<i16> =
            rows.iter().flat_map(|row| (0..row.split(' ').count()).map(|at| i16::from(at > 0))).collect();
        let defined = vec![1; repeats.len()];
        let [defined, repeats] = [&defined[..], &repeats].map(|levels| declaration.contains("LIST").then_some(levels));
        let mut column = group.next_column().unwrap().unwrap();
        let written = match column.untyped() {
            ColumnWriter::DoubleColumnWriter(writer) => {
                writer.write_batch(&Vec::from_iter(values().flat_map(str::parse)), defined, repeats)
            }
            ColumnWriter::Int32ColumnWriter(writer) => {
                writer.write_batch(&Vec::from_iter(values().flat_map(str::parse)), defined, repeats)
            }
            ColumnWriter::ByteArrayColumnWriter(writer) => {
                writer.write_batch(&Vec::from_iter(values().map(Into::into)), defined, repeats)
            }
            _ => panic!("{declaration} is not written"),
        };
        written.unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

fn plain() -> Dataset {
    read_content(file(&[NUMBER, LABEL], "")).unwrap()
}

#[test]
fn strings_and_categories_are_text() {
    let label: Column = ("required binary kind (STRING);", |row| ["3.1", "3.10", "NA"][row % 3].into());
    assert_eq!(read_content(file(&[NUMBER, label], "")).unwrap().class_names(), ["3.1", "3.10", "NA"]);
    let pandas = r#"{"columns": [{"field_name": "zone", "pandas_type": "categorical"}]}"#;
    for (declaration, pandas) in [("required binary zone (STRING);", ""), ("required int32 zone;", pandas)] {
        let data = read_content(file(&[(declaration, |row| (row % 3 + 7).to_string()), LABEL], pandas)).unwrap();
        assert_eq!(categories(&data, 0), ["7", "8", "9"]);
        assert_eq!(inputs_for(&data, "zone\n8\n").unwrap(), [[0.0, 1.0, 0.0]]);
        let as_numbers = read_content(table("zone,label", |row| format!("{},{}", row % 3, row % 2))).unwrap();
        assert_ne!(data.facts().hash, as_numbers.facts().hash);
    }
}

#[test]
fn dates_are_left_out() {
    let day: Column = ("required int32 day (DATE);", |row| (19_000 + row % 3).to_string());
    let data = read_content(file(&[day, NUMBER, LABEL], "")).unwrap();
    assert_eq!(data.facts(), plain().facts());
    assert_mentions(data.warning_texts().join("\n"), &["drift in time"]);
}

#[test]
fn a_named_index_is_skipped_unless_a_net_was_trained_on_it() {
    let columns = [NUMBER, LABEL, ("required int32 sample;", |row| (row % 2 * 100 + row).to_string())];
    let indexed = file(&columns, r#"{"index_columns": ["sample"]}"#);
    let data = read_content(&indexed).unwrap();
    assert_eq!(data.facts(), plain().facts());
    assert_mentions(data.summary(), &["(\"sample\") skipped as the index"]);
    for trained in [data, plain()] {
        assert_eq!(inputs_for(&trained, &indexed).unwrap()[1], [1.5]);
    }
    assert_eq!(inputs_for(&read_content(file(&columns, "")).unwrap(), &indexed).unwrap()[1], [1.5, 101.0]);
}

#[test]
fn a_list_of_numbers_gives_a_feature_each() {
    let lists = file(&[(LIST, |row| format!("{row}.5 -{row}")), LABEL], "");
    let data = read_content(&lists).unwrap();
    let expected = read_content(table("a,b,label", |row| format!("{row}.5,-{row},{}", row % 2))).unwrap();
    assert_eq!(data.facts(), expected.facts());
    assert_eq!(inputs_for(&data, &lists).unwrap()[2], [2.5, -2.0]);
}

#[test]
fn other_lists_are_refused_unless_they_are_dropped() {
    let folder = Folder::new();
    let dropping = |content: &[u8]| read(&Source { drop: vec!["v".into()], ..source(folder.write("a", content)) });
    let words = "required group v (LIST) { repeated group list { required binary element (STRING); } }";
    let lists: [Column; 2] = [(LIST, |row| if row == 29 { "1" } else { "1 2" }.into()), (words, |_| "a b".into())];
    for list in lists {
        let content = file(&[NUMBER, LABEL, list], "");
        assert_mentions(read_content(&content).unwrap_err(), &["(\"v\") holds lists", "drop it"]);
        assert_eq!(dropping(&content).unwrap().facts(), plain().facts());
        assert_eq!(inputs_for(&dropping(&content).unwrap(), &content).unwrap()[1], [1.5]);
    }
    assert_eq!(dropping(&file(&[NUMBER, LABEL, (LIST, |_| "1 2".into())], "")).unwrap().facts(), plain().facts());
}

#[test]
fn a_folder_of_parts_is_one_table() {
    let folder = Folder::new();
    folder.write("_SUCCESS", "");
    folder.write("part-00000.snappy.parquet", file(&[NUMBER, LABEL], ""));
    folder.write(
        "part-00001.snappy.parquet",
        file(&[("required double a;", |row| format!("{}.5", row + 30)), LABEL], ""),
    );
    let expected = Dataset::from_arrays((0..60).map(|row| row as f32 + 0.5).collect(), 1, &[0, 1].repeat(30));
    assert_eq!(read(&source(folder.path())).unwrap().facts(), expected.unwrap().facts());
}

#[test]
fn a_part_without_rows_is_skipped() {
    let columns = [(LIST, (|row| format!("{row}.5 1")) as fn(usize) -> String), LABEL];
    let folder = Folder::new();
    folder.write("part-0.parquet", file_of(0, &columns, ""));
    let whole = folder.write("part-1.parquet", file(&columns, ""));
    assert_eq!(read(&source(folder.path())).unwrap().facts(), read(&source(whole)).unwrap().facts());
}

#[test]
fn a_list_past_the_limit_is_refused_before_its_row_is_decoded() {
    let one_long_list: Column = (LIST, |row| "0 ".repeat(if row == 1 { 3_000_000 } else { 1 }) + "0");
    // With many rows, the lists are short on average.
    for rows in [2, 100] {
        let refusal = read_content(file_of(rows, &[one_long_list, LABEL], "")).unwrap_err();
        assert_mentions(refusal, &["\"v\" has a list that is past the limit"]);
    }
}

#[test]
fn a_file_that_threads_share_gives_the_rows_of_an_array() {
    const ROWS: usize = 30_001;
    let list: Column = (LIST, |row| format!("{} {}.25", row % 1009, row % 13));
    let label: Column = ("required int32 label;", |row| (row / 5 % (2 + row / 20_000)).to_string());
    let values = (0..ROWS).flat_map(|row| [row as f32 + 0.5, (row % 1009) as f32, (row % 13) as f32 + 0.25]).collect();
    let expected = Dataset::from_arrays(values, 3, &Vec::from_iter((0..ROWS).map(label.1))).unwrap();
    assert_eq!(read_content(file_of(ROWS, &[NUMBER, list, label], "")).unwrap().facts(), expected.facts());
}
