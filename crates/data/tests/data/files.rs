//! Writers for each format, and a small sample to write with them.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use nonvac_data::{DataError, Dataset, Facts, Inputs, Origin, Preparation, Source, Task, load};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }
}

pub fn source(path: impl Into<PathBuf>) -> Source {
    Origin::Path(path.into()).into()
}

pub fn read(source: &Source) -> Result<Dataset, DataError> {
    load(source, &|_| {})
}

/// The file's name says nothing of its format.
pub fn read_content(content: impl AsRef<[u8]>) -> Result<Dataset, DataError> {
    read(&source(Folder::new().write("sample", content)))
}

/// Only some formats keep the shape of a row.
pub fn facts_without_axes(data: &Dataset) -> Facts {
    Facts { axes: Vec::new(), ..data.facts() }
}

pub fn in_file_order(data: Dataset) -> Task {
    Task::new(data.into(), &Preparation { shuffle: false, ..Preparation::default() }).unwrap()
}

pub fn unit_rows(inputs: &Inputs) -> Vec<Vec<f32>> {
    let row = |index| {
        let mut row = vec![f32::NAN; inputs.features()];
        inputs.write_unit_row(index, &mut row);
        row
    };
    (0..inputs.len()).map(row).collect()
}

/// A header, and 30 rows.
pub fn table(header: &str, line: impl Fn(usize) -> String) -> String {
    (0..30).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}

/// The rows of `content` as a net that was trained on `data` gets them, unscaled.
pub fn inputs_for(data: &Dataset, content: impl AsRef<[u8]>) -> Result<Vec<Vec<f64>>, DataError> {
    let task = crate::tables::plain_task(data.clone(), false);
    let layout = serde_json::from_str(&serde_json::to_string(data.layout()).unwrap()).unwrap();
    let inputs = nonvac_data::read_inputs(Folder::new().write("new", content), &layout, task.preprocessing())?;
    Ok(crate::tables::rows(&inputs))
}

/// The names that a column's features stand for.
pub fn categories(data: &Dataset, column: usize) -> Vec<String> {
    match &in_file_order(data.clone()).preprocessing().encoding.as_ref().expect("an encoding").columns[column] {
        nonvac_data::Coding::Categories { names, .. } => names.clone(),
        other => panic!("{other:?} has no categories"),
    }
}

#[track_caller]
pub fn assert_mentions(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} are not all in: {message}");
}

/// Bytes without a pattern that a reader could lean on.
pub fn noise(count: usize, mut state: u64) -> Vec<u8> {
    let next = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 56) as u8
    };
    (0..count).map(next).collect()
}

/// Rows of three classes.
#[derive(Clone)]
pub struct Sample {
    pub values: Vec<f32>,
    pub features: usize,
    pub labels: Vec<u8>,
}

impl Sample {
    pub fn bytes(rows: usize, features: usize, seed: u64) -> Self {
        let values = noise(rows * features, seed).into_iter().map(f32::from).collect();
        Self { values, features, labels: noise(rows, !seed).iter().map(|byte| byte % 3).collect() }
    }

    /// 30 rows of 4 signed fractions.
    pub fn floats(seed: u64) -> Self {
        let sample = Self::bytes(30, 4, seed);
        Self { values: sample.values.iter().map(|byte| (byte - 100.0) / 4.0).collect(), ..sample }
    }

    pub fn dataset(&self) -> Dataset {
        Dataset::from_arrays(self.values.clone(), self.features, &self.labels).unwrap()
    }

    pub fn pixels(&self) -> Vec<u8> {
        self.values.iter().map(|&value| value as u8).collect()
    }

    /// `line` gets a row's position, its values and its label.
    pub fn text(&self, line: impl Fn(usize, Vec<String>, usize) -> String) -> String {
        let rows = self.values.chunks(self.features).zip(&self.labels).enumerate();
        rows.map(|(index, (row, &label))| line(index, row.iter().map(f32::to_string).collect(), label.into()) + "\n")
            .collect()
    }

    /// No header, and the label last.
    pub fn csv(&self) -> String {
        self.text(|_, row, label| format!("{},{label}", row.join(",")))
    }

    pub fn libsvm(&self, first_index: usize, label: impl Fn(usize) -> String) -> String {
        self.text(|_, row, class| {
            let pairs = (first_index..).zip(row).filter(|(_, value)| value != "0");
            pairs.fold(label(class), |line, (index, value)| format!("{line} {index}:{value}"))
        })
    }

    pub fn idx_images(&self) -> Vec<u8> {
        idx(0x08, &[self.labels.len(), 2, self.features / 2], &self.pixels())
    }

    pub fn idx_labels(&self) -> Vec<u8> {
        idx(0x08, &[self.labels.len()], &self.labels)
    }

    pub fn npy_values(&self) -> Vec<u8> {
        npy("<f4", &[self.labels.len(), self.features], &encode(&self.values, f32::to_le_bytes))
    }

    pub fn npy_labels(&self) -> Vec<u8> {
        npy("|u1", &[self.labels.len()], &self.labels)
    }

    pub fn npz(&self) -> Vec<u8> {
        npz(&[("x", self.npy_values()), ("y", self.npy_labels())])
    }

    pub fn cifar(&self) -> Vec<u8> {
        self.pixels().chunks(3072).zip(&self.labels).flat_map(|(row, &label)| [&[label], row].concat()).collect()
    }
}

pub fn encode<T: Copy, const N: usize>(values: &[T], to_bytes: impl Fn(T) -> [u8; N]) -> Vec<u8> {
    values.iter().flat_map(|&value| to_bytes(value)).collect()
}

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn idx(code: u8, shape: &[usize], values: &[u8]) -> Vec<u8> {
    [&[0, 0, code, shape.len() as u8], &encode(shape, |size| (size as u32).to_be_bytes())[..], values].concat()
}

pub fn npy(descr: &str, shape: &[usize], values: &[u8]) -> Vec<u8> {
    let shape: String = shape.iter().map(|size| format!("{size}, ")).collect();
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values].concat()
}

pub fn zip(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        writer.start_file(name, SimpleFileOptions::default()).unwrap();
        writer.write_all(&content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn npz(arrays: &[(&str, Vec<u8>)]) -> Vec<u8> {
    zip(arrays.iter().map(|(name, array)| (format!("{name}.npy"), array.clone())))
}

pub fn tar(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, name, &content[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

/// Warnings as they print.
pub trait WarningTexts {
    fn warning_texts(&self) -> Vec<String>;
}

impl WarningTexts for Dataset {
    fn warning_texts(&self) -> Vec<String> {
        self.warnings().iter().map(ToString::to_string).collect()
    }
}

impl WarningTexts for Task {
    fn warning_texts(&self) -> Vec<String> {
        self.warnings().iter().map(ToString::to_string).collect()
    }
}

impl WarningTexts for nonvac_data::Split {
    fn warning_texts(&self) -> Vec<String> {
        self.warnings().iter().map(ToString::to_string).collect()
    }
}
