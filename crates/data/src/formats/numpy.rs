//! Data sets in arrays: one `.npz` or safetensors file with every array, or a file for each.

use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed, quote, quote_list};

use super::array_columns::ArrayColumns;
use super::array_names::{ArrayFile, ArrayFiles, Pair, array_named};
use super::listing::{lower_case_name, siblings};
use super::scipy;
use super::split_name::Split;
use super::table::{Request, Table, Tables};
use crate::arrays::array::Array;
use crate::arrays::bundle::{Bundle, is_safetensors};
use crate::arrays::npy::{is_npy, parse_npy};
use crate::arrays::npz::is_zip;
use crate::unpack;

pub(super) fn is_numpy(bytes: &[u8]) -> bool {
    is_zip(bytes) || is_npy(bytes)
}

/// Reads `bytes`, which came from `path`. If they hold no labels, those and any test rows may be in files beside it.
pub(super) fn read(path: &Path, bytes: Vec<u8>, request: Request) -> Result<Tables, DataError> {
    let tables = parse(bytes, request).in_file(path)?;
    if tables.main.labels.is_some() || request.ignore_labels {
        return Ok(tables);
    }
    let file = ArrayFile::of(path);
    if file.are_labels {
        return Err("by its name this file holds labels. Give the features' file, or its folder").in_file(path);
    }
    let beside = ArrayFiles::among(&siblings(path).unwrap_or_default());
    let main = with_labels(tables.main, &file, &beside)?;
    let mut test = None;
    if file.split() == Split::Train
        && request.like.is_none()
        && let Some(file) = beside.features_like(&file, Split::Test)?
    {
        test = Some(read_split(file, &beside, request)?);
    }
    Ok(Tables::new(main, test))
}

/// Gives `None` if `paths` hold no training arrays.
pub(super) fn read_folder(paths: &[PathBuf], request: Request) -> Result<Option<Tables>, DataError> {
    let files = ArrayFiles::among(paths);
    let features = files.features();
    let Some(first) = features.first() else { return Ok(None) };
    if let Some(other) = features.iter().find(|other| other.set != first.set) {
        let cause = format!("its folder also holds {}. Give the training file", quote(&lower_case_name(&other.path)));
        return Err(cause).in_file(&first.path);
    }
    let train = files.features_like(first, Split::Train)?;
    let test = files.features_like(first, Split::Test)?;
    Tables::choose(train, test, request, |file| read_split(file, &files, request))
}

fn parse(bytes: Vec<u8>, request: Request) -> Parsed<Tables> {
    if is_npy(&bytes) {
        return Ok(Table::new(parse_npy(bytes)?.into_matrix(request.like)?, None).into());
    }
    let mut bundle = Bundle::open(&bytes)?;
    let names = bundle.names();
    if let Bundle::Npz(npz) = &mut bundle
        && scipy::is_sparse(npz)
    {
        let matrix = scipy::read(npz)?;
        let name = array_named(&names, None, true)?.filter(|_| !request.ignore_labels);
        let labels = name.map(|name| npz.read(&name, |array| array.into_labels(matrix.rows()))).transpose()?;
        return Ok(Table::new(matrix, labels).into());
    }
    if let [only] = &names[..] {
        return Ok(Table::new(bundle.read_matrix(only, request.like)?, None).into());
    }
    let found = quote_list(&names);
    let train = match (Pair::among(&names, Some(Split::Train))?, Pair::among(&names, None)?) {
        // An array such as `text_features`, which has no labels, is no rival.
        (Some(named), Some(plain)) if plain.labels.is_some() || named.labels.is_none() => {
            let [plain, named] = [plain, named].map(|pair| quote(&pair.features));
            return Err(format!("both {plain} and {named} could be the training rows: found {found}"));
        }
        (named, plain) => named.or(plain),
    };
    let unknown = || format!("expected the arrays x and y, or x_train and y_train, but found {found}");
    let tables = Tables::choose(train, Pair::among(&names, Some(Split::Test))?, request, |pair| {
        let matrix = bundle.read_matrix(&pair.features, request.like)?;
        let labels = match &pair.labels {
            _ if request.ignore_labels => None,
            Some(labels) => Some(bundle.read(labels, |array| array.into_labels(matrix.rows()))?),
            None => return Err(format!("{} has no labels: {}", quote(&pair.features), unknown())),
        };
        let columns = ArrayColumns::read(&mut bundle, &pair.features, matrix.rows());
        let mut table = Table::new(matrix, labels);
        columns.add_to(&mut table, request)?;
        table.notes.extend(pair.note(&names));
        Ok(table)
    });
    tables?.ok_or_else(unknown)
}

fn read_split(file: &ArrayFile, beside: &ArrayFiles, request: Request) -> Result<Table, DataError> {
    let table = unpack::read(&file.path).and_then(|bytes| parse(bytes, request)).in_file(&file.path)?.main;
    if table.labels.is_some() || request.ignore_labels { Ok(table) } else { with_labels(table, file, beside) }
}

fn with_labels(mut table: Table, features: &ArrayFile, beside: &ArrayFiles) -> Result<Table, DataError> {
    let Some(ArrayFile { path, set, .. }) = beside.labels_of(features)? else { return Ok(table) };
    let array = unpack::read(path).and_then(only_array).in_file(path)?;
    table.labels = Some(array.into_labels(table.cells.matrix.rows()).in_file(path)?);
    if *set != features.set {
        table.notes.push(format!("labels from {}", quote(&lower_case_name(path))));
    }
    Ok(table)
}

fn only_array(bytes: Vec<u8>) -> Parsed<Array> {
    if !is_zip(&bytes) && !is_safetensors(&bytes) {
        return parse_npy(bytes);
    }
    let mut bundle = Bundle::open(&bytes)?;
    match &bundle.names()[..] {
        [only] => bundle.read(only, Ok),
        names => Err(format!("expected one array of labels, but found {}", quote_list(names))),
    }
}
