//! The same data gives the same hash and rows in every format and form.

use half::f16;
use nonvac_data::{DataError, Dataset, Source};
use npyz::WriterBuilder;

use crate::files::*;

const NAMES: [&str; 3] = ["ant", "café noir", "wasp"];

#[track_caller]
fn assert_same(form: &str, found: Result<Dataset, DataError>, expected: &Dataset) {
    let found = found.unwrap_or_else(|error| panic!("{form}: {error}"));
    assert_eq!(facts_without_axes(&found), expected.facts(), "{form}");
    let [found, expected] = [found, expected.clone()].map(|data| in_file_order(data).train());
    assert_eq!(found.labels(), expected.labels(), "{form}");
    assert_eq!(unit_rows(found.inputs()), unit_rows(expected.inputs()), "{form}");
}

#[test]
fn the_hash_changes_with_any_value_label_shape_or_part() {
    let sample = Sample::bytes(30, 4, 1);
    let edited = |edit: fn(&mut Sample)| {
        let mut copy = sample.clone();
        edit(&mut copy);
        copy.dataset()
    };
    let sets = [
        sample.dataset(),
        edited(|sample| sample.values[119] += 0.5),
        edited(|sample| sample.values.swap(0, 1)),
        edited(|sample| sample.labels[29] = (sample.labels[29] + 1) % 3),
        sample.dataset().with_test(sample.values.clone(), &sample.labels).unwrap(),
        sample.dataset().with_unlabelled(sample.values.clone()).unwrap(),
    ];
    let hashes: std::collections::HashSet<_> = sets.iter().map(|data| data.facts().hash).collect();
    assert_eq!(hashes.len(), sets.len());
}

#[test]
fn every_format_gives_the_same_data_plain_or_gzipped() {
    let sample = Sample::bytes(24, 3072, 1);
    let files = [
        ("csv", sample.csv().into_bytes()),
        ("tsv", sample.csv().replace(',', "\t").into_bytes()),
        ("libsvm", sample.libsvm(1, |class| class.to_string()).into_bytes()),
        ("npz", sample.npz()),
        ("cifar", sample.cifar()),
        ("tar", tar(&[("cifar/readme.html", b"<html>".into()), ("cifar/data_batch_1.bin", sample.cifar())])),
    ];
    for (format, content) in files {
        assert_same(format, read_content(gzip(&content)), &sample.dataset());
        assert_same(format, read_content(content), &sample.dataset());
    }
    let folder = Folder::new();
    folder.write("images", sample.idx_images());
    folder.write("labels", sample.idx_labels());
    assert_same("idx", read(&source(folder.path())), &sample.dataset());
}

#[test]
fn csv_forms() {
    let sample = Sample::floats(1);
    let bare = sample.csv();
    let headed = format!("a,b,c,d,label\n{bare}");
    let first = sample.text(|_, row, label| format!("{label},{}", row.join(",")));
    let named = sample.text(|_, row, label| format!("{},{}", row.join(","), NAMES[label]));
    let indexed = sample.text(|index, row, label| format!("{index},{},{label}", row.join(",")));
    let middle = sample.text(|_, row, label| format!("{},{label},{}", row[0], row[1..].join(",")));
    let numbered = sample.text(|index, row, label| format!("\"{}\" {} \"{}\"", index + 1, row.join(" "), NAMES[label]));
    let forms = [
        ("no header", bare.clone()),
        ("header", headed.clone()),
        ("header without a telling name", format!("a,b,c,d,e\n{bare}")),
        ("label first", first.clone()),
        ("label first under a header", format!("kind,a,b,c,d\n{first}")),
        ("label in the middle", format!("a,Class,b,c,d\n{middle}")),
        ("y as a coordinate", format!("x,y,z,t,kind\n{bare}")),
        ("text labels", named.clone()),
        ("text labels under a header", format!("a,b,c,d,species\n{named}")),
        ("labels like amounts", sample.text(|_, row, label| format!("{},{label} mg,{}", row[0], row[1..].join(",")))),
        ("labels like comments", sample.text(|_, row, label| format!("#{label},{}", row.join(",")))),
        (
            "spellings of a label",
            sample.text(|i, row, label| format!("{},{label}{}", row.join(","), ["", ".0"][i % 2])),
        ),
        ("byte-order mark", format!("\u{feff}{bare}")),
        ("CRLF", headed.replace('\n', "\r\n")),
        ("CR", headed.replace('\n', "\r")),
        ("no last line end", named.trim_end().into()),
        ("decimal commas", headed.replace(',', ";").replace('.', ",")),
        ("decimal commas without a header", bare.replace(',', ";").replace('.', ",")),
        ("sep line", format!("sep=;\n{}", headed.replace(',', ";"))),
        ("blank lines", format!("\n{}", headed.replace('\n', "\n\n,,,,\n  \n"))),
        ("title", format!("Survey of insects\nExported,2024\n\n{headed}")),
        ("padded title", format!("Survey,,,,\n,,,,\n{headed}")),
        ("title without a header", format!("Survey\n{bare}")),
        ("comments", format!("# made by hand\n{headed}# the end\n")),
        ("pandas index", format!(",a,b,c,d,label\n{indexed}")),
        ("pandas index read back", format!("Unnamed: 0,a,b,c,d,label\n{indexed}")),
        ("pandas column numbers", format!("0,1,2,3,label\n{bare}")),
        ("pandas column numbers and index", format!(",0,1,2,3,4\n{indexed}")),
        ("numpy.savetxt", format!("# a b c d label\n{}", bare.replace(',', "  "))),
        ("R's write.table", format!("\"a\" \"b\" \"c\" \"d\" \"kind\"\n{numbered}")),
        ("trailing delimiters", headed.replace('\n', ",\n")),
        ("spaces after commas", named.replace(',', ", ")),
        ("quoted cells", sample.text(|_, row, label| format!("\"{}\",\"{label}\"", row.join("\",\"")))),
        ("typeset minus", headed.replace('-', "\u{2212}")),
    ];
    for (form, text) in forms {
        assert_same(form, read_content(text), &sample.dataset());
    }
    let utf16 = encode(&format!("\u{feff}{named}").encode_utf16().collect::<Vec<_>>(), u16::to_le_bytes);
    let big_endian = utf16.chunks(2).flat_map(|unit| [unit[1], unit[0]]).collect();
    for encoded in [utf16[2..].to_vec(), big_endian, utf16, named.chars().map(|letter| letter as u8).collect()] {
        let data = read_content(encoded);
        assert_eq!(data.as_ref().unwrap().class_names(), NAMES);
        assert_same("encoding", data, &sample.dataset());
    }
}

#[test]
fn settings_choose_the_label_and_the_header() {
    let (sample, folder) = (Sample::floats(2), Folder::new());
    let rows = sample.text(|_, row, label| format!("{label},{}", row.join(",")));
    let path = folder.write("a.csv", format!("Kind,a,b,c,label\n{rows}"));
    for label in ["Kind", "kind", "first", "1"] {
        let data = read(&Source { label: Some(label.into()), ..source(&path) });
        assert_mentions(data.as_ref().unwrap().summary(), &["30 rows, 4 features, 3 classes", "label column \"Kind\""]);
        assert_same(label, data, &sample.dataset());
    }
    let counting = source(folder.write("b.csv", format!("0,1,2,3,4\n{}", sample.csv())));
    assert_mentions(read(&counting).unwrap_err(), &["line 1", "ambiguous", "data.header"]);
    assert_same("header", read(&Source { header: Some(true), ..counting.clone() }), &sample.dataset());
    assert_eq!(read(&Source { header: Some(false), ..counting }).unwrap().facts().rows, 31);
}

#[test]
fn a_corner_pixel_is_not_taken_for_the_label() {
    let mut sample = Sample::bytes(40, 64, 3);
    for (index, row) in sample.values.chunks_mut(64).enumerate() {
        (row[0], row[63]) = (f32::from(index == 7), f32::from(index % 13 == 1));
    }
    assert_same("last", read_content(sample.csv()), &sample.dataset());
    let first = sample.text(|_, row, label| format!("{label},{}", row.join(",")));
    assert_same("first", read_content(first), &sample.dataset());
}

#[test]
fn libsvm_forms() {
    let mut sample = Sample::floats(3);
    sample.labels.iter_mut().for_each(|label| *label %= 2);
    sample.values[8..12].fill(0.0);
    let signs = |class: usize| ["-1", "+1"][class % 2].to_owned();
    let commented = format!("# note\n{}", sample.libsvm(1, signs).replace('\n', " # row\r\n"));
    for text in
        [sample.libsvm(0, signs), sample.libsvm(1, signs), sample.libsvm(1, signs).replace(' ', "\t"), commented]
    {
        assert_same(&text, read_content(&text), &sample.dataset());
    }
    sample.values.iter_mut().step_by(4).for_each(|value| *value = 0.0);
    let declared = format!("# Column indices are zero-based\n{}", sample.libsvm(0, signs));
    assert_same("declared", read_content(declared), &sample.dataset());
}

#[test]
fn numpy_forms() {
    let mut sample = Sample::bytes(30, 6, 4);
    sample.values.iter_mut().for_each(|value| *value = (*value / 2.0).floor() - 60.0);
    let (values, labels) = (&sample.values, &sample.labels);
    let mut column_major = Vec::new();
    let options = npyz::WriteOptions::new().default_dtype().shape(&[30, 2, 3]).order(npyz::Order::Fortran);
    let mut writer = options.writer(&mut column_major).begin_nd().unwrap();
    writer.extend((0..180).map(|at| values[at % 30 * 6 + at / 30 % 2 * 3 + at / 60])).unwrap();
    writer.finish().unwrap();
    let mut python_2 = sample.npy_values();
    let shape = python_2.windows(7).position(|bytes| bytes == b"30, 6, ").unwrap();
    python_2[shape..][..7].copy_from_slice(b"30L, 6L");
    let features = [
        column_major,
        python_2,
        npy("|i1", &[30, 2, 3, 1], &encode(values, |value| (value as i8).to_le_bytes())),
        npy(">i2", &[30, 6], &encode(values, |value| (value as i16).to_be_bytes())),
        npy("=i8", &[30, 6], &encode(values, |value| (value as i64).to_le_bytes())),
        npy("<f2", &[30, 6], &encode(values, |value| f16::from_f32(value).to_le_bytes())),
        npy(">f8", &[30, 6], &encode(values, |value| f64::from(value).to_be_bytes())),
    ];
    for (form, x) in features.into_iter().enumerate() {
        let file = npz(&[("x", x), ("y", sample.npy_labels())]);
        assert_same(&format!("features {form}"), read_content(file), &sample.dataset());
    }
    let label_arrays = [
        npy("<f8", &[30, 1], &encode(labels, |label| f64::from(label + 1).to_le_bytes())),
        npy("<u4", &[30], &encode(labels, |label| (u32::from(label) * 5).to_le_bytes())),
        npy("|b1", &[30, 3], &encode(labels, |label| [0, 1, 2].map(|class| u8::from(class == label)))),
        npy("<U2", &[30], &encode(labels, |label| [b'a' + label, 0, 0, 0, 0, 0, 0, 0])),
        npy("|S2", &[30], &encode(labels, |label| [b'a' + label, 0])),
    ];
    for (form, y) in label_arrays.into_iter().enumerate() {
        let file = npz(&[("X_train", sample.npy_values()), ("y_train", y)]);
        assert_same(&format!("labels {form}"), read_content(file), &sample.dataset());
    }
}

#[test]
fn idx_forms() {
    let (train, test) = (Sample::bytes(30, 4, 5), Sample::bytes(9, 4, 6));
    let expected = train.dataset().with_test(test.values.clone(), &test.labels).unwrap();
    let from_one = |sample: &Sample| idx(0x0c, &[sample.labels.len()], &encode(&sample.labels, |l| [0, 0, 0, l + 1]));
    type Form = (&'static str, fn(String) -> String, fn(Vec<u8>) -> Vec<u8>);
    let forms: [Form; 7] = [
        ("plain", |name| name, |bytes| bytes),
        ("dotted", |name| name.replace("-idx", ".idx"), |bytes| bytes),
        (".gz but unpacked", |name| name + ".gz", |bytes| bytes),
        ("packed without .gz", |name| name, gzip),
        ("prefix", |name| format!("latest-digits-{}.gz", name.replace("t10k", "test")), gzip),
        ("raw folder", |name| format!("raw/{name}"), |bytes| bytes),
        ("torchvision's root", |name| format!("MNIST/raw/{name}.gz"), gzip),
    ];
    for (form, rename, pack) in forms {
        let folder = Folder::new();
        let images = folder.write(&rename("train-images-idx3-ubyte".into()), pack(train.idx_images()));
        folder.write(&rename("train-labels-idx1-ubyte".into()), pack(from_one(&train)));
        folder.write(&rename("t10k-images-idx3-ubyte".into()), pack(test.idx_images()));
        folder.write(&rename("t10k-labels-idx1-ubyte".into()), pack(from_one(&test)));
        folder.write(&rename("t10k-labels-idx1-ubyte.gz".into()), gzip(from_one(&test)));
        assert_same(form, read(&source(folder.path())), &expected);
        assert_same(form, read(&source(images)), &expected);
    }
}

#[test]
fn archives_and_folders_bring_their_test_rows() {
    let (train, test) = (Sample::bytes(24, 3072, 7), Sample::bytes(3, 3072, 8));
    let expected = train.dataset().with_test(test.values.clone(), &test.labels).unwrap();
    let records = train.cifar();
    let batches = [
        ("bin/data_batch_2.bin", records[3073 * 10..].to_vec()),
        ("bin/test_batch.bin", test.cifar()),
        ("bin/data_batch_1.bin", records[..3073 * 10].to_vec()),
    ];
    let folder = Folder::new();
    for (name, content) in &batches {
        folder.write(name, content);
    }
    assert_same("folder", read(&source(folder.path())), &expected);
    assert_same("tar.gz", read_content(gzip(tar(&batches))), &expected);
    let packed = Folder::new();
    for (name, content) in &batches {
        packed.write(&format!("{name}.xz"), &crate::containers::packings(content)[1]);
    }
    assert_same("packed batches", read(&source(packed.path())), &expected);
    let keras = npz(&[
        ("x_test", test.npy_values()),
        ("x_train", train.npy_values()),
        ("y_train", train.npy_labels()),
        ("y_test", test.npy_labels()),
    ]);
    assert_same("Keras", read_content(keras), &expected);
}
