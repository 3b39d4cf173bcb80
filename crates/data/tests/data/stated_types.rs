//! What a file states to be text stays as it is written, and what it leaves open is said.

use nonvac_data::{Column, Dataset, Inputs, Source, TextLabel};

use crate::files::*;
use crate::tables::{plain_task, rows};

fn with_labels(labels: [&str; 3]) -> String {
    table("a,label", |row| format!("{row}.5,{}", labels[row % 3]))
}

fn with_codes(codes: [&str; 3]) -> String {
    table("code,a,label", |row| format!("{},{row}.5,{}", codes[row % 3], row % 2))
}

const SORTED_NAMES: [[&str; 3]; 5] =
    [["3.1", "3.10", "3.2"], ["EU", "NA", "SA"], ["01", "1", "12"], ["1", "1.0", "2"], ["'1'", "'2'", "'3'"]];

#[test]
fn labels_that_are_stated_as_text_keep_their_names() {
    for names in SORTED_NAMES {
        let quoted = names.map(|name| format!("\"{name}\""));
        let csv = with_labels([&quoted[0], &quoted[1], &quoted[2]]);
        let values = Vec::from_iter((0..30).map(|row| row as f32 + 0.5));
        let padded = encode(&names.repeat(10), |name| {
            std::array::from_fn::<u8, 4, _>(|at| name.as_bytes().get(at).copied().unwrap_or(0))
        });
        let arrays =
            npz(&[("x", npy("<f4", &[30, 1], &encode(&values, f32::to_le_bytes))), ("y", npy("|S4", &[30], &padded))]);
        let expected = Dataset::from_arrays(values, 1, &[0, 1, 2].repeat(10)).unwrap().facts();
        for content in [csv.replace(',', " ").into(), csv.into(), arrays] {
            let data = read_content(content).unwrap();
            assert_eq!((data.class_names(), &data.facts()), (&names.map(String::from)[..], &expected));
        }
    }
}

#[test]
fn text_labels_in_memory_keep_their_names() {
    for names in SORTED_NAMES {
        let data = Dataset::from_arrays(vec![1.0, 2.0, 3.0], 1, &names.map(TextLabel::new)).unwrap();
        assert_eq!(data.class_names(), names);
    }
}

#[test]
fn a_quoted_delimiter_does_not_shift_the_quotes_of_later_cells() {
    let notes = ["\"a, \"\"b\"\", c\"", "5\" disk", "\"x,\ny\""];
    let text =
        table("note,a,b,label", |row| format!("{},{row},1,{}", notes[row % 3], ["\"3.1\"", "\"3.10\""][row % 2]));
    assert_eq!(read_content(text).unwrap().class_names(), ["3.1", "3.10"]);
}

#[test]
fn bare_labels_that_may_be_codes_are_named_or_refused() {
    assert_eq!(read_content(with_labels(["01", "02", "12"])).unwrap().class_names(), ["01", "02", "12"]);
    assert_eq!(read_content(with_labels(["02", "10", "A"])).unwrap().class_names(), ["10", "02", "A"]);
    for [one, other] in [["3.1", "3.10"], ["1", "01"]] {
        let refusal = read_content(with_labels([one, other, "7"])).unwrap_err();
        assert_mentions(refusal, &[&format!("\"{one}\" and \"{other}\""), "ambiguous", "quotes"]);
    }
    assert_eq!(read_content(with_labels(["1", "1.0", "2"])).unwrap().warning_texts(), [""; 0]);
    assert_mentions(
        read_content(with_labels(["\"EU\"", "NA", "\"SA\""])).unwrap_err(),
        &["line 3", "missing", "quotes"],
    );
}

#[test]
fn a_test_label_is_not_taken_for_another_code() {
    let folder = Folder::new();
    let train = source(folder.write("train", with_labels(["\"3.1\"", "\"3.10\"", "\"3.2\""])));
    let tested = |labels: &str| read(&Source { test: Some(folder.write("test", labels)), ..train.clone() });
    assert_eq!(in_file_order(tested("a,label\n1,3.10\n2,3.1\n").unwrap()).test().unwrap().labels(), [1, 0]);
    assert_mentions(tested("a,label\n1,\"3.20\"\n").unwrap_err(), &["\"3.20\" is not among"]);
}

#[test]
fn quoted_codes_are_categories_in_training_and_in_later_files() {
    for names in &SORTED_NAMES[..4] {
        let quoted = names.map(|name| format!("\"{name}\""));
        let data = read_content(with_codes([&quoted[0], &quoted[1], &quoted[2]])).unwrap();
        assert_eq!(categories(&data, 0), names);
        let later = format!("code,a\n{},7\n{},8\n", names[1], quoted[0]);
        assert_eq!(inputs_for(&data, later).unwrap(), [[0.0, 1.0, 0.0, 7.0], [1.0, 0.0, 0.0, 8.0]]);
    }
    let bare = read_content(with_codes(["3.1", "3.10", "3.2"])).unwrap();
    assert_mentions(bare.warning_texts().join("\n"), &["(\"code\") is ambiguous", "\"3.1\" and \"3.10\""]);
}

#[test]
fn declared_categories_are_as_written() {
    let header = "@relation r\n@attribute a {1.1,1.10}\n@attribute b {NA,EU}\n@attribute c {3.1,3.10}\n@data";
    let arff = read_content(table(header, |row| ["1.1,NA,3.1", "1.10,EU,3.10"][row % 2].into())).unwrap();
    assert_eq!([categories(&arff, 0), categories(&arff, 1)], [["1.1", "1.10"], ["EU", "NA"]]);
    assert_eq!(arff.class_names(), ["3.1", "3.10"]);
}

#[test]
fn columns_in_memory_are_as_written() {
    let cells = |words: &[&str]| words.iter().map(|&word| Some(word.into())).collect();
    for stated in [Column::Categories, Column::Strings] {
        let columns = [("zone".into(), stated(cells(&["1.1", "1.10", "NA"].repeat(10))))];
        let data = Dataset::from_columns(&columns, &[0, 1].repeat(15)).unwrap();
        assert_eq!(categories(&data, 0), ["1.1", "1.10", "NA"]);
        let later = [("zone".into(), stated(cells(&["1.10", "NA"])))];
        let inputs = Inputs::from_columns(&later, data.layout(), plain_task(data.clone(), false).preprocessing());
        assert_eq!(rows(&inputs.unwrap()), [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    }
    let fractions = Column::Strings((0..60).map(|row| Some(format!("{row}.5"))).collect());
    let data = Dataset::from_columns(&[("mass".into(), fractions)], &[0, 1].repeat(30)).unwrap();
    assert_mentions(data.warning_texts().join("\n"), &["(\"mass\") holds numbers that are stored as text"]);
}

#[test]
fn quotes_that_tell_nothing_apart_keep_the_hash_and_the_layout() {
    for words in [["TRUE", "maybe", "no"], ["2", "4.0", "5more"], ["1.50", "2.25", "3"], ["01", "A1", "B2"]] {
        let quoted = words.map(|word| format!("\"{word}\""));
        let bare = read_content(with_codes(words)).unwrap();
        let quoted = read_content(with_codes([&quoted[0], &quoted[1], &quoted[2]])).unwrap();
        assert_eq!((quoted.facts(), quoted.layout()), (bare.facts(), bare.layout()));
    }
}

#[test]
fn lists_as_text_and_second_headers_are_named() {
    for list in ["\"[1.5, ROW]\"", "[1.5 ROW]", "\"{1,ROW}\"", "\"array([1.5, ROW])\""] {
        let text =
            table("a,vector,label", |row| format!("{row}.5,{},{}", list.replace("ROW", &row.to_string()), row % 2));
        assert_mentions(read_content(text).unwrap().warning_texts().join("\n"), &["(\"vector\") holds lists"]);
    }
    assert_eq!(read_content(with_codes(["\"(0, 5]\"", "\"(5, 9]\"", "\"(9, 20]\""])).unwrap().warning_texts(), [""; 0]);
    let dirty =
        table(
            "a,kind",
            |row| if row == 0 { "about 3,ash".into() } else { format!("{row}.5,{}", ["ash", "elm"][row % 2]) },
        );
    assert_mentions(read_content(dirty).unwrap_err(), &["\"about 3\" is not a number"]);
    for (extra, cell) in [("c\td\n\tclass", "1.5"), ("d\td\n\tclass", "x"), ("cm\tname", "1.5")] {
        let text = table(&format!("a\tkind\n{extra}"), |row| format!("{cell}\t{}", ["ash", "elm"][row % 2]));
        assert_mentions(read_content(text).unwrap_err(), &["line 2", "extra header rows"]);
    }
}
