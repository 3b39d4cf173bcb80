//! Pairs IDX files by their names: images with labels, and a training set with its test set.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, quote_list, show};

use super::idx;
use super::listing::{lower_case_name, siblings, unpacked_name};
use super::table::{Request, Table, Tables};
use crate::unpack::{self, Content};

/// What a name such as `emnist-digits-train-images-idx3-ubyte.gz` says.
#[derive(Clone, PartialEq)]
struct Role {
    /// The rest of the name, which tells apart the sets in one folder.
    set: String,
    test: bool,
    labels: bool,
}

impl Role {
    fn of(path: &Path) -> Self {
        let mut name = lower_case_name(path);
        let mut take_last = |words: &[&'static str]| {
            let (at, word) = words.iter().filter_map(|&word| Some((name.rfind(word)?, word))).max()?;
            name.replace_range(at..at + word.len(), "-");
            Some(word)
        };
        let test =
            take_last(&["train", "training", "test", "testing", "t10k"]).is_some_and(|w| !w.starts_with("train"));
        let labels = take_last(&["image", "images", "label", "labels"]).is_some_and(|word| word.starts_with("label"));
        let is_form = |word: &str| word.is_empty() || word.starts_with("idx") || TYPE_WORDS.contains(&word);
        let words: Vec<_> =
            name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !is_form(word)).collect();
        Self { set: words.join("-"), test, labels }
    }
}

const TYPE_WORDS: [&str; 10] = ["gz", "bz2", "xz", "zst", "ubyte", "byte", "short", "int", "float", "double"];

/// A damaged file counts by its name, so that it is reported and not passed over.
fn candidates(files: &[PathBuf]) -> Vec<(Role, &Path)> {
    let is_idx = |path: &Path| {
        unpacked_name(path).ends_with("ubyte") || Content::open(path).is_ok_and(|content| idx::is_idx(content.head()))
    };
    files.iter().filter(|path| path.is_file() && is_idx(path)).map(|path| (Role::of(path), path.as_path())).collect()
}

/// Gives `None` if `files` hold no IDX set.
pub(super) fn read(folder: &Path, files: &[PathBuf], request: Request) -> Result<Option<Tables>, DataError> {
    let files = candidates(files);
    let sets: BTreeSet<_> = files.iter().filter(|(role, _)| !role.labels).map(|(role, _)| &role.set).collect();
    if sets.len() > 1 {
        let cause = format!("it holds several IDX sets ({}). Give the training images' file", quote_list(&sets));
        return Err(cause).in_file(folder);
    }
    let Some(&set) = sets.first() else { return Ok(None) };
    let part = |test| images_role(&files, set, test);
    Tables::choose(part(false), part(true), request, |role| read_part(&files, &role, request))
}

/// Reads the images in `bytes`, which came from `path`, with the labels and any test set in the same folder.
pub(super) fn read_beside(path: &Path, bytes: Vec<u8>, request: Request) -> Result<Tables, DataError> {
    let role = Role::of(path);
    if role.labels {
        return Err("this file holds labels. Give the images' file, or its folder").in_file(path);
    }
    let siblings = if request.ignore_labels { Vec::new() } else { siblings(path)? };
    let files = candidates(&siblings);
    let main = with_labels(path, bytes, &files, &role, request)?;
    let test = images_role(&files, &role.set, true).filter(|_| !role.test && request.like.is_none());
    Ok(Tables::new(main, test.map(|role| read_part(&files, &role, request)).transpose()?))
}

fn images_role(files: &[(Role, &Path)], set: &str, test: bool) -> Option<Role> {
    let present = files.iter().any(|(role, _)| role.set == set && role.test == test);
    present.then(|| Role { set: set.into(), test, labels: false })
}

fn read_part(files: &[(Role, &Path)], images: &Role, request: Request) -> Result<Table, DataError> {
    let partner = files.iter().find(|(role, _)| role.set == images.set && role.test == images.test);
    let (path, bytes) = read_role(files, images, partner.expect("the part has a file").1)?;
    with_labels(path, bytes, files, images, request)
}

fn with_labels(
    path: &Path,
    bytes: Vec<u8>,
    files: &[(Role, &Path)],
    images: &Role,
    request: Request,
) -> Result<Table, DataError> {
    let matrix = idx::parse(bytes).and_then(|array| array.into_matrix(request.like)).in_file(path)?;
    if request.ignore_labels {
        return Ok(Table::new(matrix, None));
    }
    let (path, bytes) = read_role(files, &Role { labels: true, ..images.clone() }, path)?;
    let labels = idx::parse_labels(bytes, matrix.rows()).in_file(path)?;
    Ok(Table::new(matrix, Some(labels)))
}

/// A file often lies beside its `.gz`. Such copies must agree.
fn read_role<'a>(files: &[(Role, &'a Path)], wanted: &Role, partner: &Path) -> Result<(&'a Path, Vec<u8>), DataError> {
    let mut paths = files.iter().filter(|(role, _)| role == wanted).map(|&(_, path)| path);
    let missing = if wanted.labels { "labels" } else { "images" };
    let cause = || format!("there is no file of the same name with \"{missing}\" in it, to hold its {missing}");
    let path = paths.next().ok_or_else(cause).in_file(partner)?;
    let bytes = unpack::read(path).in_file(path)?;
    for other in paths {
        if unpack::read(other).in_file(other)? != bytes {
            return Err(format!("it differs from {}, so the data is ambiguous. Remove one", show(path))).in_file(other);
        }
    }
    Ok((path, bytes))
}
