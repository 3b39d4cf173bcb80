//! A run's result in words, for a person who has not read the paper. Every line is safe to print on a terminal.

mod advice;
mod certificates;
mod classes;
mod opening;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod page;
mod reading;

use std::collections::BTreeMap;

use nonvac_bounds::{Certificate, Kind, Subject};
use nonvac_data::{Concern, Warning};
pub use nonvac_experiment::wording::withheld;
use nonvac_experiment::wording::{self, count, duration};
use nonvac_experiment::{Record, Yardstick, one_line};
use serde_json::Value;

use self::reading::{Bounds, stopped_short};

/// The whole result of a run, a line at a time.
pub fn of(record: &Record) -> Vec<String> {
    with_choices(record, &[])
}

/// `chosen` are the settings that a pilot chose.
pub(crate) fn with_choices(record: &Record, chosen: &[(String, Value)]) -> Vec<String> {
    let opening = opening::what_was_done(record, chosen);
    let warnings = record.typed_warnings().iter().map(typed_warning).collect();
    if record.certificates.is_empty() {
        return joined([opening, withheld(record), certificates::nets(record), warnings]);
    }
    joined([
        opening,
        withheld(record),
        certificates::headline(Bounds::of(record)),
        certificates::table(Bounds::of(record)),
        certificates::nets(record),
        classes::bounds(Bounds::of(record), &record.classes),
        classes::errors(record),
        certificates::parts(Bounds::of(record)),
        certificates::assumptions(record),
        opening::claim(record),
        advice::of(record),
        warnings,
    ])
}

/// The summary of certificates that belong to no run, such as those of another library's model.
pub fn of_certificates(certificates: &BTreeMap<Kind, Certificate>, commonest_class_error: Option<f64>) -> Vec<String> {
    let bounds = apart_from_a_run(certificates, commonest_class_error);
    let classes: Vec<String> = certificates.values().take(1).flat_map(|it| it.by_class.keys().cloned()).collect();
    let meaning = |net: Subject| format!("The {} is {}.", net.title(), net.meaning());
    joined([
        certificates::headline(bounds),
        certificates::table(bounds),
        bounds.subjects().into_iter().map(meaning).collect(),
        classes::bounds(bounds, &classes),
        certificates::parts(bounds),
        certificates::common_assumptions(bounds),
        classes::lack_of_rows(bounds),
    ])
}

fn apart_from_a_run(certificates: &BTreeMap<Kind, Certificate>, commonest_class_error: Option<f64>) -> Bounds<'_> {
    let yardstick = commonest_class_error.map_or(Yardstick::Overall(None), Yardstick::Either);
    Bounds { certificates, yardstick, own_net: Subject::Net }
}

/// What would help each bound that is loose, vacuous or useless.
pub fn advice(record: &Record) -> Vec<String> {
    joined([advice::of(record)])
}

fn joined(paragraphs: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let paragraphs: Vec<Vec<String>> = paragraphs.into_iter().filter(|lines| !lines.is_empty()).collect();
    paragraphs.join(&String::new()).iter().map(|line| one_line(line)).collect()
}

/// A run in one line of a sweep.
pub fn in_brief(record: &Record) -> String {
    let withheld = Kind::in_shown_order(record.withheld.keys().copied()).into_iter().map(|it| format!("{it} WITHHELD"));
    let word = record.config.data.independent.then(|| "independent by your word".to_owned());
    let bounds = Bounds::of(record).in_order().map(|(kind, certificate)| {
        let star = if wording::assumes_star(certificate) { "⋆" } else { "" };
        format!("{kind}{star} {}", wording::bound(certificate.bound))
    });
    let test = record.test_error.map(|error| format!("test error {error:.3}"));
    let converged = if stopped_short(record) { " (not converged)" } else { "" };
    let effort = [count(record.epochs as usize, "epoch") + converged, duration(record.seconds.values().sum())];
    withheld.chain(bounds).chain(word).chain(test).chain(effort).collect::<Vec<_>>().join(", ")
}

/// One of a record's warnings, as a summary prints it.
pub fn warning(text: &str) -> String {
    typed_warning(&Warning::stored(None, text))
}

/// The same, for a warning that knows its concern.
pub fn typed_warning(warning: &Warning) -> String {
    let start = match warning.concern() {
        Concern::Repeats => "Note",
        _ => "Warning",
    };
    one_line(&format!("{start}: {warning}"))
}

/// The certificate that a run is summed up by. It is the first kind that was asked for in a fixed order, and never
/// the lowest bound, because the best of several has a lower confidence.
pub fn headline(record: &Record) -> Option<(Kind, &Certificate)> {
    Bounds::of(record).in_order().next()
}
