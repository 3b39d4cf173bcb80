//! Settings and their values, in the words of a figure.

use std::collections::HashSet;
use std::path::Path;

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

/// Each of a key's distinct values as text. Paths lose their folders, unless only those tell them apart.
pub(crate) fn without_folders(key: &str, values: &[Value]) -> Vec<String> {
    let whole: Vec<String> = values.iter().map(plain).collect();
    if !["data.source", "data.test", "data.unlabelled"].contains(&key) {
        return whole;
    }
    let name = |path: &String| Path::new(path).file_name().map_or(path.clone(), |name| name.display().to_string());
    let names: Vec<String> = whole.iter().map(name).collect();
    if names.iter().collect::<HashSet<_>>().len() == names.len() { names } else { whole }
}

/// A label for each of a key's distinct values.
pub(crate) fn value_labels(key: &str, values: &[Value]) -> Vec<String> {
    let spelt = |text: String| printable(value_name(key, &text));
    without_folders(key, values).into_iter().map(spelt).collect()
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
