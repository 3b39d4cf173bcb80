//! Arrays named `column_NAME`, which `examples/embed.py` stores beside its embeddings.
//!
//! They are no features, but keep what says which rows belong together: a table's other columns, or an image's file.

use std::collections::BTreeMap;

use nonvac_core::reading::{Parsed, TextCells, quote, quote_list, repeats_like_groups};

use super::images::groups;
use super::images::names::IdRule;
use super::images::tree::ImageFile;
use super::table::{Request, Table};
use crate::arrays::bundle::Bundle;

pub(super) const PREFIX: &str = "column_";

/// Each column's cells, by its name.
pub(super) struct ArrayColumns(BTreeMap<String, Vec<String>>);

impl ArrayColumns {
    /// Those that go with the array `features`: `column_author_train` goes with `x_train`.
    pub fn read(bundle: &mut Bundle, features: &str, rows: usize) -> Self {
        let mut columns = BTreeMap::new();
        let Some(ending) = features.strip_prefix(['x', 'X']) else { return Self(columns) };
        for array in bundle.names() {
            let Some(name) = array.strip_prefix(PREFIX).and_then(|rest| rest.strip_suffix(ending)) else { continue };
            // Any other array, such as `column_names`, says nothing of the rows.
            let cells = bundle.read(&array, |array| Ok((array.shape == [rows]).then(|| array.texts().collect())));
            if let Ok(Some(cells)) = cells {
                columns.insert(name.to_owned(), cells);
            }
        }
        Self(columns)
    }

    /// Gives `table` the columns that are asked for, or else the signs that its rows come in groups.
    pub fn add_to(self, table: &mut Table, request: Request) -> Parsed<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        for (key, given) in request.carry {
            table.carried.push(self.named(key, given, request)?);
        }
        if request.like.is_some() || !request.carry.is_empty() {
            return Ok(());
        }
        if let Some(files) = self.image_files() {
            table.repeating_id = groups::repeating_id(&files, IdRule::of(&files));
            return Ok(());
        }
        for (name, cells) in self.0 {
            let noun = format!("column {}", quote(&name));
            if table.repeating_id.is_none() && repeats_like_groups(&name, &cells) {
                table.repeating_id = Some(noun.clone());
            }
            table.set_aside.push((noun, cells));
        }
        Ok(())
    }

    /// The column that the setting `key` calls `given`. For images, `name` is the start of each file's name.
    fn named(&self, key: &str, given: &str, request: Request) -> Parsed<TextCells> {
        if let Some(cells) = self.0.get(given) {
            return Ok(TextCells { name: Some(given.into()), cells: cells.clone() });
        }
        if given == "name"
            && let Some(files) = self.image_files()
        {
            return Ok(TextCells { name: None, cells: groups::by_name(&files, request.like.is_none())? });
        }
        let names = quote_list(self.0.keys());
        Err(format!("{key} is {}, but there is no such column. The columns are {names}", quote(given)))
    }

    /// The images that were embedded, if the rows came from a folder of them.
    fn image_files(&self) -> Option<Vec<ImageFile>> {
        let paths = self.0.get("file").filter(|_| self.0.contains_key("folder"))?;
        let mut files = Vec::new();
        for path in paths {
            let mut folders: Vec<String> = path.split('/').map(String::from).collect();
            folders.pop();
            files.push(ImageFile { path: path.into(), folders });
        }
        Some(files)
    }
}
