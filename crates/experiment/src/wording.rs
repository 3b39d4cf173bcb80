//! How certificates are put into words, alike in summaries, tables and reports.

use nonvac_bounds::{Certificate, Evidence, Kind, STAR, Unlabelled, round_up};

use crate::record::Record;

/// What every certificate needs.
pub const IID: &str = "Every bound assumes independent, identically distributed rows.";

/// What takes its place where the rows come in groups.
pub const GROUPS_MEAN: &str = "With groups, a bound assumes independent, identically distributed groups. An error is \
    then the share of a new group's rows that are wrong, so each group counts alike, whatever its size.";

/// What assumption ⋆ says.
pub const STAR_MEANS: &str =
    "the net errs at most twice as often as its stochastic version, which training data cannot prove";

/// What must be said wherever `spectral` is shown.
pub const SPECTRAL_MEANS: &str =
    "spectral is for comparison, and is no guarantee: its constants were not checked against their source.";

/// A bound, rounded up, and marked if it says nothing.
pub fn bound(value: f64) -> String {
    format!("{}{}", round_up(value, 3), vacuous_mark(value))
}

pub(crate) fn vacuous_mark(bound: f64) -> &'static str {
    if bound < 1.0 { "" } else { " (vacuous)" }
}

/// A confidence as a percentage, rounded down.
pub fn confidence(value: f64) -> String {
    // 1 − 0.025 − 0.01 falls one rounding error short of 0.965.
    format!("{:.1}%", (value * 1000.0 + 1e-9).floor() / 10.0)
}

/// Whether the certificate rests on assumption ⋆.
pub fn assumes_star(certificate: &Certificate) -> bool {
    certificate.assumes.iter().any(|assumption| assumption == STAR)
}

/// A sentence for each reason why some of a run's bounds are withheld.
pub fn withheld(record: &Record) -> Vec<String> {
    let sentence = |(kinds, reason): (Vec<Kind>, &str)| {
        format!("WITHHELD ({}): {reason}.", kinds.into_iter().map(Kind::name).collect::<Vec<_>>().join(", "))
    };
    record.reasons_to_withhold().into_iter().map(sentence).collect()
}

/// Whether the test set agrees with assumption ⋆, where the certificate needs it and there is a test set.
pub fn star_holds(certificate: &Certificate, test_error: Option<f64>) -> Option<bool> {
    Some(test_error? <= 2.0 * certificate.stochastic_test_error()?)
}

/// Where a `disagreement` certificate's unlabelled rows came from, and what is asked of them.
pub fn unlabelled_rows(certificate: &Certificate) -> Option<&'static str> {
    let Evidence::Disagreement(evidence) = &certificate.evidence else { return None };
    Some(match evidence.unlabelled {
        Unlabelled::TestInputs => {
            "disagreement took the test inputs as its unlabelled rows. They must have guided no choice."
        }
        Unlabelled::Supplied => "disagreement needs its unlabelled rows to be fresh, and to have guided no choice.",
    })
}

/// A length of time, in the unit that suits it.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..10.0 => format!("{seconds:.1} s"),
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        _ => format!("{:.1} days", seconds / 86_400.0),
    }
}

/// Rows as lines, with their columns aligned.
pub fn aligned<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> Vec<String> {
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; COLUMNS]| {
        let padded: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        padded.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// "1 run", "2 runs".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A name for a dotted key that a reader of the paper would know, or else the key.
pub fn setting_name(key: &str) -> &str {
    match key {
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
        other => other,
    }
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
