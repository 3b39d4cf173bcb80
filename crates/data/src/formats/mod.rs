//! Tells a file's format by its content, and hands it to that format's reader.

mod archive;
mod arff;
pub(crate) mod cifar;
mod columns;
mod csv;
mod foreign;
pub(crate) mod idx;
mod idx_folder;
mod images;
mod lakehouse;
mod libsvm;
mod listing;
mod numpy;
#[cfg(feature = "parquet")]
mod parquet;
mod parts;
mod scipy;
mod sheet;
mod table;
mod text;
#[cfg(feature = "xlsx")]
mod workbook;

use std::borrow::Cow;
use std::mem;
use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed, quote};

use self::archive::Archive;
pub use self::columns::Column;
pub(crate) use self::foreign::refuse_foreign;
pub(crate) use self::listing::PACKED_ENDINGS;
use self::parts::Part;
use self::sheet::Sheet;
pub(crate) use self::table::{Request, Table, Tables};
use crate::unpack::{self, Content};

pub(crate) fn read(path: &Path, request: Request) -> Result<Tables, DataError> {
    if path.is_dir() {
        return read_folder(path, request);
    } else if images::is_image(path) && request.ignore_labels {
        return images::read_file(path, request).map(Tables::from);
    }
    let content = Content::open(path).in_file(path)?;
    if cifar::is_tar(content.head()) {
        return cifar::read_tar(content.into_reader(), request).in_file(path);
    }
    refuse_foreign(content.head()).in_file(path)?;
    let bytes = content.into_bytes().in_file(path)?;
    if idx::is_idx(&bytes) && (idx::is_whole(&bytes) || !cifar::is_whole(&bytes)) {
        return idx_folder::read_beside(path, bytes, request);
    } else if let Some(archive) = Archive::open(&bytes).in_file(path)? {
        if archive.is_workbook() {
            return parse(bytes, request).map(Tables::from).in_file(path);
        } else if let tables @ [_, ..] = &mut archive.tables().in_file(path)?[..] {
            return parse_parts(tables, request).in_file(path);
        }
    }
    if numpy::is_numpy(&bytes) {
        return numpy::read(path, bytes, request);
    }
    parse(bytes, request).map(Tables::from).in_file(path)
}

/// The formats in which one file is one table.
fn parse(mut bytes: Vec<u8>, request: Request) -> Parsed<Table> {
    if is_parquet(&bytes) || numpy::is_numpy(&bytes) {
        return sheet::read(open_sheet(&mut bytes, request)?, request);
    }
    match text::decode(&bytes)? {
        Some(text) if !arff::is_arff(&text) && libsvm::is_libsvm(&text) => libsvm::parse(&text, request),
        Some(text) => sheet::read(open_text(text, request)?, request),
        None if cifar::starts_like(&bytes) => cifar::parse(&bytes),
        None => Err(format!(
            "this is not NumPy, Parquet, Excel, IDX or CIFAR-10 data, nor CSV, TSV, ARFF or LIBSVM: byte {} is not text",
            text::first_binary_byte(&bytes).unwrap_or(0) + 1
        )),
    }
}

fn parse_parts(parts: &mut [Part], request: Request) -> Parsed<Tables> {
    let table = match parts {
        [Part { name, bytes }] => (refuse_foreign(bytes).and_then(|()| parse(mem::take(bytes), request)))
            .map_err(|cause| format!("{}: {cause}", quote(name))),
        _ => sheet::read(parts::join(parts, request)?, request),
    };
    table.map(Tables::from)
}

fn is_parquet(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PAR1\x15") || (bytes.starts_with(b"PAR1") && bytes.ends_with(b"PAR1"))
}

/// The formats that have columns. It may take the bytes.
#[cfg_attr(not(feature = "parquet"), allow(clippy::ptr_arg))]
fn open_sheet<'a>(bytes: &'a mut Vec<u8>, request: Request) -> Parsed<Sheet<'a>> {
    if is_parquet(bytes) {
        #[cfg(feature = "parquet")]
        return parquet::open(mem::take(bytes), request);
        #[cfg(not(feature = "parquet"))]
        return Err("this is a Parquet file, and this build lacks the feature `parquet`. Save it as CSV".into());
    } else if Archive::open(bytes)?.is_some_and(|archive| archive.is_workbook()) {
        #[cfg(feature = "xlsx")]
        return workbook::open(bytes, request);
        #[cfg(not(feature = "xlsx"))]
        return Err("this is an Excel workbook, and this build lacks the feature `xlsx`. Save it as CSV".into());
    }
    refuse_foreign(bytes)?;
    open_text(text::decode(bytes)?.ok_or("this is no table with columns")?, request)
}

fn open_text<'a>(text: Cow<'a, str>, request: Request) -> Parsed<Sheet<'a>> {
    if arff::is_arff(&text) { arff::open(text) } else { csv::open(text, None, request) }
}

/// Looks in the folder, then up to two levels down, as in torchvision's `MNIST/raw/`.
fn read_folder(folder: &Path, request: Request) -> Result<Tables, DataError> {
    lakehouse::refuse_root(folder)?;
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
    for files in &files_by_level {
        if let Some(tables) = numpy::read_folder(files, request)? {
            return Ok(tables);
        }
    }
    let tables = parts::choose(files_by_level[0].iter().map(|path| listing::lower_case_name(path)).collect());
    let has_table = !tables.is_ok_and(|tables| tables.is_empty());
    let has_classes = || files_by_level[1].iter().any(|path| images::is_image(path)) || images::has_splits(folder);
    // A table with a picture beside it is still the table.
    if (!has_table || has_classes())
        && let Some(tables) = images::read_folder(folder, request)?
    {
        return Ok(tables);
    }
    read_parts(folder, &files_by_level[0], request)
}

fn read_parts(folder: &Path, files: &[PathBuf], request: Request) -> Result<Tables, DataError> {
    if files.iter().any(|path| listing::lower_case_name(path).ends_with(".parquet")) {
        lakehouse::refuse_inside(folder)?;
    }
    let name = |path: &PathBuf| Some(path.file_name()?.to_string_lossy().into_owned());
    let mut parts = Vec::new();
    for name in parts::choose(files.iter().filter_map(name).collect()).in_file(folder)? {
        let path = folder.join(&name);
        let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
        parts.push(Part { name, bytes: if is_empty { Vec::new() } else { unpack::read(&path).in_file(&path)? } });
    }
    let cause = if listing::list(folder)?
        .iter()
        .any(|path| path.is_dir() && listing::lower_case_name(path).contains('='))
    {
        "the table is partitioned, so a column's values are in the names of its folders. Save it without partitions"
    } else if parts.is_empty() {
        "the folder has no IDX files, NumPy arrays, CIFAR-10 batches, images or tables to train on. For other formats, give the file"
    } else {
        return parse_parts(&mut parts, request).in_file(folder);
    };
    Err(cause).in_file(folder)
}
