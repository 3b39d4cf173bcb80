//! What a reader is asked for, and what it gives.

use crate::cells::Cells;
use crate::labels::Labels;
use crate::layout::Layout;
use crate::matrix::Matrix;

/// What the caller knows and wants.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request<'a> {
    pub label: Option<&'a str>,
    pub header: Option<bool>,
    pub drop: &'a [String],
    /// The training file's layout, when this file is another one.
    pub like: Option<&'a Layout>,
    pub ignore_labels: bool,
}

impl<'a> Request<'a> {
    /// For rows that a trained net is to label.
    pub fn unlabelled(like: &'a Layout) -> Self {
        Self { like: Some(like), ignore_labels: true, ..Self::default() }
    }
}

/// Rows as one file gave them.
pub(crate) struct Table {
    pub cells: Cells,
    pub labels: Option<Labels>,
    pub layout: Layout,
    /// What the reader skipped or inferred.
    pub notes: Vec<String>,
    /// What it may have got wrong.
    pub doubts: Vec<String>,
}

impl Table {
    pub fn new(matrix: Matrix, labels: Option<Labels>) -> Self {
        Self { cells: matrix.into(), labels, layout: Layout::default(), notes: Vec::new(), doubts: Vec::new() }
    }
}

/// An archive or a folder can hold test rows too.
pub(crate) struct Tables {
    pub main: Table,
    pub test: Option<Table>,
}

impl From<Table> for Tables {
    fn from(main: Table) -> Self {
        Self { main, test: None }
    }
}

impl Tables {
    /// Reads the parts that `request` needs. Any file but the training file gives its test part, if it has one.
    pub(super) fn choose<P, E>(
        train: Option<P>,
        test: Option<P>,
        request: Request,
        mut read: impl FnMut(P) -> Result<Table, E>,
    ) -> Result<Option<Self>, E> {
        let (main, test) = if request.like.is_some() { (test.or(train), None) } else { (train, test) };
        main.map(|main| Ok(Self { main: read(main)?, test: test.map(read).transpose()? })).transpose()
    }
}
