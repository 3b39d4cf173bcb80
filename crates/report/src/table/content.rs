//! What a table holds, before it is written in any form.

use super::cell::Cell;
use super::spec::TableSpec;

/// Rows of cells, with what must be shown above and under them. Nothing is escaped for any markup.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// The headings.
    pub columns: Vec<String>,
    /// One cell for each column.
    pub rows: Vec<Vec<Cell>>,
    /// Why some bounds are withheld. These sentences stand above the rows.
    pub void: Vec<String>,
    /// What the figures mean and what they assume.
    pub notes: Vec<String>,
    /// What was asked for.
    pub spec: TableSpec,
}
