//! CIFAR-10's binary format: records of one label byte and 3,072 pixel bytes, in numbered batch files.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Labels, Matrix, Parsed, Values, check_shape, quote, show};

use super::foreign::refuse_foreign;
use super::listing::unpacked_name;
use super::table::{Request, Table, Tables};
use crate::unpack;

const PIXELS: usize = 3072;
const RECORD: usize = PIXELS + 1;

pub(super) fn starts_like(bytes: &[u8]) -> bool {
    bytes.len() >= RECORD && bytes.iter().step_by(RECORD).take(4).all(|&label| label < 10)
}

pub(super) fn is_whole(bytes: &[u8]) -> bool {
    starts_like(bytes) && bytes.len().is_multiple_of(RECORD)
}

pub(super) fn is_tar(head: &[u8]) -> bool {
    matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) && head[..257].contains(&0)
}

#[derive(Default)]
struct Records {
    pixels: Vec<u8>,
    labels: Vec<u8>,
}

impl Records {
    fn parse(bytes: &[u8]) -> Parsed<Self> {
        refuse_foreign(bytes)?;
        let (records, rest) = bytes.as_chunks::<RECORD>();
        if let Some(row) = records.iter().position(|record| record[0] >= 10) {
            return Err(format!("record {}: the label {} is not one of CIFAR-10's, 0 to 9", row + 1, records[row][0]));
        } else if !rest.is_empty() || records.is_empty() {
            let row = records.len() + 1;
            return Err(format!(
                "record {row}: the CIFAR-10 batch is truncated, with {} of {RECORD} bytes",
                rest.len()
            ));
        }
        let pixels = records.iter().map(|record| &record[1..]).collect::<Vec<_>>().concat();
        Ok(Self { pixels, labels: records.iter().map(|record| record[0]).collect() })
    }

    fn into_table(self) -> Parsed<Table> {
        let matrix = Matrix::new(Values::Bytes(self.pixels), PIXELS)?.with_axes(vec![3, 32, 32]);
        Ok(Table::new(matrix, Some(Labels::collect(&self.labels)?)))
    }
}

pub(super) fn parse(bytes: &[u8]) -> Parsed<Table> {
    Records::parse(bytes)?.into_table()
}

/// Training batches by their numbers, and the test batch under 0.
#[derive(Default)]
struct Batches(BTreeMap<usize, Records>);

fn batch_number(path: &Path) -> Option<usize> {
    match unpacked_name(path).strip_suffix(".bin")? {
        "test_batch" => Some(0),
        name => name.strip_prefix("data_batch_")?.parse().ok().filter(|&number| number > 0),
    }
}

impl Batches {
    fn add(&mut self, number: usize, bytes: &[u8]) -> Parsed<()> {
        check_shape(bytes.len() / RECORD + self.0.values().map(|batch| batch.labels.len()).sum::<usize>(), PIXELS)?;
        let batch = Records::parse(bytes)?;
        if self.0.get(&number).is_some_and(|other| other.pixels != batch.pixels || other.labels != batch.labels) {
            return Err("it differs from another copy of the same batch. Remove one".into());
        }
        self.0.insert(number, batch);
        Ok(())
    }

    fn finish(mut self, request: Request) -> Parsed<Option<Tables>> {
        let test = self.0.remove(&0);
        let mut train: Option<Records> = None;
        for (expected, (number, batch)) in (1..).zip(self.0) {
            if number != expected {
                return Err(format!("data_batch_{expected}.bin is missing"));
            }
            let all = train.get_or_insert_default();
            all.pixels.extend(batch.pixels);
            all.labels.extend(batch.labels);
        }
        Tables::choose(train, test, request, Records::into_table)
    }
}

/// Gives `None` if `files` hold no batch.
pub(super) fn read_batches(files: &[PathBuf], request: Request) -> Result<Option<Tables>, DataError> {
    let mut batches = Batches::default();
    let mut folder = Path::new("");
    for (path, number) in files.iter().filter_map(|path| Some((path, batch_number(path)?))) {
        unpack::read(path).and_then(|bytes| batches.add(number, &bytes)).in_file(path)?;
        folder = path.parent().unwrap_or(path);
    }
    batches.finish(request).in_file(folder)
}

/// From the content of the test batch, and then of each training batch.
pub(crate) fn parse_batches(contents: Vec<Vec<u8>>) -> Parsed<Tables> {
    let mut batches = Batches::default();
    contents.into_iter().enumerate().try_for_each(|(number, bytes)| batches.add(number, &bytes))?;
    batches.finish(Request::default())?.ok_or_else(|| "there is no training batch".into())
}

/// Nothing is written to the disk, so the entries' paths can do no harm.
pub(crate) fn read_tar(reader: impl Read, request: Request) -> Parsed<Tables> {
    let damaged = |error: io::Error| format!("cannot read the tar archive: {error}");
    let mut archive = tar::Archive::new(reader);
    let mut batches = Batches::default();
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let path = entry.path().map_err(damaged)?.into_owned();
        if path.starts_with("cifar-100-binary") {
            return Err("this is CIFAR-100's archive. Unpack it, and give the folder".into());
        }
        if let Some(number) = batch_number(&path).filter(|_| entry.header().entry_type().is_file()) {
            let mut bytes = Vec::new();
            let read = entry.read_to_end(&mut bytes).map_err(damaged)?;
            let added =
                if (read as u64) < entry.size() { Err("it is truncated".into()) } else { batches.add(number, &bytes) };
            added.map_err(|cause| format!("{}: {cause}", quote(&show(&path))))?;
        }
    }
    // Gzip's checksum is at the very end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)?;
    let cause =
        "the tar archive has no data_batch_1.bin. Only CIFAR-10's binary version is read from one: unpack others";
    batches.finish(request)?.ok_or_else(|| cause.into())
}
