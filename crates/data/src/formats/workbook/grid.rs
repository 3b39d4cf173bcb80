//! A sheet's filled cells, and the limit on their text.

use std::collections::BTreeMap;

use nonvac_core::reading::Parsed;

use crate::guards::check_size;

/// A row and a column, counted from 0.
pub(super) type Place = (usize, usize);
/// The cells that are filled, each as a CSV file has it.
pub(super) type Grid = BTreeMap<Place, String>;

/// Holds a sheet's text to the limit on unpacked sizes while it grows. Many cells can share one long text in the file.
pub(super) struct Allowance {
    pub file_size: u64,
    pub spent: u64,
}

impl Allowance {
    pub fn spend(&mut self, cell: &str) -> Parsed<()> {
        self.spent += cell.len() as u64 + 1;
        check_size(self.file_size, self.spent).map_err(|_| {
            "its cells repeat so much text that it unpacks past the limit for a file of its size. If you trust it, \
             save it as CSV"
                .into()
        })
    }
}
