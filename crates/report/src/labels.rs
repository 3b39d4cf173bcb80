//! Settings and their values, in the words of a figure or a page.

use nonvac_experiment::Config;
use serde_json::Value;

use crate::short_numbers::short_numbers;
use crate::short_paths::short_paths;

/// A dotted key in the words that a reader of the paper would know. Text that is no key stays as it is.
pub fn setting_name(key: &str) -> String {
    let name = match key {
        "data.source" => "data set",
        "data.binary" => "binary",
        "data.train_rows" => "training rows",
        "data.relabel" => "share of labels redrawn",
        "model.name" => "model",
        "model.version" => "model version",
        "model.activation" => "activation",
        "model.width" => "width",
        "model.beta" => "β",
        "model.depth" => "hidden layers",
        "model.kernel" => "kernel",
        "train.warmup" => "warm-up",
        "train.max_epochs" => "epochs",
        "train.learning_rate" => "learning rate",
        "train.momentum" => "momentum",
        "train.weight_decay" => "weight decay",
        "train.batch_size" => "batch size",
        "train.seed" => "seed",
        "coupling.prefix" => "prefix share",
        "coupling.lag" => "lag",
        "twin.held_out" => "share held out",
        "twin.threshold" => "γ",
        _ if !Config::keys().any(|known| known == key) => key,
        _ => {
            // These tables' keys are clear without the table's name.
            let field = ["data.", "model.", "train."].into_iter().find_map(|table| key.strip_prefix(table));
            return field.unwrap_or(key).replace(['.', '_'], " ");
        }
    };
    name.to_owned()
}

/// The paper's spelling of a setting's value, or else the value.
pub fn value_name<'a>(key: &str, value: &'a str) -> &'a str {
    match (key, value) {
        ("data.source", "mnist") => "MNIST",
        ("data.source", "fashion") => "Fashion-MNIST",
        ("data.source", "cifar10") => "CIFAR-10",
        ("model.activation", "gelu") => "GELU",
        ("model.activation", "shel") => "SHEL",
        ("model.activation", "relu") => "ReLU",
        _ => value,
    }
}

/// `text` without the characters that XML forbids, or that would break or reorder a line.
pub fn printable(text: &str) -> String {
    nonvac_experiment::one_line(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// A value as it would be typed, without quotes or a needless `.0`.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => "unset".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string().trim_end_matches(".0").to_owned(),
    }
}

/// Each of a key's distinct values as text. Paths keep only the folders that tell them apart.
pub(crate) fn without_folders(key: &str, values: &[Value]) -> Vec<String> {
    short_paths(key, values).iter().map(plain).collect()
}

/// Stands for the width and the activation of a probe, which has neither.
const PROBE: &str = "linear probe";

/// A short label for each of a key's distinct values.
pub(crate) fn value_labels(key: &str, values: &[Value]) -> Vec<String> {
    let label = |(value, text): (&Value, String)| match (key, value) {
        ("model.width" | "model.activation", Value::Null) => PROBE.to_owned(),
        _ => printable(value_name(key, &text)),
    };
    values.iter().zip(without_folders(key, &short_numbers(values))).map(label).collect()
}

/// A value's label with as much of its key as a reader needs: "GELU", but "width 100".
pub(crate) fn phrase(key: &str, label: &str) -> String {
    match (key, label) {
        ("data.source" | "model.activation", _) | ("model.width", PROBE) => label.to_owned(),
        ("data.binary", "true") => "binary".to_owned(),
        ("data.binary", "false") => "multi-class".to_owned(),
        _ => format!("{} {label}", setting_name(key)),
    }
}
