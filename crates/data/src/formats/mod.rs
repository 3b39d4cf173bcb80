//! Tells a file's format by its content, and hands it to that format's reader.

mod arff;
mod cifar;
mod columns;
mod csv;
mod foreign;
pub(crate) mod idx;
mod idx_folder;
mod libsvm;
mod listing;
mod numpy;
#[cfg(feature = "parquet")]
mod parquet;
mod scipy;
mod sheet;
mod table;
mod text;

use std::path::Path;

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed, unpack::Content};

pub use self::columns::Column;
pub(crate) use self::foreign::refuse_foreign;
pub(crate) use self::table::{Request, Table, Tables};

pub(crate) fn read(path: &Path, request: Request) -> Result<Tables, DataError> {
    if path.is_dir() {
        return read_folder(path, request);
    }
    let content = Content::open(path).in_file(path)?;
    if cifar::is_tar(content.head()) {
        return cifar::read_tar(content.into_reader(), request).in_file(path);
    }
    refuse_foreign(content.head()).in_file(path)?;
    let bytes = content.into_bytes().in_file(path)?;
    if idx::is_idx(&bytes) && (idx::is_whole(&bytes) || !cifar::is_whole(&bytes)) {
        return idx_folder::read_beside(path, bytes, request);
    } else if numpy::is_numpy(&bytes) {
        return numpy::read(path, bytes, request);
    }
    parse(bytes, request).map(Tables::from).in_file(path)
}

/// The formats in which one file is one table.
fn parse(bytes: Vec<u8>, request: Request) -> Parsed<Table> {
    if bytes.starts_with(b"PAR1\x15") || (bytes.starts_with(b"PAR1") && bytes.ends_with(b"PAR1")) {
        #[cfg(feature = "parquet")]
        return parquet::parse(bytes, request);
        #[cfg(not(feature = "parquet"))]
        return Err("this is a Parquet file, and this build lacks the feature `parquet`. Save it as CSV".into());
    }
    match text::decode(&bytes)? {
        Some(text) if arff::is_arff(&text) => arff::parse(&text, request),
        Some(text) if libsvm::is_libsvm(&text) => libsvm::parse(&text, request),
        Some(text) => csv::parse(&text, request),
        None if cifar::starts_like(&bytes) => cifar::parse(&bytes),
        None => Err(format!(
            "this is not NumPy, Parquet, IDX or CIFAR-10 data, nor CSV, TSV, ARFF or LIBSVM: byte {} is not text",
            text::first_binary_byte(&bytes).unwrap_or(0) + 1
        )),
    }
}

/// Looks in the folder, then up to two levels down, as in torchvision's `MNIST/raw/`.
fn read_folder(folder: &Path, request: Request) -> Result<Tables, DataError> {
    let mut level = vec![folder.to_owned()];
    let mut files_by_level = Vec::new();
    for _ in 0..3 {
        let listed: Result<Vec<_>, _> = level.iter().map(|folder| listing::list(folder)).collect();
        let (folders, files): (Vec<_>, Vec<_>) = listed?.concat().into_iter().partition(|path| path.is_dir());
        if let Some(tables) = idx_folder::read(folder, &files, request)? {
            return Ok(tables);
        } else if let Some(tables) = cifar::read_batches(&files, request)? {
            return Ok(tables);
        }
        files_by_level.push(files);
        level = folders;
    }
    for files in files_by_level {
        if let Some(tables) = numpy::read_folder(&files, request)? {
            return Ok(tables);
        }
    }
    Err("the folder has no IDX files, NumPy arrays or CIFAR-10 batches to train on. For other formats, give the file")
        .in_file(folder)
}
