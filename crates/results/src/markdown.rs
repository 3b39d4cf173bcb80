//! The pieces of a generated table.

use nonvac_bounds::round_up;
use nonvac_experiment::Tau;
use nonvac_report::labels::value_name;

/// A Markdown table. Every cell is a number or one of our own words, so nothing needs escaping.
pub fn table(headings: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let headings: Vec<&str> = headings.iter().map(AsRef::as_ref).collect();
    let head = [headings.join(" | "), vec!["---"; headings.len()].join(" | ")];
    head.into_iter().chain(rows.into_iter().map(|row| row.join(" | "))).map(|line| format!("| {line} |\n")).collect()
}

pub fn bound(value: Option<f64>) -> String {
    value.map_or("–".to_owned(), |value| round_up(value, 3))
}

pub fn error(value: Option<f64>) -> String {
    value.map_or("–".to_owned(), |value| format!("{value:.3}"))
}

pub fn signed(value: f64) -> String {
    format!("{value:+.2}").replace('-', "−")
}

pub fn tau(tau: Option<Tau>) -> String {
    tau.map_or("–".to_owned(), |tau| signed(tau.value))
}

/// Such as "SHEL, binary MNIST".
pub fn pair_name(activation: &str, source: &str, binary: bool) -> String {
    let data = match source {
        "fashion" => "Fashion".to_owned(),
        "cifar10" => "CIFAR-10".to_owned(),
        _ => source.to_uppercase(),
    };
    format!("{}, {}{data}", activation_name(activation), if binary { "binary " } else { "" })
}

pub fn activation_name(activation: &str) -> String {
    value_name("model.activation", activation).to_owned()
}
