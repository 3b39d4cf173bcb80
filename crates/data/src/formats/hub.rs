//! Parquet files that are named after their splits, as on Hugging Face's hub.
//!
//! The split may be in a file's name, as in `data/train-00000-of-00002.parquet`, or in its folder's, as in
//! `default/train/0000.parquet`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{FileLayout, InFile, Parsed, quote, quote_list};

use super::listing::{lower_case_name, path_from};
use super::sheet::{self, Head};
use super::split_name::Split;
use super::table::{Request, Tables};
use super::{lakehouse, part_names, parts, shards};

/// What a file's path says of it. The parts of one table say the same.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// The rest of the path, which tells apart the configurations of a data set.
    configuration: Vec<String>,
    split: Option<Split>,
}

impl Place {
    fn of(path: &str) -> Self {
        let path = shards::without_hash(&path.to_lowercase());
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
        // Spark follows the number with a random code.
        let name = if name.starts_with("part-") { "" } else { name };
        let in_folders = folders.split(|letter: char| !letter.is_alphanumeric());
        let in_name = name.split(|letter: char| !letter.is_alphabetic());
        let mut place = Self { configuration: Vec::new(), split: None };
        let mut is_ambiguous = false;
        for word in in_folders.chain(in_name) {
            match Split::named(word) {
                Some(split) => is_ambiguous |= place.split.replace(split).is_some_and(|other| other != split),
                None if ["", "of"].contains(&word) => {}
                None => place.configuration.push(word.into()),
            }
        }
        // Such as `train_test.parquet`.
        if is_ambiguous {
            place.split = None;
        }
        place
    }
}

/// The Parquet files below a folder, by their paths from it.
pub(super) struct Hub(BTreeMap<Place, Vec<String>>);

impl Hub {
    pub fn of(root: &Path, files: &[PathBuf]) -> Self {
        let mut tables: BTreeMap<Place, Vec<String>> = BTreeMap::new();
        for file in files.iter().filter(|file| lower_case_name(file).ends_with(".parquet")) {
            let path = path_from(root, file);
            // A partition, such as `split=train/`, holds a column's value.
            if !path.contains('=') && !lower_case_name(file).starts_with('_') {
                tables.entry(Place::of(&path)).or_default().push(path);
            }
        }
        Self(tables)
    }

    pub fn has_shards(&self) -> bool {
        self.0.values().flatten().any(|path| shards::is_shard(path))
    }

    /// Gives `None` if no file is of the split that is needed. Any folder but the training one gives its test split.
    pub fn read(&self, root: &Path, request: Request) -> Result<Option<Tables>, DataError> {
        let mut main = None;
        if request.like.is_some() {
            main = self.only(Split::Test).in_file(root)?;
        }
        if main.is_none() {
            main = self.only(Split::Train).in_file(root)?;
        }
        let Some(main) = main else { return Ok(None) };
        let mut files = self.files_of(root, main)?;
        let mut table = parts::join(&mut files, request).and_then(|rows| sheet::read(rows, request)).in_file(root)?;

        let test_place = Place { split: Some(Split::Test), ..main.clone() };
        let mut test = None;
        if request.like.is_none() && self.0.contains_key(&test_place) {
            let like = table.layout.clone().with_kinds_of(&table.cells);
            let axes = table.cells.matrix.axes().to_vec();
            let request = Request { like: Some(&like), like_axes: Some(&axes), ..request };
            let mut files = self.files_of(root, &test_place)?;
            let rows = parts::join(&mut files, request).in_file(root)?;
            if lacks_labels(&rows.head, &like) {
                table.notes.push("the test rows have no labels".into());
            } else {
                test = Some(sheet::read(rows, request).map_err(|cause| format!("test set: {cause}")).in_file(root)?);
            }
        }

        let is_read = |place: &Place| place == main || (test.is_some() && *place == test_place);
        let unread: Vec<&String> = self.0.iter().filter(|(place, _)| !is_read(place)).flat_map(|it| it.1).collect();
        if !unread.is_empty() {
            let names = quote_list(unread);
            table.notes.push(format!("{names} not read (data.test takes labelled rows, and data.unlabelled others)"));
        }
        Ok(Some(Tables::new(table, test)))
    }

    /// The one table of this split, if there is any.
    fn only(&self, split: Split) -> Parsed<Option<&Place>> {
        let mut tables = self.0.iter().filter(|(place, _)| place.split == Some(split));
        match (tables.next(), tables.next()) {
            (Some((_, first)), Some((_, second))) => Err(format!(
                "it holds several tables of one split, such as {} and {}. Give the folder of one, or its file",
                quote(&first[0]),
                quote(&second[0])
            )),
            (only, _) => Ok(only.map(|(place, _)| place)),
        }
    }

    fn files_of(&self, root: &Path, place: &Place) -> Result<Vec<part_names::Part>, DataError> {
        let paths = part_names::choose(self.0[place].clone()).in_file(root)?;
        if let Some(path) = paths.first() {
            lakehouse::refuse_inside(&root.join(path))?;
        }
        parts::read_files(root, &paths)
    }
}

/// A benchmark that keeps its test labels secret leaves their column out, or empty.
fn lacks_labels(head: &Head, like: &FileLayout) -> bool {
    let Some(label_name) = &like.label_name else { return false };
    match (0..head.width).find(|&column| head.name(column).is_some_and(|name| sheet::is_same_name(name, label_name))) {
        Some(column) => head.sample.iter().all(|row| row.cell(column).is_empty()),
        None => true,
    }
}
