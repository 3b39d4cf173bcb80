//! Wide rows of mostly zeros stay sparse, and give the same hash and bits as they would in full.

use nonvac_data::{Csr, Dataset, Inputs, Preparation, Preprocessing, Task};
use proptest::prelude::*;
use sha2::{Digest, Sha256};

use crate::files::*;
use crate::fuzz::seeded;

const WIDTH: usize = 2051;

fn wide(unit: f32) -> Sample {
    let mut sample = Sample::bytes(30, WIDTH, 1);
    sample.values.iter_mut().for_each(|value| *value = if *value < 250.0 { 0.0 } else { *value * unit });
    sample.values[WIDTH - 1] = unit;
    sample
}

/// The archive that `scipy.sparse.save_npz` writes, with the labels added.
pub fn scipy(sample: &Sample, format: &str) -> Vec<u8> {
    let (rows, width) = (sample.labels.len(), sample.features);
    let mut set: Vec<usize> = (0..rows * width).filter(|&at| sample.values[at] != 0.0).collect();
    let line = |at: usize| if format == "csc" { at % width } else { at / width };
    set.sort_by_key(|&at| line(at));
    let integers = |all: Vec<usize>| npy("<i4", &[all.len()], &encode(&all, |number| (number as i32).to_le_bytes()));
    let [row, col] = [|at, width| at / width, |at, width| at % width]
        .map(|index: fn(usize, usize) -> usize| integers(set.iter().map(|&at| index(at, width)).collect()));
    let starts = |lines| integers((0..=lines).map(|start| set.partition_point(|&at| line(at) < start)).collect());
    let places = match format {
        "csr" => [("indices", col), ("indptr", starts(rows))],
        "csc" => [("indices", row), ("indptr", starts(width))],
        _ => [("row", row), ("col", col)],
    };
    let rest = [
        ("format", npy("|S3", &[], format.as_bytes())),
        ("shape", integers(vec![rows, width])),
        ("data", npy("<f4", &[set.len()], &encode(&set, |at| sample.values[at].to_le_bytes()))),
        ("y", sample.npy_labels()),
    ];
    npz(&[&places[..], &rest].concat())
}

#[test]
fn every_form_is_sparse_and_has_the_hash_of_the_full_rows() {
    for unit in [1.0, 0.25] {
        let sample = wide(unit);
        let full = if unit == 1.0 { sample.pixels() } else { encode(&sample.values, f32::to_le_bytes) };
        let sizes = |sizes: [usize; 3]| encode(&sizes, |size| (size as u64).to_le_bytes());
        let labels = encode(&sample.labels, |label| u32::from(label).to_le_bytes());
        let hashed =
            [b"nonvac data 1".into(), sizes([30, WIDTH, full.len()]), full, labels, sizes([0, WIDTH, 0]).repeat(2)];
        let expected = format!("{:x}", Sha256::digest(hashed.concat()));

        let files = ["csr", "csc", "coo"].map(|format| scipy(&sample, format));
        for file in files.into_iter().chain([sample.libsvm(1, |class| class.to_string()).into(), sample.npz()]) {
            let data = read_content(file).unwrap();
            assert_eq!(data.facts().hash, expected);
            assert_eq!(data.stored_values(), Some(sample.values.iter().filter(|&&value| value != 0.0).count()));
            assert!(in_file_order(data).train().inputs().is_sparse());
        }
    }
    assert_eq!(Sample::bytes(30, WIDTH, 1).dataset().stored_values(), None);
    let standardised = Preparation { standardise: true, ..Preparation::default() };
    assert!(!Task::new(wide(1.0).dataset().into(), &standardised).unwrap().train().inputs().is_sparse());
}

#[test]
fn rows_of_a_million_columns_load_and_are_checked() {
    let line = |row: usize| format!("{} {}:3 {}:4\n", row % 2999 % 2, 1 + row % 2999, 1_300_000 - row % 2999);
    let data = read_content((0..3000).map(line).collect::<String>()).unwrap();
    assert_eq!((data.facts().features, data.stored_values()), (1_300_000, Some(6000)));
    let (task, mut row) = (in_file_order(data.clone()), Vec::new());
    task.train().inputs().write_sparse_row(1, &mut row);
    assert_eq!(row, [(1, 0.6), (1_299_998, 0.8)]);
    assert_mentions(task.warning_texts().concat(), &["row 3000 repeats row 1"]);
    let standardised = Task::new(data.into(), &Preparation { standardise: true, ..Preparation::default() });
    assert_mentions(standardised.unwrap_err(), &["data.standardise", "sparse"]);
}

#[test]
fn an_array_of_nearly_all_zeros_is_no_bomb() {
    let (rows, width) = (400, 30_000);
    let mut values = vec![0; 8 * rows * width];
    (0..rows).for_each(|row| values[8 * (row * width + 7 * row)..][..8].copy_from_slice(&1.5_f64.to_le_bytes()));
    let labels = [0, 1].repeat(rows / 2);
    let file = npz(&[("x", npy("<f8", &[rows, width], &values)), ("y", npy("|u1", &[rows], &labels))]);
    assert!(values.len() > (64 << 20) + 250 * file.len());
    let (starts, columns) = (Vec::from_iter(0..=rows), Vec::from_iter((0..rows as u32).map(|row| 7 * row)));
    let csr = Csr { starts: &starts, columns: &columns, values: &vec![1.5; rows], features: width };
    assert_eq!(read_content(file).unwrap().facts(), Dataset::from_sparse(csr, &labels).unwrap().facts());
    assert_mentions(Dataset::from_sparse(Csr { features: 9, ..csr }, &labels).unwrap_err(), &["(2, 14) is outside"]);
    assert_mentions(Dataset::from_sparse(Csr { starts: &[0, 9], ..csr }, &[0]).unwrap_err(), &["index pointers"]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn sparse_and_full_storage_give_the_same_bits(
        set in prop::collection::vec((0..WIDTH, -2f32..2.0), 0..60),
        magnitude in prop::sample::select(&[1.0, 1e-42, 1e38_f32][..]),
        scale in prop::sample::select(&[1.0, 0.1, 1e30][..]),
        unit_length: bool,
        constant_feature: bool,
    ) {
        let mut row = vec![0.0; WIDTH];
        set.into_iter().for_each(|(column, value)| row[column] = value * magnitude);
        let data = Sample::bytes(6, WIDTH, 1).dataset();
        let preprocessing = Preprocessing { scale, unit_length, constant_feature, ..Preprocessing::default() };
        let [sparse, full] = [0.0, 0.5].map(|filler| {
            let values = [row.clone(), vec![filler; WIDTH]].concat();
            let inputs = Inputs::from_arrays(values, WIDTH, data.layout(), &preprocessing).unwrap();
            assert_eq!(inputs.is_sparse(), filler == 0.0);
            let (mut dense, mut entries) = (vec![f32::NAN; inputs.features()], Vec::new());
            inputs.write_row(0, &mut dense);
            inputs.write_sparse_row(0, &mut entries);
            assert!(dense.iter().all(|value| value.is_finite()));
            (encode(&dense, f32::to_le_bytes), entries, inputs.row_f64(0))
        });
        prop_assert!(sparse == full);
    }
}
