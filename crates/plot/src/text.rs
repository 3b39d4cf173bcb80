//! Settings and their values, in the words of a figure.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

/// `text` without the characters that XML forbids, or that would break or reorder a line.
pub(crate) fn printable(text: &str) -> String {
    nonvac_experiment::one_line(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// A name for a dotted key that a reader of the paper would know, or else the key.
pub(crate) fn setting_name(key: &str) -> &str {
    match key {
        "data.source" => "data set",
        "data.binary" => "binary",
        "data.train_rows" => "training rows",
        "data.relabel" => "share of labels redrawn",
        "model.activation" => "activation",
        "model.width" => "width",
        "model.beta" => "β",
        "model.depth" => "hidden layers",
        "train.learning_rate" => "learning rate",
        "train.momentum" => "momentum",
        "train.batch_size" => "batch size",
        "train.seed" => "seed",
        "coupling.prefix" => "prefix share",
        "twin.held_out" => "share held out",
        other => other,
    }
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

/// A label for each of a key's distinct values, with the paper's spelling of names.
pub(crate) fn value_labels(key: &str, values: &[Value]) -> Vec<String> {
    let spelt = |(value, text): (&Value, String)| match (key, value.as_str()) {
        ("data.source", Some("mnist")) => "MNIST".to_owned(),
        ("data.source", Some("fashion")) => "Fashion-MNIST".to_owned(),
        ("data.source", Some("cifar10")) => "CIFAR-10".to_owned(),
        ("model.activation", Some("gelu" | "shel")) => text.to_uppercase(),
        ("model.activation", Some("relu")) => "ReLU".to_owned(),
        _ => printable(&text),
    };
    values.iter().zip(without_folders(key, values)).map(spelt).collect()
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
