//! Data sets in NumPy's files: one archive with every array, or a file for each.

use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed, quote, quote_list};

use super::listing::{lower_case_name, siblings, unpacked_name};
use super::scipy;
use super::table::{Request, Table, Tables};
use crate::arrays::array::Array;
use crate::arrays::npy::{is_npy, parse_npy};
use crate::arrays::npz::{Npz, is_zip};
use crate::unpack;

const FEATURE_WORDS: [&str; 4] = ["x", "images", "features", "data"];
const LABEL_WORDS: [&str; 4] = ["y", "labels", "target", "targets"];

pub(super) fn is_numpy(bytes: &[u8]) -> bool {
    is_zip(bytes) || is_npy(bytes)
}

/// Reads `bytes`, which came from `path`. If they hold no labels, those and any test rows may be in files beside it.
pub(super) fn read(path: &Path, bytes: Vec<u8>, request: Request) -> Result<Tables, DataError> {
    let tables = parse(bytes, request).in_file(path)?;
    if tables.main.labels.is_some() || request.ignore_labels {
        return Ok(tables);
    }
    let (files, role) = (roles(&siblings(path).unwrap_or_default()), Role::of(path));
    if role.labels {
        return Err("by its name this file holds labels. Give the features' file, or its folder").in_file(path);
    }
    let main = with_labels(tables.main, &files, &role)?;
    let wanted = Role { part: Part::Test, ..role.clone() };
    let test = file_of(&files, &wanted)?.filter(|_| role.part == Part::Train && request.like.is_none());
    Ok(Tables::new(main, test.map(|path| read_part(path, &files, request)).transpose()?))
}

/// Gives `None` if `files` hold no training arrays.
pub(super) fn read_folder(files: &[PathBuf], request: Request) -> Result<Option<Tables>, DataError> {
    let files = roles(files);
    let mut features = files.iter().filter(|(role, _)| !role.labels && role.part != Part::Validation);
    let Some((role, path)) = features.next() else { return Ok(None) };
    if let Some((_, other)) = features.find(|(other, _)| other.set != role.set) {
        let cause = format!("its folder also holds {}. Give the training file", quote(&lower_case_name(other)));
        return Err(cause).in_file(path);
    }
    let part = |part| file_of(&files, &Role { part, ..role.clone() });
    Tables::choose(part(Part::Train)?, part(Part::Test)?, request, |path| read_part(path, &files, request))
}

fn parse(bytes: Vec<u8>, request: Request) -> Parsed<Tables> {
    if is_npy(&bytes) {
        return Ok(Table::new(parse_npy(bytes)?.into_matrix(request.like)?, None).into());
    }
    let mut npz = Npz::open(&bytes)?;
    if scipy::is_sparse(&npz) {
        let matrix = scipy::read(&mut npz)?;
        let name = array_named(&npz, "", &LABEL_WORDS)?.filter(|_| !request.ignore_labels);
        let labels = name.map(|name| npz.read(&name, |array| array.into_labels(matrix.rows()))).transpose()?;
        return Ok(Table::new(matrix, labels).into());
    }
    let names = quote_list(&npz.names);
    let train = match (pair(&npz, "train")?, pair(&npz, "")?, &npz.names[..]) {
        (Some(_), Some(_), _) => return Err(format!("both x and x_train could be the training rows: found {names}")),
        (None, None, [only]) => Some((only.clone(), None)),
        (named, plain, _) => named.or(plain),
    };
    let unknown = || format!("expected the arrays x and y, or x_train and y_train, but found {names}");
    let tables = Tables::choose(train, pair(&npz, "test")?, request, |(features, labels)| {
        let matrix = npz.read_matrix(&features, request.like)?;
        let labels = match labels {
            _ if request.ignore_labels || npz.names.len() == 1 => None,
            Some(labels) => Some(npz.read(&labels, |array| array.into_labels(matrix.rows()))?),
            None => return Err(format!("{} has no labels: {}", quote(&features), unknown())),
        };
        Ok(Table::new(matrix, labels))
    });
    tables?.ok_or_else(unknown)
}

/// The array whose name is one of `words`, with `part` before or after it.
fn array_named(npz: &Npz, part: &str, words: &[&str]) -> Parsed<Option<String>> {
    let is_match = |name: &&String| {
        let name = name.to_lowercase().replace(['_', '-'], "");
        name.strip_prefix(part).or(name.strip_suffix(part)).is_some_and(|word| words.contains(&word))
    };
    match npz.names.iter().filter(is_match).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [name] => Ok(Some(name.clone())),
        ref several => Err(format!("the arrays {} are ambiguous. Keep one", quote_list(several))),
    }
}

/// The names of the features and the labels of the part `train`, `test`, or "" for arrays with plain names.
fn pair(npz: &Npz, part: &str) -> Parsed<Option<(String, Option<String>)>> {
    match (array_named(npz, part, &FEATURE_WORDS)?, array_named(npz, part, &LABEL_WORDS)?) {
        (None, Some(labels)) => Err(format!("the labels {} have no features beside them", quote(&labels))),
        (features, labels) => Ok(features.map(|features| (features, labels))),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Train,
    Validation,
    Test,
}

/// What a name such as `kmnist-train-imgs.npz` or `y_test.npy` says.
#[derive(Clone, PartialEq)]
struct Role {
    /// The rest of the name, which tells apart the sets in one folder.
    set: Vec<String>,
    part: Part,
    labels: bool,
}

impl Role {
    fn of(path: &Path) -> Self {
        let mut role = Self { set: Vec::new(), part: Part::Train, labels: false };
        for word in unpacked_name(path).split(|letter: char| !letter.is_alphanumeric()) {
            match word {
                "" | "npy" | "npz" | "train" | "training" | "image" | "img" | "imgs" | "inputs" => {}
                "test" | "testing" | "t10k" => role.part = Part::Test,
                "val" | "valid" | "validation" => role.part = Part::Validation,
                _ if word == "label" || LABEL_WORDS.contains(&word) => role.labels = true,
                _ if FEATURE_WORDS.contains(&word) => {}
                _ => role.set.push(word.into()),
            }
        }
        role
    }
}

fn roles(files: &[PathBuf]) -> Vec<(Role, PathBuf)> {
    let is_array = |path: &&PathBuf| [".npy", ".npz"].iter().any(|end| unpacked_name(path).ends_with(end));
    files.iter().filter(is_array).map(|path| (Role::of(path), path.clone())).collect()
}

fn file_of<'a>(files: &'a [(Role, PathBuf)], wanted: &Role) -> Result<Option<&'a Path>, DataError> {
    let mut paths = files.iter().filter(|(role, _)| role == wanted).map(|(_, path)| path.as_path());
    match (paths.next(), paths.next()) {
        (Some(first), Some(second)) => {
            Err(format!("it and {} are ambiguous. Move one away", quote(&lower_case_name(first)))).in_file(second)
        }
        (only, _) => Ok(only),
    }
}

fn read_part(path: &Path, files: &[(Role, PathBuf)], request: Request) -> Result<Table, DataError> {
    let table = unpack::read(path).and_then(|bytes| parse(bytes, request)).in_file(path)?.main;
    if table.labels.is_some() || request.ignore_labels { Ok(table) } else { with_labels(table, files, &Role::of(path)) }
}

fn with_labels(table: Table, files: &[(Role, PathBuf)], features: &Role) -> Result<Table, DataError> {
    let Some(path) = file_of(files, &Role { labels: true, ..features.clone() })? else { return Ok(table) };
    let labels = unpack::read(path).and_then(only_array).and_then(|array| array.into_labels(table.cells.matrix.rows()));
    Ok(Table { labels: Some(labels.in_file(path)?), ..table })
}

fn only_array(bytes: Vec<u8>) -> Parsed<Array> {
    if !is_zip(&bytes) {
        return parse_npy(bytes);
    }
    let mut npz = Npz::open(&bytes)?;
    match &npz.names.clone()[..] {
        [only] => npz.read(only, Ok),
        names => Err(format!("expected one array of labels, but found {}", quote_list(names))),
    }
}
