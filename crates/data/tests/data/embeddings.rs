//! Arrays under the names that people give to embeddings, and other forms in which encoders' rows are kept.

use nonvac_data::{DataError, Dataset, Source};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::files::*;

fn train() -> Sample {
    Sample::floats(1)
}

fn test() -> Sample {
    Sample::floats(2)
}

fn with_test() -> Dataset {
    train().dataset().with_test(test().values, &test().labels).unwrap()
}

/// A safetensors file with the sample's features and labels, each if it has a name.
fn dump(sample: &Sample, features: Option<&str>, labels: Option<&str>) -> Vec<u8> {
    let values = encode(&sample.values, f32::to_le_bytes);
    let classes = encode(&sample.labels, |label| i64::from(label).to_le_bytes());
    let rows = sample.labels.len();
    let features = features.map(|name| (name, TensorView::new(Dtype::F32, vec![rows, 4], &values).unwrap()));
    let labels = labels.map(|name| (name, TensorView::new(Dtype::I64, vec![rows], &classes).unwrap()));
    safetensors::serialize(features.into_iter().chain(labels), None).unwrap()
}

#[test]
fn arrays_in_one_file_are_told_by_their_words() {
    let pairs =
        [("x", "y"), ("feature_list", "label_list"), ("image_embeddings", "labels"), ("clipFeats", "label_ids")];
    for (features, labels) in pairs {
        let names = ("label_names", npy("|S1", &[2], b"ab"));
        let archive = npz(&[(features, train().npy_values()), (labels, train().npy_labels()), names]);
        for file in [archive, dump(&train(), Some(features), Some(labels))] {
            assert_eq!(read_content(file).unwrap().facts(), train().dataset().facts(), "{features}");
        }
    }
    let splits = npz(&[
        ("train_embeddings", train().npy_values()),
        ("train_label", train().npy_labels()),
        ("val_embeddings", train().npy_values()),
        ("test_embeddings", test().npy_values()),
        ("test_label", test().npy_labels()),
    ]);
    assert_eq!(read_content(splits).unwrap().facts(), with_test().facts());
}

#[test]
fn a_plain_name_wins_and_two_longer_ones_are_ambiguous() {
    let file =
        |first| npz(&[(first, train().npy_values()), ("text_emb", test().npy_values()), ("y", train().npy_labels())]);
    assert_eq!(read_content(file("x")).unwrap().facts(), train().dataset().facts());
    assert_mentions(read_content(file("image_emb")).unwrap_err(), &["\"image_emb\"", "\"text_emb\"", "ambiguous"]);
}

#[test]
fn files_of_embeddings_find_their_labels() {
    let names = [
        ["train_embeddings.npy", "train_labels.npy", "test_embeddings.npy", "test_labels.npy"],
        ["dino_feats_train.npy", "y_train.npy", "dino_feats_test.npy", "y_test.npy"],
        ["Xtrain.npy", "ytrain.npy", "Xtest.npy", "ytest.npy"],
    ];
    for names in names {
        let folder = Folder::new();
        let contents = [train().npy_values(), train().npy_labels(), test().npy_values(), test().npy_labels()];
        for (name, content) in names.into_iter().zip(contents) {
            folder.write(name, content);
        }
        folder.write("class_names.npy", npy("|S1", &[2], b"ab"));
        for path in [folder.path().to_owned(), folder.path().join(names[0])] {
            assert_eq!(read(&source(path)).unwrap().facts(), with_test().facts(), "{names:?}");
        }
    }
    let folder = Folder::new();
    folder.write("embeddings.safetensors", dump(&train(), Some("tensor"), None));
    folder.write("labels.safetensors", dump(&train(), None, Some("tensor")));
    folder.write("model.safetensors", dump(&test(), Some("weight"), None));
    assert_eq!(read(&source(folder.path())).unwrap().facts(), train().dataset().facts());
}

#[test]
fn labels_are_not_lent_to_other_rows() {
    let folder = Folder::new();
    folder.write("embeddings.npy", train().npy_values());
    folder.write("labels.npy", train().npy_labels());
    let other = folder.write("query_embeddings.npy", test().npy_values());
    assert_mentions(read(&source(other)).unwrap_err(), &["there are no labels"]);
}

fn texts(cell: impl Fn(usize) -> String) -> Vec<u8> {
    let cells: String = (0..30).map(|row| format!("{:\0<40}", cell(row))).collect();
    npy("|S40", &[30], cells.as_bytes())
}

#[test]
fn columns_beside_embeddings_show_and_give_groups() {
    let of_texts =
        vec![("column_user", texts(|row| format!("u{}", row / 3))), ("column_test_label", texts(|_| "a".into()))];
    let of_images = vec![
        ("column_file", texts(|row| format!("ash/leaf{}_aug{}.png", row / 3, row % 3))),
        ("column_folder", texts(|_| String::new())),
    ];
    for (columns, group) in [(of_texts, "user"), (of_images, "name")] {
        let folder = Folder::new();
        let arrays = [vec![("x", train().npy_values()), ("y", train().npy_labels())], columns].concat();
        let path = folder.write("a.npz", npz(&arrays));
        let data = read(&source(&path)).unwrap();
        assert_eq!(data.facts(), train().dataset().facts());
        assert_mentions(data.dependence().unwrap(), &[group, "an id that repeats"]);
        let grouped = |group: &str| read(&Source { group: Some(group.into()), ..source(&path) });
        assert_eq!(grouped(group).unwrap().facts().groups, Some(10));
        assert_mentions(grouped("other").unwrap_err(), &["no such column"]);
    }
}

#[test]
fn cifar_100_has_its_fine_labels() {
    let records = |sample: &Sample| -> Vec<u8> {
        let pixels = sample.pixels();
        let rows = pixels.chunks(3072).zip(&sample.labels);
        rows.flat_map(|(row, &label)| [&[19, 90 + label], row].concat()).collect()
    };
    let (train, test) = (Sample::bytes(12, 3072, 1), Sample::bytes(6, 3072, 2));
    let folder = Folder::new();
    let file = folder.write("cifar-100-binary/train.bin", records(&train));
    folder.write("cifar-100-binary/test.bin", records(&test));
    assert_eq!(facts_without_axes(&read(&source(file)).unwrap()), train.dataset().facts());
    let whole = read(&source(folder.path())).unwrap();
    assert_eq!((whole.facts().test_rows, &whole.class_names()[0][..]), (6, "90"));
    assert_mentions(read_content(&records(&train)[..20_000]).unwrap_err(), &["record 7", "CIFAR-100", "truncated"]);
}

#[test]
fn pickles_and_arrow_streams_are_named() {
    assert_mentions(read_content(b"\x80\x04\x95\0\0").unwrap_err(), &["pickle", ".npz"]);
    assert_mentions(read_content(b"\xff\xff\xff\xff\x10\0").unwrap_err(), &["Arrow", "to_parquet"]);
}

#[test]
fn large_images_get_the_advice_to_embed_them() {
    let folder = Folder::new();
    for class in ["ash", "elm"] {
        folder.write(&format!("{class}/1.png"), crate::images::png(224, png::ColorType::Rgb, &noise(224 * 224 * 3, 1)));
    }
    let array = npy("|u1", &[2, 224, 224, 3], &noise(2 * 224 * 224 * 3, 1));
    for result in [read(&source(folder.path())), read_content(array)] {
        assert_mentions(result.unwrap_err(), &["too large", "embed.py", "resize"]);
    }
}

fn shards(names: &[&str]) -> Result<Dataset, DataError> {
    let folder = Folder::new();
    for (seed, name) in (1..).zip(names) {
        folder.write(name, format!("a,b,c,d,label\n{}", Sample::floats(seed).csv()));
    }
    read(&source(folder.path()))
}

#[test]
fn shards_must_be_all_of_one_export() {
    for whole in [["a-0-of-2.csv", "a-1-of-2.csv"], ["a-1-of-2.csv", "a-2-of-2.csv"]] {
        assert_eq!(shards(&whole).unwrap().facts().rows, 60);
    }
    assert_eq!(shards(&["a-0-of-2-0a1b2c3d4e.csv", "a-1-of-2-ffe1d2c3b4.csv"]).unwrap().facts().rows, 60);
    assert_mentions(shards(&["a-0-of-3.csv", "a-2-of-3.csv"]).unwrap_err(), &["00001 is missing"]);
    assert_mentions(shards(&["a-0-of-3.csv", "a-1-of-3.csv"]).unwrap_err(), &["00002 is missing"]);
    assert_mentions(shards(&["a-0-of-1.csv", "a-0-of-2.csv", "a-1-of-2.csv"]).unwrap_err(), &["different exports"]);
}

#[test]
fn one_shard_names_the_others() {
    let folder = Folder::new();
    let content = format!("a,b,c,d,label\n{}", train().csv());
    let [first, ..] =
        ["train-0-of-2.csv", "train-1-of-2.csv", "test-0-of-1.csv"].map(|name| folder.write(name, &content));
    let warnings = read(&source(first)).unwrap().warning_texts().concat();
    assert_mentions(&warnings, &["one of 2 shards", "\"train-1-of-2.csv\""]);
    assert!(!warnings.contains("test-"), "{warnings}");
}
