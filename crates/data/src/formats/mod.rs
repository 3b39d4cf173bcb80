//! Tells a file's format by its content, and hands it to that format's reader.

pub(crate) mod array;
pub(crate) mod cifar;
mod csv;
pub(crate) mod idx;
mod idx_folder;
mod libsvm;
pub(crate) mod numpy;
mod text;

use std::path::{Path, PathBuf};

use crate::dataset::Layout;
use crate::error::{DataError, InFile, Parsed};
use crate::labels::Labels;
use crate::matrix::Matrix;
use crate::unpack::Content;

/// What the caller knows and wants.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request<'a> {
    pub label: Option<&'a str>,
    pub header: Option<bool>,
    /// The training file's layout, when this file is another one.
    pub like: Option<&'a Layout>,
    pub ignore_labels: bool,
}

/// Rows as one file gave them.
pub(crate) struct Table {
    pub matrix: Matrix,
    pub labels: Option<Labels>,
    pub layout: Layout,
    /// What the reader skipped or inferred.
    pub notes: Vec<String>,
}

impl Table {
    pub fn new(matrix: Matrix, labels: Option<Labels>) -> Self {
        Self { matrix, labels, layout: Layout::default(), notes: Vec::new() }
    }
}

/// An archive or a folder can hold test rows too.
pub(crate) struct Tables {
    pub main: Table,
    pub test: Option<Table>,
}

impl From<Table> for Tables {
    fn from(main: Table) -> Self {
        Self { main, test: None }
    }
}

impl Tables {
    /// Reads the parts that `request` needs. Any file but the training file gives its test part, if it has one.
    fn choose<P, E>(
        train: Option<P>,
        test: Option<P>,
        request: Request,
        mut read: impl FnMut(P) -> Result<Table, E>,
    ) -> Result<Option<Self>, E> {
        let (main, test) = if request.like.is_some() { (test.or(train), None) } else { (train, test) };
        main.map(|main| Ok(Self { main: read(main)?, test: test.map(read).transpose()? })).transpose()
    }
}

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
    }
    parse(bytes, request).in_file(path)
}

/// The formats in which one file is enough.
fn parse(bytes: Vec<u8>, request: Request) -> Parsed<Tables> {
    if numpy::is_zip(&bytes) {
        numpy::read_npz(&bytes, request)
    } else if numpy::is_npy(&bytes) {
        Ok(Table::new(numpy::parse_npy(bytes)?.into_matrix(request.like)?, None).into())
    } else if let Some(text) = text::decode(&bytes)? {
        let table = if libsvm::is_libsvm(&text) { libsvm::parse(&text) } else { csv::parse(&text, request) };
        table.map(Tables::from)
    } else if cifar::starts_like(&bytes) {
        cifar::parse(&bytes).map(Tables::from)
    } else {
        let place = text::first_binary_byte(&bytes).unwrap_or(0) + 1;
        Err(format!("this is not NumPy, IDX or CIFAR-10 data, nor CSV, TSV or LIBSVM: byte {place} is not text"))
    }
}

/// Names the wrong files that people are likely to pass.
pub(crate) fn refuse_foreign(head: &[u8]) -> Parsed<()> {
    const SIGNATURES: [(&[u8], &str); 12] = [
        (b"<!doctype html", "an HTML page, not data. The download probably failed"),
        (b"<html", "an HTML page, not data. The download probably failed"),
        (b"<head", "an HTML page, not data. The download probably failed"),
        (b"<?xml", "an XML or HTML page, not data. The download probably failed"),
        (b"version https://git-lfs", "a Git LFS pointer. Run `git lfs pull`"),
        (b"BZh9", "packed with bzip2. Unpack it first"),
        (b"\xfd7zXZ", "packed with xz. Unpack it first"),
        (b"\x28\xb5\x2f\xfd", "packed with Zstandard. Unpack it first"),
        (b"\xd0\xcf\x11\xe0", "an Excel workbook. Save it as CSV"),
        (b"PAR1\x15", "a Parquet file. Save it as CSV or .npz"),
        (b"\x89HDF", "an HDF5 file. Save its arrays as .npz"),
        (b"{\"", "JSON. Save it as CSV"),
    ];
    let start = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
    let begins = |signature: &[u8]| start.get(..signature.len()).is_some_and(|s| s.eq_ignore_ascii_case(signature));
    SIGNATURES
        .iter()
        .find(|(signature, _)| begins(signature))
        .map_or(Ok(()), |(_, what)| Err(format!("this is {what}")))
}

/// Looks in the folder, then up to two levels down, as in torchvision's `MNIST/raw/`.
fn read_folder(folder: &Path, request: Request) -> Result<Tables, DataError> {
    let mut level = vec![folder.to_owned()];
    for _ in 0..3 {
        let listed: Result<Vec<_>, _> = level.iter().map(|folder| list(folder)).collect();
        let (folders, files): (Vec<_>, Vec<_>) = listed?.concat().into_iter().partition(|path| path.is_dir());
        if let Some(tables) = idx_folder::read(folder, &files, request)? {
            return Ok(tables);
        } else if let Some(tables) = cifar::read_batches(&files, request)? {
            return Ok(tables);
        }
        level = folders;
    }
    Err("the folder has no IDX files or CIFAR-10 batches to train on. For other formats, give the file").in_file(folder)
}

/// Sorted, and without hidden entries such as macOS's `._` files.
fn list(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.in_file(folder)?;
    paths.retain(|path| !lower_case_name(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

fn lower_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
