//! What is known of a data set without its rows.

use serde::{Deserialize, Serialize};

/// A data set's size and identity.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Facts {
    /// SHA-256 of the cells and class numbers in row order. Format, path and the classes' names are no part of it.
    pub hash: String,
    /// The number of training rows.
    pub rows: usize,
    /// Without the constant feature. For an encoded table it is the number that all training rows would give, and a
    /// task's may differ.
    pub features: usize,
    /// The number of classes.
    pub classes: usize,
    /// The number of test rows.
    pub test_rows: usize,
    /// The number of unlabelled rows.
    pub unlabelled_rows: usize,
    /// Whether categories or fill values are fitted on the prefix.
    #[serde(default)]
    pub encoded: bool,
    /// The shape of a row, if it has several axes, as an image does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub axes: Vec<usize>,
    /// The number of groups that the training rows come in, if they do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub groups: Option<usize>,
}
