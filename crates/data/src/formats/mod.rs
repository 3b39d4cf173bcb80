//! Tells a file's format by its content, and hands it to that format's reader.

mod archive;
mod arff;
mod array_columns;
mod array_names;
pub(crate) mod cifar;
mod cifar100;
mod columns;
mod csv;
mod foreign;
mod hub;
pub(crate) mod idx;
mod idx_folder;
mod images;
mod lakehouse;
mod libsvm;
mod listing;
mod numpy;
mod open;
#[cfg(feature = "parquet")]
mod parquet;
mod part_names;
mod parts;
mod scipy;
pub(crate) mod shards;
mod sheet;
mod split_name;
mod table;
mod text;
#[cfg(feature = "xlsx")]
mod workbook;

use std::mem;
use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed, quote};

use self::archive::Archive;
pub use self::columns::Column;
pub(crate) use self::foreign::refuse_foreign;
use self::hub::Hub;
pub(crate) use self::listing::PACKED_ENDINGS;
use self::open::{is_parquet, open_sheet, open_text};
use self::part_names::Part;
pub(crate) use self::table::{Request, Table, Tables};
use crate::arrays::bundle::is_safetensors;
use crate::unpack::Content;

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
    if is_safetensors(content.head()) {
        return numpy::read(path, content.into_bytes().in_file(path)?, request);
    }
    refuse_foreign(content.head()).in_file(path)?;
    let bytes = content.into_bytes().in_file(path)?;
    if idx::is_idx(&bytes) && (idx::is_whole(&bytes) || !(cifar::is_whole(&bytes) || cifar100::is_whole(&bytes))) {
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
        None if cifar100::is_whole(&bytes) && !cifar::is_whole(&bytes) => cifar100::parse(&bytes),
        None if cifar::starts_like(&bytes) => cifar::parse(&bytes),
        None if cifar100::starts_like(&bytes) => cifar100::parse(&bytes),
        None => Err(format!(
            "this is not NumPy, safetensors, Parquet, Excel, IDX or CIFAR data, nor CSV, TSV, ARFF or LIBSVM: byte {} is \
             not text",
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
        } else if let Some(tables) = cifar100::read_folder(&files, request)? {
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
    let tables = part_names::choose(files_by_level[0].iter().map(|path| listing::lower_case_name(path)).collect());
    let has_one_table = tables.as_ref().is_ok_and(|tables| !tables.is_empty());
    let has_table = !tables.is_ok_and(|tables| tables.is_empty());
    let has_classes = || files_by_level[1].iter().any(|path| images::is_image(path)) || images::has_splits(folder);
    let hub = Hub::of(folder, &files_by_level.concat());
    // Folders of images may each have a table that describes them, but not in shards.
    if !has_one_table
        && (hub.has_shards() || !has_classes())
        && let Some(tables) = hub.read(folder, request)?
    {
        return Ok(tables);
    }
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
    let names = part_names::choose(files.iter().filter_map(name).collect()).in_file(folder)?;
    let mut parts = parts::read_files(folder, &names)?;
    let cause = if listing::list(folder)?
        .iter()
        .any(|path| path.is_dir() && listing::lower_case_name(path).contains('='))
    {
        "the table is partitioned, so a column's values are in the names of its folders. Save it without partitions"
    } else if parts.is_empty() && (folder.join("dataset_dict.json").is_file() || folder.join("state.json").is_file()) {
        "this is what Hugging Face's save_to_disk writes, in Arrow files. Save each split by its to_parquet"
    } else if parts.is_empty() {
        "the folder has no IDX files, NumPy arrays, CIFAR batches, images or tables to train on. For other formats, give the file"
    } else {
        return parse_parts(&mut parts, request).in_file(folder);
    };
    Err(cause).in_file(folder)
}
