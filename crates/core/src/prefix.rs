//! The two parts of the training rows. Only a task makes them.

use crate::rows::Rows;

/// The first training rows: all that a prior may see.
#[derive(Clone, Debug)]
pub struct Prefix(pub(crate) Rows);

impl Prefix {
    /// Its rows.
    pub fn rows(&self) -> &Rows {
        &self.0
    }
}

/// The training rows after the prefix, which no prior has seen.
#[derive(Clone, Debug)]
pub struct BoundSet {
    pub(crate) rows: Rows,
    pub(crate) start: usize,
}

impl BoundSet {
    /// Its rows.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// The index of its first row among the training rows.
    pub fn start(&self) -> usize {
        self.start
    }
}
