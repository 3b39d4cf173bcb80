//! Parquet files as Hugging Face's `datasets` writes them, and their layouts on its hub.

use nonvac_data::{DataError, Dataset, Source};
use parquet::data_type::{ByteArrayType, DataType, FloatType, Int64Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use png::ColorType;
use serde_json::json;

use crate::files::*;
use crate::images::png;

const ROWS: usize = 30;
const NAMES: [&str; 3] = ["oak", "ash", "elm"];
const EMBEDDING: &str = "optional group embedding (LIST) { repeated group list { optional float element; } }";
const IMAGE: &str = "optional group image { optional binary bytes; optional binary path (STRING); }";

type Group<'a> = SerializedRowGroupWriter<'a, Vec<u8>>;

fn write<T: DataType>(group: &mut Group, values: &[T::T], definitions: &[i16], repetitions: Option<&[i16]>) {
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, Some(definitions), repetitions).unwrap();
    column.close().unwrap();
}

/// The columns that `fields` declares and `fill` writes, and then a label. Without `names` it is a plain integer.
fn file(fields: &str, fill: impl Fn(&mut Group), names: &[&str], label: impl Fn(usize) -> i64) -> Vec<u8> {
    let schema = parse_message_type(&format!("message m {{ {fields} optional int64 label; }}")).unwrap();
    let described = json!({"info": {"features": {"label": {"names": names, "_type": "ClassLabel"}}}});
    let metadata = (!names.is_empty()).then(|| vec![KeyValue::new("huggingface".into(), described.to_string())]);
    let properties = WriterProperties::builder().set_key_value_metadata(metadata).build();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    fill(&mut group);
    write::<Int64Type>(&mut group, &Vec::from_iter((0..ROWS).map(label)), &[1; ROWS], None);
    group.close().unwrap();
    file.into_inner().unwrap()
}

fn values(seed: u64) -> Vec<f32> {
    Sample::floats(seed).values
}

fn write_embeddings(group: &mut Group, seed: u64) {
    write::<FloatType>(group, &values(seed), &[3; 4 * ROWS], Some(&[0, 1, 1, 1].repeat(ROWS)));
}

fn embeddings(seed: u64, names: &[&str], label: impl Fn(usize) -> i64) -> Vec<u8> {
    file(EMBEDDING, |group| write_embeddings(group, seed), names, label)
}

fn in_turn(row: usize) -> i64 {
    row as i64 % 3
}

fn expected(train_seeds: &[u64], test_seed: Option<u64>) -> Dataset {
    let labels = Vec::from_iter((0..ROWS).map(in_turn));
    let train = train_seeds.iter().flat_map(|&seed| values(seed)).collect();
    let data = Dataset::from_arrays(train, 4, &labels.repeat(train_seeds.len())).unwrap();
    match test_seed {
        Some(seed) => data.with_test(values(seed), &labels).unwrap(),
        None => data,
    }
}

fn with_test(train: Vec<u8>, test: Vec<u8>) -> Result<Dataset, DataError> {
    let folder = Folder::new();
    read(&Source { test: Some(folder.write("b", test)), ..source(folder.write("a", train)) })
}

#[test]
fn the_listed_names_are_the_classes_and_keep_their_numbers() {
    let data = read_content(embeddings(1, &NAMES, in_turn)).unwrap();
    assert_eq!(data.class_names(), NAMES);
    assert_eq!(data.facts(), expected(&[1], None).facts());
}

#[test]
fn a_test_file_is_matched_by_name_or_else_by_number() {
    let (named, numbered) = (embeddings(1, &NAMES, in_turn), embeddings(1, &[], in_turn));
    let renumbered = embeddings(2, &["elm", "oak", "ash"], |row| in_turn(row + 1));
    let pairs =
        [(&named, renumbered), (&named, embeddings(2, &[], in_turn)), (&numbered, embeddings(2, &NAMES, in_turn))];
    for (train, test) in pairs {
        assert_eq!(with_test(train.clone(), test).unwrap().facts(), expected(&[1], Some(2)).facts());
    }
    let other = embeddings(2, &["oak", "ash", "yew"], in_turn);
    assert_mentions(with_test(named, other).unwrap_err(), &["row 3", "\"yew\" is not among"]);
}

#[test]
fn minus_one_is_no_class_unless_the_label_is_a_plain_number() {
    let with = |odd: i64, names| embeddings(1, names, move |row| if row == 6 { odd } else { in_turn(row) });
    assert_mentions(read_content(with(-1, &NAMES)).unwrap_err(), &["row 7", "the label is missing", "-1"]);
    assert_mentions(read_content(with(3, &NAMES)).unwrap_err(), &["row 7", "no class 3"]);
    assert_mentions(read_content(with(0, &["oak", "oak ", "elm"])).unwrap_err(), &["two classes named \"oak\""]);
    assert_eq!(read_content(with(-1, &[])).unwrap().class_names(), ["-1", "0", "1", "2"]);
    assert_eq!(inputs_for(&read_content(with(0, &NAMES)).unwrap(), with(-1, &NAMES)).unwrap().len(), ROWS);
}

#[test]
fn lists_of_lists_are_flattened() {
    let nested = "optional group embedding (LIST) { repeated group list { optional group element (LIST) { \
                  repeated group list { optional float element; } } } }";
    let fill =
        |group: &mut Group| write::<FloatType>(group, &values(1), &[5; 4 * ROWS], Some(&[0, 2, 1, 2].repeat(ROWS)));
    assert_eq!(read_content(file(nested, fill, &NAMES, in_turn)).unwrap().facts(), expected(&[1], None).facts());
}

#[test]
fn a_null_list_and_a_null_element_are_gaps() {
    let fill = |group: &mut Group| {
        let definitions = [vec![0, 3, 2], vec![3; 2 * (ROWS - 2)]].concat();
        let repetitions = [vec![0], [0, 1].repeat(ROWS - 1)].concat();
        let values = Vec::from_iter((0..2 * ROWS - 3).map(|value| value as f32 + 0.5));
        write::<FloatType>(group, &values, &definitions, Some(&repetitions));
    };
    let as_text = table("embedding_0,embedding_1,label", |row| match row {
        0 => ",,0".into(),
        1 => "0.5,,1".into(),
        _ => format!("{}.5,{}.5,{}", 2 * row - 3, 2 * row - 2, row % 3),
    });
    assert_eq!(
        read_content(file(EMBEDDING, fill, &[], in_turn)).unwrap().facts(),
        read_content(as_text).unwrap().facts()
    );
}

/// Each file has the rows of its own seed, counted from 1.
fn hub(paths: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.write("README.md", "---");
    for (seed, path) in (1..).zip(paths) {
        folder.write(path, embeddings(seed, &NAMES, in_turn));
    }
    folder
}

#[test]
fn a_hub_gives_its_training_and_test_shards() {
    let layouts = [
        [
            "data/train-00000-of-00002",
            "data/train-00001-of-00002",
            "data/test-00000-of-00001",
            "data/validation-00000-of-00001",
        ],
        ["train-00000-of-00002-9f3a0c1d", "train-00001-of-00002-0b7e44aa", "test-00000-of-00001-c0ffee12", "val"],
        ["default/train/0000", "default/train/0001", "default/test/0000", "default/validation/0000"],
    ];
    for layout in layouts {
        let paths = layout.map(|path| format!("{path}.parquet"));
        let folder = hub(&paths.each_ref().map(String::as_str));
        let data = read(&source(folder.path())).unwrap();
        assert_eq!(data.facts(), expected(&[1, 2], Some(3)).facts(), "{layout:?}");
        assert_mentions(data.summary(), &["val", "not read"]);

        let other = folder.write("other.bin", embeddings(5, &NAMES, in_turn));
        let tested_on_it = read(&Source { test: Some(folder.path().into()), ..source(other) });
        assert_eq!(tested_on_it.unwrap().facts(), expected(&[5], Some(3)).facts());
    }
}

#[test]
fn a_hub_is_refused_with_two_configurations_or_a_gap() {
    let two = hub(&["en/train-00000-of-00001.parquet", "fr/train-00000-of-00001.parquet"]);
    assert_mentions(read(&source(two.path())).unwrap_err(), &["\"en/train", "\"fr/train"]);
    assert_eq!(read(&source(two.path().join("fr"))).unwrap().facts(), expected(&[2], None).facts());
    let gap = hub(&["data/train-00000-of-00001.parquet", "data/test-00001-of-00002.parquet"]);
    assert_mentions(read(&source(gap.path())).unwrap_err(), &["00000 is missing", "test-00001"]);
}

#[test]
fn a_test_split_with_secret_labels_is_left_out() {
    let folder = hub(&["data/train-00000-of-00001.parquet"]);
    folder.write("data/test-00000-of-00001.parquet", embeddings(2, &NAMES, |_| -1));
    let data = read(&source(folder.path())).unwrap();
    assert_eq!(data.facts(), expected(&[1], None).facts());
    assert_mentions(data.summary(), &["the test rows have no labels"]);
}

/// Grey images of 2 × 2 pixels, which are the values of `Sample::bytes(ROWS, 4, 1)`.
fn write_images(group: &mut Group, name: fn(usize) -> String) {
    let pixels = Sample::bytes(ROWS, 4, 1).pixels();
    let files = Vec::from_iter(pixels.chunks(4).map(|row| png(2, ColorType::Grayscale, row).into()));
    write::<ByteArrayType>(group, &files, &[2; ROWS], None);
    write::<ByteArrayType>(group, &Vec::from_iter((0..ROWS).map(|row| name(row).as_str().into())), &[2; ROWS], None);
}

#[test]
fn a_column_of_images_gives_their_pixels() {
    let images = file(IMAGE, |group| write_images(group, |row| format!("{row}.png")), &NAMES, in_turn);
    let labels = Vec::from_iter((0..ROWS).map(in_turn));
    let pixels = Sample::bytes(ROWS, 4, 1).values;
    let expected = Dataset::from_images(pixels.clone(), &[1, 2, 2], &labels).unwrap();
    let data = read_content(&images).unwrap();
    assert_eq!(data.facts(), expected.facts());
    assert_eq!(data.dependence(), None);
    assert_eq!(inputs_for(&data, &images).unwrap().len(), ROWS);
    assert_eq!(
        with_test(images.clone(), images).unwrap().facts(),
        expected.with_test(pixels, &labels).unwrap().facts()
    );
}

#[test]
fn the_names_of_images_in_a_column_give_groups() {
    let name = |row| format!("leaf{}_png.rf.{row}abc.png", row % 15);
    let folder = Folder::new();
    let path = folder.write("a", file(IMAGE, |group| write_images(group, name), &NAMES, in_turn));
    assert_mentions(read(&source(&path)).unwrap().dependence().unwrap(), &["--group name"]);
    assert_eq!(read(&Source { group: Some("name".into()), ..source(path) }).unwrap().facts().groups, Some(15));
}

#[test]
fn images_beside_an_embedding_leave_the_choice_to_the_user() {
    let fill = |group: &mut Group| {
        write_images(group, |_| String::new());
        write_embeddings(group, 1);
    };
    let folder = Folder::new();
    let path = folder.write("a", file(&format!("{IMAGE} {EMBEDDING}"), fill, &NAMES, in_turn));
    assert_mentions(read(&source(&path)).unwrap_err(), &["ambiguous", "\"image\"", "\"embedding_0\""]);
    let dropping = |column: &str| read(&Source { drop: vec![column.into()], ..source(&path) }).unwrap().facts();
    assert_eq!(dropping("image"), expected(&[1], None).facts());
    assert_eq!(dropping("embedding").axes, [1, 2, 2]);
}
