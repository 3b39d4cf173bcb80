//! Damaged and random files give an error or sound rows, and never a panic. `PROPTEST_CASES` runs more cases.

use std::io::{Cursor, Read};
use std::sync::LazyLock;

use nonvac_data::{DataError, Dataset, Parameters, Preparation, Preprocessing, Source, Task, read_inputs};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::files::*;

pub fn seeded(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |given| given.parse().unwrap());
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

const TOKENS: [&str; 38] = [
    ",",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\n",
    "\r",
    "\"",
    "#",
    ":",
    "0",
    "1",
    "2",
    "1.5",
    "1,250",
    "-",
    "e99",
    "NA",
    "é",
    "\0",
    "label",
    "x",
    "y",
    "true",
    "1:1",
    "0:2",
    "sep=;",
    "Unnamed: 0",
    "\u{feff}",
    "(",
    "{",
    "}",
    "'",
    "%",
    "?",
    "@data\n",
    "99999999999999999999",
];

static TRAINED_ON: LazyLock<Dataset> = LazyLock::new(|| read_content("x,y,label\n1,2,0\n3,4,1\n").unwrap());

/// Each edit replaces a few bytes by a token or a byte, or cuts the file short.
fn damaged(originals: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let token = select(&TOKENS[..]).prop_map(|token| token.as_bytes().to_vec());
    let edit = (any::<Index>(), any::<bool>(), select(&[0, 1, 1, 1, 2, 9, usize::MAX][..]), token, any::<u8>());
    (select(originals), prop::collection::vec(edit, 1..4)).prop_map(|(mut bytes, edits)| {
        for (index, near_start, removed, token, byte) in edits {
            let start = index.index(bytes.len().min(if near_start { 80 } else { usize::MAX }) + 1);
            bytes.splice(
                start..start.saturating_add(removed).min(bytes.len()),
                if byte % 3 == 0 { vec![byte] } else { token },
            );
        }
        bytes
    })
}

/// Keeps the length, without which a file with offsets is refused at once.
fn overwritten(original: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<(Index, u8)>(), 1..4).prop_map(move |edits| {
        let mut bytes = original.clone();
        edits.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
        bytes
    })
}

fn assert_sound(result: Result<Dataset, DataError>) {
    let task = result.and_then(|data| Task::new(data.into(), &Preparation::default()));
    let messages = task.as_ref().map_or_else(|error| vec![error.to_string()], Task::warning_texts);
    assert!(messages.iter().all(|message| !message.contains(char::is_control)), "{messages:?}");
    if let Ok(task) = task {
        assert!(task.train().labels().iter().all(|&label| (label as usize) < task.class_names().len()));
        assert!(unit_rows(task.train().inputs()).concat().iter().all(|value| value.abs() <= 1.0 + f32::EPSILON));
    }
}

fn assert_read_soundly(content: &[u8], header: Option<bool>) {
    let folder = Folder::new();
    let path = folder.write("sample", content);
    assert_sound(read(&Source { header, ..source(&path) }));
    if let Ok(inputs) = read_inputs(path, TRAINED_ON.layout(), &Preprocessing::default()) {
        assert_eq!(inputs.features(), 2);
    }
}

fn texts() -> Vec<Vec<u8>> {
    let csv = Sample::floats(1).csv();
    let european = format!("Title\n;a;b;c;kind\n{csv}").replace(',', ";").replace('.', ",");
    let libsvm = Sample::floats(1).libsvm(1, |class| class.to_string());
    [format!("a,b,c,d,label\n{csv}"), csv.replace(',', " "), european, libsvm, csv].map(String::into_bytes).into()
}

fn containers() -> Vec<Vec<u8>> {
    let (sample, batch) = (Sample::floats(1), Sample::bytes(2, 3072, 1).cifar());
    vec![sample.npz(), gzip(sample.csv()), tar(&[("data_batch_1.bin", batch.clone())]), batch]
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn random_text(tokens in prop::collection::vec(select(&TOKENS[..]), 0..40), header: Option<bool>) {
        assert_read_soundly(tokens.concat().as_bytes(), header);
    }

    #[test]
    fn damaged_text(content in damaged(texts())) {
        assert_read_soundly(&content, None);
    }

    #[test]
    fn damaged_tables(content in damaged(vec![crate::tables::trees(|_, _| {}).into(), crate::containers::arff().into()])) {
        assert_read_soundly(&content, None);
    }

    #[test]
    fn damaged_packings(content in damaged(crate::containers::packings(Sample::floats(1).csv().as_bytes()).into())) {
        assert_read_soundly(&content, None);
    }

    #[cfg(feature = "parquet")]
    #[test]
    fn damaged_parquet(content in overwritten(crate::containers::parquet(parquet::basic::Compression::UNCOMPRESSED))) {
        assert_read_soundly(&content, None);
    }

    #[test]
    fn damaged_sparse_arrays(format in select(&["csr", "csc", "coo"][..]), victim: Index, place: Index, byte: u8) {
        let mut archive = zip::ZipArchive::new(Cursor::new(crate::sparse::scipy(&Sample::floats(1), format))).unwrap();
        let mut files = Vec::new();
        for index in 0..archive.len() {
            let (mut entry, mut content) = (archive.by_index(index).unwrap(), Vec::new());
            entry.read_to_end(&mut content).unwrap();
            files.push((entry.name().unwrap().into_owned(), content));
        }
        *place.get_mut(&mut victim.get_mut(&mut files).1) = byte;
        // Hashing a matrix that has grown wide would only take time.
        if let Err(error) = read_content(zip(files)) {
            prop_assert!(!error.to_string().contains(char::is_control));
        }
    }

    #[test]
    fn damaged_nets(file in overwritten(crate::import::net(&[3, 4, 4, 2], true).to_safetensors())) {
        let imported = nonvac_data::import_weights(Folder::new().write("net", &file), 3, 2, None);
        for net in imported.into_iter().chain(Parameters::from_bytes(&file)) {
            prop_assert!(net.check().is_ok() && net.values().all(f32::is_finite));
        }
    }

    #[test]
    fn damaged_containers(content in damaged(containers())) {
        assert_read_soundly(&content, None);
    }

    #[test]
    fn damaged_arrays(array in damaged(vec![Sample::floats(1).npy_values(), Sample::floats(1).npy_labels()])) {
        let sample = Sample::floats(1);
        assert_read_soundly(&array, None);
        assert_sound(read_content(npz(&[("x", sample.npy_values()), ("y", array)])));
    }

    #[test]
    fn damaged_idx(file in damaged(vec![Sample::bytes(30, 4, 1).idx_images(), Sample::floats(1).idx_labels()]), name in select(&["images", "labels"][..])) {
        let (sample, folder) = (Sample::bytes(30, 4, 1), Folder::new());
        folder.write("images", sample.idx_images());
        folder.write("labels", sample.idx_labels());
        folder.write(name, file);
        assert_sound(read(&source(folder.path())));
    }

    #[test]
    fn damaged_weights(file in damaged(vec![crate::weights::sample().to_safetensors()])) {
        if let Ok(net) = Parameters::from_bytes(&file) {
            prop_assert!(net.check().is_ok());
            prop_assert!(net.values().all(f32::is_finite));
        }
    }
}
