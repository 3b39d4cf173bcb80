//! Zip archives that hold tables.

use std::io::{Cursor, Read};

use nonvac_core::reading::{Parsed, quote};
use zip::ZipArchive;

use super::lakehouse;
use super::part_names::{self, Part};
use crate::arrays::npz::is_zip;
use crate::guards::check_size;

pub(super) struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    names: Vec<String>,
}

impl<'a> Archive<'a> {
    /// Gives `None` for other files, and for NumPy's archives.
    pub fn open(bytes: &'a [u8]) -> Parsed<Option<Self>> {
        let Some(zip) = is_zip(bytes).then(|| ZipArchive::new(Cursor::new(bytes)).ok()).flatten() else {
            return Ok(None);
        };
        let names: Vec<String> = zip.file_names().flatten().map(String::from).collect();
        if names.iter().any(|name| name.ends_with(".npy")) {
            return Ok(None);
        }
        let mut archive = Self { zip, names };
        let sizes = (0..archive.zip.len()).map(|index| archive.zip.by_index_raw(index).map_or(0, |entry| entry.size()));
        check_size(bytes.len() as u64, sizes.fold(0, u64::saturating_add))?;
        Ok(Some(archive))
    }

    pub fn is_workbook(&self) -> bool {
        self.names.iter().any(|name| name == "xl/workbook.xml")
    }

    /// The one table, or the parts of one. There may be none.
    pub fn tables(mut self) -> Parsed<Vec<Part>> {
        lakehouse::refuse_entries(&self.names)?;
        self.names.retain(|name| !name.ends_with('/') && !name.starts_with("__MACOSX/"));
        let names = if self.names.len() == 1 { self.names } else { part_names::choose(self.names)? };
        let read = |name: String| {
            let failed = |cause: String| format!("{} cannot be unpacked ({cause})", quote(&name));
            let entry = self.zip.by_name(&name).map_err(|error| failed(error.to_string()))?;
            // One byte more than declared, so that the entry's end and its checksum are reached.
            let limit = entry.size() + 1;
            let mut bytes = Vec::new();
            entry.take(limit).read_to_end(&mut bytes).map_err(|error| failed(error.to_string()))?;
            Ok(Part { name, bytes })
        };
        names.into_iter().map(read).collect()
    }
}
