//! Refuses folders that are no classes: those whose labels are in a table, and those whose classes lie further down.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed, quote, quote_list};

use super::splits::has_split;
use super::tree::{ImageFile, name_of};
use crate::formats::listing::{list, unpacked_name};
use crate::formats::open::open_sheet;
use crate::formats::sheet::{is_label_name, words};
use crate::formats::table::Request;
use crate::unpack;

const TABLE_ENDINGS: [&str; 7] = [".csv", ".tsv", ".txt", ".parquet", ".xlsx", ".json", ".jsonl"];
/// Words in the names of folders that only store images.
const STORES: [&str; 8] = ["batch", "chunk", "fold", "images", "img", "imgs", "part", "shard"];
/// What tables of images call their labels, besides the usual names.
const LABEL_WORDS: [&str; 7] = ["breed", "category", "class", "diagnosis", "dx", "label", "species"];

/// `files` are those of `folder`, which is `root` or a split in it. With `inner_are_groups`, the user has said what the
/// folders inside a class are.
pub(super) fn check(root: &Path, folder: &Path, files: &[ImageFile], inner_are_groups: bool) -> Result<(), DataError> {
    let classes: BTreeSet<&String> = files.iter().filter_map(|file| file.folders.first()).collect();
    let tables = tables_beside(root, folder)?;
    let are_stores = classes.len() < 2 || are_numbered_stores(&classes);
    if let Some(table) = tables.iter().find(|table| are_stores || contradicts(table, files) == Ok(true)) {
        return Err(format!(
            "the folders of the images are not their classes, and the labels seem to be in {}. Labels in a table are \
             not read: move each image into a folder that is named after its class",
            quote(&name_of(table))
        ))
        .in_file(root);
    }
    // Inside `train/`, the next folders are the classes by custom.
    let may_be_anything = root == folder && !inner_are_groups;
    check_inner_folders(files, may_be_anything).in_file(folder)
}

/// The tables that may hold labels, the likeliest first.
fn tables_beside(root: &Path, folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let mut tables = list(root)?;
    if folder != root {
        tables.extend(list(folder)?);
    }
    tables.retain(|path| {
        let name = unpacked_name(path);
        let is_aside = name.starts_with("readme") || name.starts_with("licen");
        !is_aside && TABLE_ENDINGS.iter().any(|ending| name.ends_with(ending)) && path.is_file()
    });
    tables.sort_by_key(|path| !["train", "label", "metadata"].iter().any(|word| unpacked_name(path).contains(word)));
    Ok(tables)
}

/// Such as `images_part_1` and `images_part_2`.
fn are_numbered_stores(classes: &BTreeSet<&String>) -> bool {
    let names: BTreeSet<Vec<String>> = classes.iter().map(|class| words(class)).collect();
    names.len() == 1 && names.iter().flatten().any(|word| STORES.contains(&word.as_str()))
}

/// Whether a table names the images, and gives those of each folder several labels. One that cannot be read does not.
fn contradicts(table: &Path, files: &[ImageFile]) -> Parsed<bool> {
    let mut bytes = unpack::read(table)?;
    let sheet = open_sheet(&mut bytes, Request::default())?;
    let head = &sheet.head;
    let folder_of = folder_by_stem(files);
    let folder_named = |cell: &str| *folder_of.get(Path::new(cell).file_stem()?.to_str()?)?;
    let images_named = |column: &usize| {
        let cells: BTreeSet<&str> = head.sample.iter().map(|row| row.cell(*column)).collect();
        cells.into_iter().filter_map(folder_named).count()
    };
    let Some(of_files) = (0..head.width).rev().max_by_key(images_named) else { return Ok(false) };
    let is_label = |name: &str| {
        (name.len() > 1 && is_label_name(name)) || words(name).iter().any(|word| LABEL_WORDS.contains(&word.as_str()))
    };
    let mut label_columns: Vec<usize> = (0..head.width).filter(|&at| head.name(at).is_some_and(is_label)).collect();
    label_columns.retain(|&column| column != of_files);

    let mut labels: HashMap<(usize, &str), BTreeSet<String>> = HashMap::new();
    sheet.visit(&mut |row| {
        if let Some(folder) = folder_named(row.cell(of_files)) {
            for &column in &label_columns {
                labels.entry((column, folder)).or_default().insert(row.cell(column).to_owned());
            }
        }
        Ok(())
    })?;
    // Labels that are finer than the folders, as breeds are than `cat` and `dog`, contradict nothing.
    let cuts_across = |column: &usize| {
        let of_folders = || labels.iter().filter(|((own, _), _)| own == column).map(|(_, labels)| labels);
        let different: BTreeSet<&String> = of_folders().flatten().collect();
        of_folders().all(|labels| labels.len() > 1) && different.len() < of_folders().map(BTreeSet::len).sum()
    };
    Ok(!labels.is_empty() && label_columns.iter().all(cuts_across))
}

/// Each image's first folder by its name without the ending, or `None` where several images have that name.
fn folder_by_stem(files: &[ImageFile]) -> HashMap<&str, Option<&str>> {
    let mut folders = HashMap::new();
    for file in files {
        if let Some(stem) = file.path.file_stem().and_then(|stem| stem.to_str()) {
            folders.entry(stem).and_modify(|known| *known = None).or_insert(file.folders.first().map(String::as_str));
        }
    }
    folders
}

/// Refuses `ash/train/`, and `site1/ash/` beside `site2/ash/` where nothing says which level holds the classes.
fn check_inner_folders(files: &[ImageFile], may_be_anything: bool) -> Parsed<()> {
    let mut inner: BTreeMap<&String, BTreeSet<&String>> = BTreeMap::new();
    for file in files {
        if let [class, folder, ..] = &file.folders[..] {
            inner.entry(class).or_default().insert(folder);
        }
    }
    let mut first_seen_in = HashMap::new();
    for (class, folders) in inner.iter().filter(|(_, folders)| folders.len() > 1) {
        if has_split(&folders.iter().map(PathBuf::from).collect::<Vec<_>>()) {
            return Err(format!(
                "{} holds the folders {}, which look like splits. Give the folder that has train/ and test/, each with \
                 a folder for each class",
                quote(class),
                quote_list(folders)
            ));
        }
        for folder in folders.iter().filter(|_| may_be_anything) {
            if let Some(other) = first_seen_in.insert(folder, class) {
                return Err(format!(
                    "the classes are ambiguous: {} and {} both hold a folder {}. If those two are classes, move them \
                     into a folder train/, or give --group folder. Otherwise put each class's folder at the top",
                    quote(other),
                    quote(class),
                    quote(folder)
                ));
            }
        }
    }
    Ok(())
}
