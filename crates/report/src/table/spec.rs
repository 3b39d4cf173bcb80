//! What a user may choose about a table.

use nonvac_bounds::Kind;
use nonvac_experiment::Names;

/// Which table to make. The default is every column of the means over seeds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TableSpec {
    /// Whether each row is the best run of a group, and not a mean.
    pub best: bool,
    /// The certificate that ranks the runs.
    pub by: Option<Kind>,
    /// The columns to show, in this order. Empty for all.
    pub columns: Vec<String>,
    /// The user's words for columns and for settings' values.
    pub names: Names,
    /// The words above the table.
    pub caption: Option<String>,
    /// What LaTeX's `\ref` calls the table.
    pub label: Option<String>,
    /// Whether LaTeX's rules are those of the package booktabs.
    pub booktabs: bool,
}

impl TableSpec {
    /// A label cannot be escaped, so it must be harmless as it is.
    pub(super) fn check_label(&self) -> Result<(), String> {
        let is_plain = |label: &str| label.chars().all(|c| c.is_ascii_alphanumeric() || ":-_.".contains(c));
        match &self.label {
            Some(label) if label.is_empty() || !is_plain(label) => {
                Err(format!("the label {label:?} must consist of ASCII letters, digits, ':', '-', '_' and '.'"))
            }
            Some(_) if self.caption.is_none() => Err("a label needs a caption, which gives the number".to_owned()),
            _ => Ok(()),
        }
    }
}
