//! CIFAR-100's binary format: records of a coarse label, a fine label and 3,072 pixel bytes. The fine one is the class.

use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Labels, Matrix, Parsed, Values};

use super::listing::unpacked_name;
use super::table::{Request, Table, Tables};
use crate::unpack;

const PIXELS: usize = 3072;
const RECORD: usize = 2 + PIXELS;

fn has_labels(record: &[u8; RECORD]) -> bool {
    record[0] < 20 && record[1] < 100
}

pub(super) fn starts_like(bytes: &[u8]) -> bool {
    let (records, _) = bytes.as_chunks();
    records.len() >= 4 && records[..4].iter().all(has_labels)
}

pub(super) fn is_whole(bytes: &[u8]) -> bool {
    let (records, rest) = bytes.as_chunks();
    !records.is_empty() && rest.is_empty() && records.iter().all(has_labels)
}

pub(super) fn parse(bytes: &[u8]) -> Parsed<Table> {
    let (records, rest) = bytes.as_chunks::<RECORD>();
    let (mut pixels, mut labels) = (Vec::with_capacity(bytes.len()), Vec::new());
    for (number, record) in (1..).zip(records) {
        if !has_labels(record) {
            return Err(format!("record {number}: the labels {} and {} are not CIFAR-100's", record[0], record[1]));
        }
        labels.push(record[1]);
        pixels.extend_from_slice(&record[2..]);
    }
    if !rest.is_empty() {
        let number = records.len() + 1;
        return Err(format!("record {number}: the CIFAR-100 file is truncated, with {} of {RECORD} bytes", rest.len()));
    }
    let matrix = Matrix::new(Values::Bytes(pixels), PIXELS)?.with_axes(vec![3, 32, 32]);
    let mut table = Table::new(matrix, Some(Labels::collect(&labels)?));
    table.notes.push("CIFAR-100's fine labels".into());
    Ok(table)
}

/// Gives `None` unless `files` hold such a `train.bin` or `test.bin`.
pub(super) fn read_folder(files: &[PathBuf], request: Request) -> Result<Option<Tables>, DataError> {
    let find = |name: &str| -> Option<(&Path, Vec<u8>)> {
        let path = files.iter().find(|path| unpacked_name(path) == name)?;
        let bytes = unpack::read(path).ok()?;
        (is_whole(&bytes) || starts_like(&bytes)).then_some((path, bytes))
    };
    Tables::choose(find("train.bin"), find("test.bin"), request, |(path, bytes)| parse(&bytes).in_file(path))
}
