//! How certificates are put into words, alike in summaries, tables and reports.

use nonvac_bounds::{Certificate, Evidence, Kind, Subject, Unlabelled, round_up};
use nonvac_core::{Concern, Warning};
use nonvac_experiment::{Record, one_line};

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

/// A complexity measure, to so many significant `digits`. One that is very large or small gets an exponent.
pub fn measure(value: f64, digits: usize) -> String {
    let with_exponent = format!("{value:.*e}", digits - 1);
    let rounded: f64 = with_exponent.parse().unwrap_or(value);
    if rounded == 0.0 {
        "0".to_owned()
    } else if (1e-3..1e5).contains(&rounded.abs()) {
        let decimals = digits as f64 - 1.0 - rounded.abs().log10().floor();
        format!("{rounded:.*}", decimals.max(0.0) as usize)
    } else {
        with_exponent
    }
}

/// A net other than the trained one, in words that need no glossary.
pub fn other_net(net: Subject) -> String {
    match net {
        Subject::Scout => "a second net, which trained without the held-out rows".to_owned(),
        Subject::Twin => "a second net, which trained without the easier held-out rows".to_owned(),
        Subject::Prior => "the prefix net, which trained on the first part of the rows only".to_owned(),
        other => other.meaning().to_owned(),
    }
}

/// A doubt about the data, as a line of a summary.
pub fn warning(warning: &Warning) -> String {
    let start = if warning.concern() == Concern::Repeats { "Note" } else { "Warning" };
    one_line(&format!("{start}: {warning}"))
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
pub fn aligned(rows: &[impl AsRef<[String]>]) -> Vec<String> {
    let mut widths: Vec<usize> = Vec::new();
    for row in rows {
        widths.resize(widths.len().max(row.as_ref().len()), 0);
        for (width, cell) in widths.iter_mut().zip(row.as_ref()) {
            *width = cell.chars().count().max(*width);
        }
    }
    let line = |row: &[String]| {
        let padded: String = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        padded.trim_end().to_owned()
    };
    rows.iter().map(|row| line(row.as_ref())).collect()
}

/// "a", "a and b", "a, b and c".
pub fn listed(names: &[&str]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}

/// Text for a CSV cell. Spreadsheets run one that starts like a formula, unless an apostrophe comes first.
pub fn spreadsheet_text(text: &str) -> String {
    let text = one_line(text);
    let is_number = text.parse().is_ok_and(f64::is_finite);
    if !is_number && text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

/// "1 run", "2 runs".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
