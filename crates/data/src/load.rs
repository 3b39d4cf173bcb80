//! Finds and reads the files of a data set.

use std::path::{Path, PathBuf};

use crate::dataset::{Dataset, Layout};
use crate::error::{DataError, InFile};
use crate::named::Named;
use crate::preprocessing::Preprocessing;
use crate::rows::Inputs;

/// Where training rows come from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    Named(Named),
    /// A file or a folder. Its content tells its format.
    Path(PathBuf),
}

/// What to read, and how.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source {
    pub origin: Origin,
    /// A table's label column: a name from its header, `first`, `last`, or a number counted from 1.
    pub label: Option<String>,
    /// Whether a table's first row names its columns. `None` looks at the row.
    pub header: Option<bool>,
    /// Test rows, in place of any that come with `origin`.
    pub test: Option<PathBuf>,
    pub unlabelled: Option<PathBuf>,
}

impl From<Origin> for Source {
    fn from(origin: Origin) -> Self {
        Self { origin, label: None, header: None, test: None, unlabelled: None }
    }
}

/// Reads a data set. `notify` hears of slow steps, such as a download.
pub fn load(_source: &Source, _notify: &dyn Fn(&str)) -> Result<Dataset, DataError> {
    Err(DataError::Unusable("no format can be read yet".into()))
}

/// Reads rows for a trained net to label, with or without a label column, as its training file was read.
pub fn read_inputs(
    path: impl AsRef<Path>,
    layout: &Layout,
    preprocessing: &Preprocessing,
) -> Result<Inputs, DataError> {
    preprocessing.check(layout.features).map_err(DataError::Unusable)?;
    Err("no format can be read yet").in_file(path.as_ref())
}
