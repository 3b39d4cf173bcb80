//! Tables in zip archives, and in several files.

use nonvac_data::{DataError, Dataset};

use crate::files::*;

const HEADER: &str = "a,b,c,d,label\n";

/// The sample's rows in thirds.
fn thirds(header: &str) -> Vec<String> {
    let csv = Sample::floats(1).csv();
    Vec::from_iter(csv.split_inclusive('\n')).chunks(10).map(|lines| header.to_owned() + &lines.concat()).collect()
}

fn in_zip_and_folder(names: &[&str], contents: &[String]) -> [Result<Dataset, DataError>; 2] {
    let folder = Folder::new();
    let files: Vec<(String, Vec<u8>)> =
        names.iter().zip(contents).map(|(&name, text)| (name.into(), text.clone().into())).collect();
    for (name, content) in &files {
        folder.write(name, content);
    }
    [read_content(zip(files)), read(&source(folder.path()))]
}

#[test]
fn one_table_among_other_files_is_read() {
    let contents = [Sample::floats(1).csv(), "About".into(), "\0".into()];
    for data in in_zip_and_folder(&["trees.csv", "README.txt", "__MACOSX/._trees.csv"], &contents) {
        assert_eq!(data.unwrap().facts(), Sample::floats(1).dataset().facts());
    }
}

#[test]
fn parts_are_joined_in_the_order_of_their_numbers() {
    let names = [
        ["part-00000-f1.csv", "part-00001-a7.csv", "part-00002-c3.csv", "part-00003-b2.csv", "_SUCCESS"],
        ["data_2.csv", "data_9.csv", "data_10.csv", "data_11.csv", "schema.json"],
    ];
    for (names, header) in names.into_iter().zip(["", HEADER]) {
        for data in in_zip_and_folder(&names, &[thirds(header), vec![String::new(); 2]].concat()) {
            assert_eq!(data.as_ref().unwrap().facts(), Sample::floats(1).dataset().facts());
            assert_mentions(data.unwrap().summary(), &["3 parts joined"]);
        }
    }
}

#[test]
fn files_that_are_no_parts_of_one_table_are_refused() {
    let parts = ["0.csv", "1.csv"];
    let (first, second) = (&thirds(HEADER)[0], &thirds(HEADER)[1]);
    let cases = [
        (["train.csv", "test.csv"], second.clone(), "several tables"),
        (parts, second.replace("a,b", "b,a"), "\"1.csv\" does not have the columns of \"0.csv\""),
        (parts, format!("{second}1,2x,3,4,0\n"), "\"1.csv\", line 12, column 2"),
        (parts, format!("{second}1,2\n"), "\"1.csv\", line 12: the row is ragged"),
    ];
    for (names, second, cause) in cases {
        for data in in_zip_and_folder(&names, &[first.clone(), second]) {
            assert_mentions(data.unwrap_err(), &[cause]);
        }
    }
    let [zipped, folder] = in_zip_and_folder(&["year=1/part-0.csv", "year=2/part-0.csv"], &thirds(HEADER));
    assert_mentions(zipped.unwrap_err(), &["several tables"]);
    assert_mentions(folder.unwrap_err(), &["partitioned"]);
}

#[test]
fn training_and_test_files_are_never_parts() {
    for names in [["spare-part-train.csv", "spare-part-test.csv"], ["part-0-train.csv", "part-1-test.csv"]] {
        for data in in_zip_and_folder(&names, &thirds(HEADER)) {
            assert_mentions(data.unwrap_err(), &["several tables", names[0], names[1]]);
        }
    }
}

#[test]
fn a_part_with_only_a_header_is_skipped() {
    let contents = [vec![HEADER.to_owned()], thirds(HEADER)].concat();
    for data in in_zip_and_folder(&["0.csv", "1.csv", "2.csv", "3.csv"], &contents) {
        assert_eq!(data.unwrap().facts(), Sample::floats(1).dataset().facts());
    }
}

#[test]
fn tables_that_keep_superseded_parts_are_refused_by_name() {
    let logs =
        [("_delta_log/0.json", "Delta Lake"), (".hoodie/1.commit", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")];
    for (log, kind) in logs {
        for data in in_zip_and_folder(&["part-0.csv", "metadata/snap.avro", log], &thirds(HEADER)) {
            assert_mentions(data.unwrap_err(), &[kind, "superseded"]);
        }
        let folder = Folder::new();
        folder.write(log, "{}");
        folder.write("data/part-0.parquet", "PAR1");
        assert_mentions(read(&source(folder.path().join("data"))).unwrap_err(), &[kind]);
    }
}
