//! Tells folders that are splits, such as `train/` and `val/`, from folders that are classes, which may be `train/` too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, quote, quote_list};

use super::tree::{image_folders, name_of};
use crate::formats::listing::lower_case_name;
use crate::formats::sheet::words;
use crate::formats::split_name::Split;

/// Words that a split's name may have besides, as in `train_images` and `seg_test`.
const FILLERS: [&str; 9] = ["data", "dataset", "image", "images", "img", "imgs", "seg", "set", "split"];

/// The split that a folder is named after, and the other words of its name that mean something.
fn named_split(folder: &Path) -> Option<(Split, Vec<String>)> {
    let (mut split, mut rest) = (None, Vec::new());
    for word in words(&name_of(folder)) {
        if let Some(named) = Split::named(&word) {
            split = Some(named);
        } else if !FILLERS.contains(&word.as_str()) {
            rest.push(word);
        }
    }
    Some((split?, rest))
}

/// `bullet train` is no split, but `cifar_train` is one beside `cifar_test`.
fn split_of(folder: &Path, all: &[PathBuf]) -> Option<Split> {
    let (split, rest) = named_split(folder)?;
    let has_partner = || all.iter().filter_map(|it| named_split(it)).any(|other| other.0 != split && other.1 == rest);
    (rest.is_empty() || has_partner()).then_some(split)
}

/// Whether some of `folders` is named as a split.
pub(super) fn has_split(folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| split_of(folder, folders).is_some())
}

/// The folders of a data set that comes in splits.
pub(super) struct Splits {
    pub train: Option<PathBuf>,
    pub test: Option<PathBuf>,
}

/// Gives `None` if `folders`, which are those of `root` that hold images, are classes.
pub(super) fn find(root: &Path, folders: &[PathBuf]) -> Result<Option<Splits>, DataError> {
    let named = |split| -> Vec<&PathBuf> { folders.iter().filter(|it| split_of(it, folders) == Some(split)).collect() };
    let [train, test, validation] = [Split::Train, Split::Test, Split::Validation].map(named);
    let has_several_splits = [&train, &test, &validation].iter().filter(|named| !named.is_empty()).count() > 1;
    let Some(first) = train.first().or(test.first()).or(validation.first()) else { return Ok(None) };
    if !has_several_splits && folders.len() > 1 && !is_lone_split(root, first, folders)? {
        return Ok(None);
    }
    let train = the_one(root, &train, &["train", "training"])?;
    Ok(Some(Splits { train, test: the_one(root, &test, &["test", "testing"]).unwrap_or(None) }))
}

/// Whether `folder` is a split, although none of the folders beside it is named as another.
fn is_lone_split(root: &Path, folder: &Path, folders: &[PathBuf]) -> Result<bool, DataError> {
    let classes = classes_in(folder)?;
    if classes.len() < 2 {
        return Ok(false);
    }
    for other in folders.iter().filter(|other| *other != folder) {
        let own = classes_in(other)?;
        if own.len() >= 2 && own.is_disjoint(&classes) {
            return Err(format!(
                "the classes are ambiguous: they may be the folders in {}, or that may be a class beside {}. Give the \
                 folder of the classes, or rename the class",
                quote(&name_of(folder)),
                quote(&name_of(other))
            ))
            .in_file(root);
        }
    }
    Ok(true)
}

pub(super) fn classes_in(folder: &Path) -> Result<BTreeSet<String>, DataError> {
    Ok(image_folders(folder)?.iter().map(|class| name_of(class)).collect())
}

/// The folder with a plain name, or else the only one. An archive that unpacks to `train/train/` is looked into.
fn the_one(root: &Path, folders: &[&PathBuf], plain_names: &[&str]) -> Result<Option<PathBuf>, DataError> {
    let plain = plain_names.iter().find_map(|name| folders.iter().find(|folder| lower_case_name(folder) == *name));
    let folder = match (plain, folders) {
        (Some(folder), _) | (None, [folder]) => *folder,
        (None, []) => return Ok(None),
        (None, several) => {
            let names = quote_list(several.iter().map(|folder| name_of(folder)));
            return Err(format!("the folders {names} could each hold the training images. Give one")).in_file(root);
        }
    };
    Ok(Some(match &image_folders(folder)?[..] {
        [inner] if name_of(inner) == name_of(folder) && !image_folders(inner)?.is_empty() => inner.clone(),
        _ => folder.clone(),
    }))
}
