//! What a run remembers of its training file's columns.

use serde::{Deserialize, Serialize};

use crate::cells::Cells;
use crate::error::{Parsed, quote};
use crate::matrix::Matrix;

/// How the training file was laid out, so that test files and later inputs are read alike.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Layout(pub(crate) FileLayout);

/// What a [`Layout`] holds, which only the readers see.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileLayout {
    /// Before any encoding.
    pub features: usize,
    /// The features' names, if the file had a header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label_name: Option<String>,
    /// How many features stood before the label column.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label_position: Option<usize>,
    /// The names of the label's columns, if it was one-hot. Without a header they are empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub one_hot: Vec<String>,
    /// The features that may hold text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub texts: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<Dropped>,
    /// The text features in which each spelling is a category of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verbatim: Vec<Verbatim>,
    /// The index of a LIBSVM file's first feature.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_index: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verbatim {
    pub feature: usize,
    /// Its categories that elsewhere mean a missing value, such as `NA`.
    pub not_missing: Vec<String>,
}

/// A column that the user asked to ignore, or that holds dates or an index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dropped {
    pub name: Option<String>,
    /// Among the features, the label's columns and the dropped ones.
    pub position: usize,
}

impl Layout {
    /// The column of a table that holds the label, by its name or its number.
    pub fn label(&self) -> Option<String> {
        let own = &self.0;
        if !own.one_hot.is_empty() {
            return Some(format!("{} one-hot columns", own.one_hot.len()));
        }
        let by_number = || Some((own.slot_of(own.label_position?) + 1).to_string());
        own.label_name.as_deref().map(quote).or_else(by_number).map(|column| format!("column {column}"))
    }

    /// The features' names, if the file had a header.
    pub fn column_names(&self) -> &[String] {
        self.0.columns.as_deref().unwrap_or_default()
    }

    /// Whether `data` is laid out as this says. Rows in memory have no place for a label, and may have no names, so
    /// between them and a table only the features are compared.
    #[doc(hidden)]
    pub fn fits(&self, data: &Self) -> bool {
        let (own, other) = (&self.0, &data.0);
        if own.label_position.is_some() == other.label_position.is_some() {
            return own == other;
        }
        let is_unnamed = own.columns.iter().flatten().enumerate().all(|(at, name)| *name == format!("x{at}"));
        (own.features, &own.texts, &own.verbatim) == (other.features, &other.texts, &other.verbatim)
            && (own.columns == other.columns || is_unnamed)
    }
}

impl FileLayout {
    /// Notes how many features `cells` has, and which of them hold text.
    pub fn with_kinds_of(self, cells: &Cells) -> Self {
        Self { features: cells.matrix.columns(), texts: cells.texts.keys().copied().collect(), ..self }
    }

    pub fn check_width(&self, matrix: &Matrix) -> Parsed<()> {
        if matrix.columns() == self.features {
            return Ok(());
        }
        Err(format!("rows have {} features, but the training rows have {}", matrix.columns(), self.features))
    }

    /// Where the column at `position` among those that are kept stood, when the dropped ones are counted too.
    pub fn slot_of(&self, position: usize) -> usize {
        self.dropped.iter().fold(position, |slot, dropped| slot.saturating_add(usize::from(dropped.position <= slot)))
    }

    pub fn name(&self, feature: usize) -> Option<&str> {
        self.columns.as_ref()?.get(feature).map(String::as_str)
    }

    /// A feature's name in quotes, or its number.
    pub fn describe(&self, feature: usize) -> String {
        self.name(feature).map_or_else(|| format!("feature {}", feature + 1), quote)
    }

    /// The same as a noun: `column "age"`, or `feature 3`.
    pub fn describe_column(&self, feature: usize) -> String {
        let kind = if self.name(feature).is_some() { "column " } else { "" };
        format!("{kind}{}", self.describe(feature))
    }

    /// The features whose names call them ids.
    pub fn named_ids(&self) -> Vec<usize> {
        self.columns.iter().flatten().enumerate().filter(|(_, name)| is_id_name(name)).map(|(at, _)| at).collect()
    }
}

pub(crate) fn is_id_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.rsplit([' ', '_', '-', '.']).next();
    let camel_case =
        ["Id", "ID"].iter().filter_map(|end| name.strip_suffix(end)).any(|s| s.ends_with(char::is_lowercase));
    last_word == Some("id") || lower == "index" || camel_case
}
