//! Bad input gets a message with the file, the place and the cause.

use nonvac_data::{Dataset, Source};

use crate::files::*;

#[track_caller]
fn assert_refused(content: impl AsRef<[u8]>, parts: &[&str]) {
    let error = read_content(content).unwrap_err();
    assert_mentions(&error, &["sample: "]);
    assert_mentions(error, parts);
}

/// A table with a header, whose line 4 is `line`.
fn with_line(line: &str) -> String {
    let csv = Sample::floats(1).csv();
    let mut lines: Vec<_> = csv.lines().collect();
    lines.insert(2, line);
    format!("a,b,c,d,label\n{}\n", lines.join("\n"))
}

#[test]
fn files_that_are_not_data() {
    assert_refused("\n<!DOCTYPE html>\n<html><body>404, not found</body></html>", &["HTML"]);
    assert_refused(gzip("<html>1,2</html>"), &["HTML"]);
    assert_refused("", &["empty"]);
    assert_refused("a,b,label\n", &["no rows"]);
    assert_refused(b"ELF\x02\x01", &["byte 4 is not text"]);
    assert_refused(zip([("content.xml".into(), vec![1]), ("mimetype".into(), vec![1])]), &["Save it as CSV"]);
    assert_refused(Sample::floats(1).npy_values(), &["no labels"]);
    assert_mentions(read(&source("no/such.csv")).unwrap_err(), &["no/such.csv", "cannot open"]);
    assert_mentions(read(&source(Folder::new().path())).unwrap_err(), &["no IDX files"]);
}

#[test]
fn truncated_files() {
    let sample = Sample::bytes(24, 3072, 1);
    let archive = tar(&[("data_batch_1.bin", sample.cifar())]);
    for whole in [gzip(sample.csv()), sample.npz(), sample.cifar(), gzip(&archive), archive, sample.csv().into()] {
        assert_refused(&whole[..whole.len() - 2000], &["truncated"]);
    }
    assert_refused("1.5,setosa\n2.5,iris\n3.5,setosa\n4.5,seto", &["line 4", "truncated"]);
    assert_refused("1 1:2 2:3\n0 1:4 2:5\n1 1:3 2:", &["line 3", "\"2:\""]);
}

#[test]
fn bad_cells_and_rows() {
    assert_refused(with_line("1,2,3,0"), &["line 4", "ragged", "4 cells"]);
    assert_refused(with_line("1,2,3,4,5,0"), &["line 4", "ragged", "6 cells"]);
    assert_refused(with_line("\n\n1,-,3,4,0").replace('\n', "\r\n"), &["line 6, column 2 (\"b\")", "not a number"]);
    assert_refused(with_line("1,2,3,4,"), &["line 4, column 5", "label is missing"]);
    assert_refused(with_line("1,2,x\x1b[2J,4,0"), &["line 4, column 3", "\"x\\u{1b}[2J\" is not a number"]);
    assert_refused(with_line("1,2,inf,4,0"), &["line 4", "infinite"]);
    assert_refused(with_line("1,2,1e39,4,0"), &["line 4", "too large"]);
    assert_refused(with_line("1,2,3,4,\"0"), &["line 4", "quote"]);
    assert_refused(with_line("a,b,c,d,label"), &["line 4", "header is repeated"]);
    assert_refused("label,a\n0,1.5\n1,2\n0,3\nTotal,6.5\n", &["line 5", "summary"]);
}

#[test]
fn a_bad_first_row_is_not_taken_for_a_header_or_a_title() {
    let rows = Sample::floats(1).text(|_, row, label| format!("{},{}", row.join(","), ["ant", "bee", "y"][label]));
    for first in ["1.5,2x,3,4,ant", "1.5,2", "1.5"] {
        assert_refused(format!("{first}\n{rows}"), &["line 1"]);
    }
}

#[test]
fn marks_that_may_separate_thousands() {
    assert_refused("a;label\n1.250;0\n980;1\n", &["line 2", "\"1.250\"", "ambiguous"]);
    assert_refused("a,label\n\"1,250\",0\n\"2,500\",1\n", &["line 2", "\"1,250\"", "ambiguous"]);
    assert_refused("a;label\n1,5;0\n1.250;1\n", &["line 2", "line 3", "decimal mark"]);
    assert_refused("a\tlabel\n1,250.5\t0\n2\t1\n", &["line 2", "thousands"]);
    let expected = Dataset::from_arrays(vec![1.25, 980.0, 0.5], 1, &[0, 1, 0]).unwrap();
    assert_eq!(read_content("a;label\n1,250;0\n980;1\n0,500;0\n").unwrap().facts(), expected.facts());
}

#[test]
fn labels_that_are_no_classes() {
    let sample = Sample::floats(1);
    let table = |header: &str, line: fn(usize, String, usize) -> String| {
        header.to_owned() + &sample.text(|index, row, label| line(index, row.join(","), label))
    };
    assert_refused(table("a,b,c,d,label\n", |_, row, _| format!("{row},7")), &["\"7\"", "two classes"]);
    assert_refused(table("", |_, row, _| format!("{row},7")), &["column 5", "single class"]);
    assert_refused(table("a,b,c,d,target\n", |index, row, _| format!("{row},{index}.5")), &["continuous"]);
    assert_refused(table("a,b,c,d,target\n", |index, row, _| format!("{row},{index}00")), &["continuous"]);
    assert_refused(table("", |_, row, _| row), &["column 4", "continuous"]);
    assert_refused(table("", |index, row, label| format!("{},{row},{label}", index % 2)), &["ambiguous", "data.label"]);
    assert_refused(table("", |index, row, label| format!("{label},{},{row}", index % 2)), &["ambiguous", "continuous"]);
    assert_refused(table("class,a,b,c,d,label\n", |_, row, label| format!("{label},{row},{label}")), &["ambiguous"]);
    let folder = Folder::new();
    let misspelt = Source { label: Some("lable".into()), ..source(folder.write("a.csv", with_line(""))) };
    assert_mentions(read(&misspelt).unwrap_err(), &["Did you mean \"label\"?"]);
}

#[test]
fn bad_libsvm_lines() {
    for (line, cause) in [("1 1:2 1:3", "twice"), ("1,2 1:2", "several"), ("1 1:nan", "NaN"), ("1:2", "have none")] {
        assert_refused(format!("0 1:1\n1 2:1\n{line}\n"), &["line 3", cause]);
    }
    for weighted in ["1:1 1:2.5\n0:2 1:3\n", "-1:0.5 3:1\n+1:2 4:1\n", "0:1 5:2.5\n1:2 7:3\n"] {
        assert_refused(weighted, &["row weights"]);
    }
}

#[test]
fn bad_arrays() {
    let sample = Sample::floats(1);
    let with_labels = |y| npz(&[("x", sample.npy_values()), ("y", y)]);
    assert_refused(with_labels(npy("|u1", &[29], &[1; 29])), &["array \"y\"", "[29]", "30 rows"]);
    assert_refused(with_labels(npy("|u1", &[30, 2], &[1; 60])), &["array \"y\"", "row 1", "one-hot"]);
    assert_refused(with_labels(npy(&format!("',{}", "{".repeat(200)), &[30], &[1; 30])), &["header", "damaged"]);
    assert_refused(with_labels(npy("|O", &[30], &[1; 30])), &["array \"y\"", "pickled"]);
    assert_refused(npz(&[("a", sample.npy_values()), ("b", sample.npy_labels())]), &["x and y", "\"a\", \"b\""]);
    let mut holed = sample.clone();
    holed.values[6] = f32::NAN;
    assert!(read_content(holed.npz()).unwrap().facts().encoded);
    assert_mentions(Dataset::from_arrays(holed.values, 4, &holed.labels).unwrap_err(), &["row 2, feature 3"]);
    assert_mentions(Dataset::from_arrays(vec![1.0; 6], 2, &[0, 1]).unwrap_err(), &["3 rows but 2 labels"]);
    assert_mentions(Dataset::from_arrays(vec![1.0; 5], 2, &[0, 1]).unwrap_err(), &["whole rows"]);
    assert_mentions(Dataset::from_arrays(vec![1.0], 0, &[0, 1]).unwrap_err(), &["no features"]);
}

#[test]
fn bad_folders() {
    let sample = Sample::bytes(30, 4, 1);
    let (images, labels) = (sample.idx_images(), sample.idx_labels());
    let cases = [
        ("train-images-idx3-ubyte", &images[..100], "train-images-idx3-ubyte: the file is truncated"),
        ("train-labels-idx1-ubyte", b"<html>Forbidden</html>", "train-labels-idx1-ubyte: this is an HTML page"),
        ("train-labels-idx1-ubyte", &idx(8, &[2], &[0, 1]), "do not suit 30 rows"),
        ("train-labels-idx1-ubyte.gz", &idx(8, &[30], &[0; 30]), "differs from"),
        ("t10k-images-idx3-ubyte", &images, "to hold its labels"),
        ("other-train-images-idx3-ubyte", &images, "several IDX sets"),
    ];
    for (name, content, cause) in cases {
        let folder = Folder::new();
        folder.write("train-images-idx3-ubyte", &images);
        folder.write("train-labels-idx1-ubyte", &labels);
        folder.write(name, content);
        assert_mentions(read(&source(folder.path())).unwrap_err(), &[cause]);
    }
    let mut batch = Sample::bytes(6, 3072, 1).cifar();
    assert_refused(tar(&[("data_batch_2.bin", batch.clone())]), &["data_batch_1.bin is missing"]);
    batch[5 * 3073] = 10;
    assert_refused(batch, &["record 6", "label 10"]);
}

#[test]
fn sizes_past_the_limits() {
    assert_eq!(read_content("0 1:1\n1 10000000:1\n").unwrap().facts().features, 10_000_000);
    assert_refused("0 1:1\n1 10000001:1\n", &["line 2", "limit of 10000000"]);
    assert_refused("0 1:1\n1 18446744073709551615:1\n", &["line 2", "limit of 10000000"]);
    assert_refused("1,".repeat(70_000), &["limit of 65536"]);
    assert_refused((0..10_001).map(|label| format!("{label} 1:1\n")).collect::<String>(), &["limit of 10000 classes"]);
    assert_refused(idx(8, &[4_000_000_000; 4], &[0; 9]), &["truncated"]);
    assert_refused(npy("<f8", &[usize::MAX, 2], &[0; 16]), &["truncated"]);
}

#[test]
fn decompression_bombs() {
    assert_refused(gzip(vec![b'0'; 1 << 20]).repeat(9000), &["limit of 250 times"]);
    let mut archive = Sample::floats(1).npz();
    let directory = archive.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    archive[directory + 24..][..4].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    assert_refused(archive, &["array \"x\"", "limit of 250 times"]);
}
