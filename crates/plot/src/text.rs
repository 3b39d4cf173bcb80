//! Settings and their values, in the words of a figure.

use nonvac_experiment::Figure;
use nonvac_experiment::wording::{setting_name, value_name};
use serde_json::Value;

/// `text` without the characters that XML forbids, or that would break or reorder a line.
pub(crate) fn printable(text: &str) -> String {
    nonvac_experiment::one_line(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// A value as it would be typed, without quotes or a needless `.0`.
pub(crate) fn plain(value: &Value) -> String {
    match value {
        Value::Null => "unset".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string().trim_end_matches(".0").to_owned(),
    }
}

/// Each of a key's distinct values as text. Paths keep only the folders that tell them apart.
pub(crate) fn without_folders(key: &str, values: &[Value]) -> Vec<String> {
    Figure::short_paths(key, values).iter().map(plain).collect()
}

/// A short label for each of a key's distinct values.
pub(crate) fn value_labels(key: &str, values: &[Value]) -> Vec<String> {
    let spelt = |text: String| printable(value_name(key, &text));
    without_folders(key, &Figure::short_numbers(values)).into_iter().map(spelt).collect()
}

/// A value's label with as much of its key as a reader needs: "GELU", but "width 100".
pub(crate) fn phrase(key: &str, label: &str) -> String {
    match (key, label) {
        ("data.source" | "model.activation", _) => label.to_owned(),
        ("data.binary", "true") => "binary".to_owned(),
        ("data.binary", "false") => "multi-class".to_owned(),
        _ => format!("{} {label}", setting_name(key)),
    }
}
