//! Where a data set is, and how it is to be read. `nonvac-data` does the reading.

use std::path::PathBuf;

use crate::named::Named;

/// Where training rows come from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// A published set.
    Named(Named),
    /// A file or a folder. Its content tells its format.
    Path(PathBuf),
}

/// What to read, and how.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source {
    /// Where the training rows are.
    pub origin: Origin,
    /// A table's label column: a name from its header, `first`, `last`, or a number counted from 1. One-hot
    /// columns are given by the start of their names, or as a range such as `5-7`.
    pub label: Option<String>,
    /// Whether a table's first row names its columns. `None` looks at the row.
    pub header: Option<bool>,
    /// Test rows, in place of any that come with `origin`.
    pub test: Option<PathBuf>,
    /// Fresh rows whose labels are not needed.
    pub unlabelled: Option<PathBuf>,
    /// Columns to ignore, each by its name, `first`, `last`, or its number.
    pub drop: Vec<String>,
    /// The column that names each row's group, given likewise. For images it is `name` or `folder`.
    pub group: Option<String>,
}

impl From<Origin> for Source {
    fn from(origin: Origin) -> Self {
        Self { origin, label: None, header: None, test: None, unlabelled: None, drop: Vec::new(), group: None }
    }
}
