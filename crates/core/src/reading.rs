//! What the readers in `nonvac-data` need. It is no part of `nonvac`'s API, and may change in any release.
//!
//! It gives whole data sets and inputs only: a prefix, a bound set and a split still come from a task alone.

pub use crate::cells::{Cells, Typing, WordCoder, Words};
use crate::dataset::Dataset;
pub use crate::diagnose::{is_named_like_groups, repeating_id, repeats_like_groups};
pub use crate::error::{InFile, Parsed, printable, quote, quote_list, show};
pub use crate::labels::{Labels, looks_continuous};
use crate::layout::Layout;
pub use crate::layout::{Dropped, FileLayout, Verbatim};
pub use crate::limits::{MAX_CLASSES, MAX_FEATURES, check_shape, check_sparse_shape};
pub use crate::matrix::{Matrix, SparseRows, Values, expand_starts, to_single};
use crate::preprocessing::Preprocessing;
use crate::rows::Inputs;
pub use crate::spelling::{
    category, composed, exact_number, is_missing, is_zero_padded, spelling_may_matter, truth, without_single_quotes,
};
pub use crate::threads::{in_parallel, usable_cores};

/// Rows as one file gave them.
pub struct Table {
    pub cells: Cells,
    pub labels: Option<Labels>,
    pub layout: FileLayout,
    /// What the reader skipped or inferred.
    pub notes: Vec<String>,
    /// What it may have got wrong.
    pub doubts: Vec<String>,
    /// What looks like an id that repeats, as a noun such as `column "patient"`.
    pub repeating_id: Option<String>,
    /// Columns that are no features, but may say which rows belong together: a noun for each, and its cells.
    pub set_aside: Vec<(String, Vec<String>)>,
    /// The columns that were asked for as text.
    pub carried: Vec<TextCells>,
}

/// A column of a table, as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextCells {
    /// Its name, if the table has a header.
    pub name: Option<String>,
    /// One for each row.
    pub cells: Vec<String>,
}

impl Table {
    pub fn new(matrix: Matrix, labels: Option<Labels>) -> Self {
        Self {
            cells: matrix.into(),
            labels,
            layout: FileLayout::default(),
            notes: Vec::new(),
            doubts: Vec::new(),
            repeating_id: None,
            set_aside: Vec::new(),
            carried: Vec::new(),
        }
    }
}

/// A column in memory. `nonvac-data` implements it, so that such a column is read as a file's would be.
pub trait TableColumn: Sized {
    /// Reads features. With `like`, they are matched to those of the training table.
    fn read(columns: &[(String, Self)], like: Option<&FileLayout>) -> Parsed<Table>;
}

pub fn dataset(table: Table, labels: &Labels) -> Parsed<Dataset> {
    let mut data = Dataset::new(table.cells, labels, table.layout)?;
    data.notes = table.notes;
    data.doubts.extend(table.doubts);
    data.repeating_id = table.repeating_id;
    table.set_aside.into_iter().try_for_each(|(name, cells)| data.add_set_aside(name, &cells))?;
    Ok(data)
}

pub fn set_test(data: &mut Dataset, cells: Cells, labels: &Labels) -> Parsed<()> {
    data.set_test(cells, labels)
}

pub fn set_groups(data: &mut Dataset, names: &[String]) -> Parsed<()> {
    data.set_groups(names)
}

pub fn set_test_groups(data: &mut Dataset, names: &[String]) -> Parsed<()> {
    data.set_test_groups(names)
}

pub fn set_unlabelled(data: &mut Dataset, cells: Cells) -> Parsed<()> {
    data.set_unlabelled(cells)
}

/// Adds a column as for [`Table::set_aside`].
pub fn set_aside(data: &mut Dataset, name: String, cells: &[String]) -> Parsed<()> {
    data.add_set_aside(name, cells)
}

/// For warnings that name a cell.
pub fn set_file(data: &mut Dataset, path: &std::path::Path) {
    data.file_name = path.file_name().map(|name| show(name.as_ref()));
}

/// For a set whose files had their published checksums, so that its rows need no checks and no hashing.
pub fn mark_published(data: &mut Dataset, hash: String) {
    data.published = true;
    data.hash = hash.into();
}

/// The content of a stored layout, once the preprocessing beside it is known to suit it.
pub fn checked_layout<'a>(layout: &'a Layout, preprocessing: &Preprocessing) -> Parsed<&'a FileLayout> {
    preprocessing.check(layout.0.features).map(|()| &layout.0)
}

pub fn inputs(cells: &Cells, layout: &Layout, preprocessing: &Preprocessing) -> Parsed<Inputs> {
    Inputs::prepared(cells, layout, preprocessing)
}
