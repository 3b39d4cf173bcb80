//! A run's result in words, for a person who has not read the paper. Every line is safe to print on a terminal.

mod advice;
mod certificates;
mod classes;
mod opening;
pub mod page;
mod reading;
mod terms;

use std::collections::BTreeMap;

use nonvac_bounds::{Certificate, Kind, Subject};
use nonvac_experiment::{MeasureName, Record, one_line};
use serde_json::Value;

use self::reading::Bounds;
pub use self::reading::Detail;
use crate::caveats::{encoders, stopped_short};
use crate::wording::{self, count, duration};
pub use crate::wording::{warning, withheld};

/// The result of a run, a line at a time, with its [main certificates](Detail::Brief).
pub fn of(record: &Record) -> Vec<String> {
    in_detail(record, &[], Detail::Brief)
}

/// The same with the certificates that `detail` asks for. `chosen` are the settings that a pilot chose.
pub fn in_detail(record: &Record, chosen: &[(String, Value)], detail: Detail) -> Vec<String> {
    let bounds = Bounds::of(record, detail);
    let opening = opening::what_was_done(record, chosen);
    let warnings = record.typed_warnings().iter().map(warning).collect();
    if record.certificates.is_empty() {
        return joined([opening, withheld(record), terms::nets(record, bounds), measures(record), warnings]);
    }
    joined([
        opening,
        withheld(record),
        certificates::headline(bounds),
        certificates::table(bounds, record.test_error),
        terms::nets(record, bounds),
        classes::bounds(bounds, &record.classes),
        classes::errors(record),
        measures(record),
        terms::parts(bounds, record.config.twin.threshold.is_none()),
        terms::assumptions(record, bounds),
        opening::claim(record),
        advice::of(record, bounds),
        warnings,
        certificates::the_rest(bounds),
    ])
}

fn measures(record: &Record) -> Vec<String> {
    if record.measures.is_empty() {
        return Vec::new();
    }
    let mut rows = vec![["measure".to_owned(), "value, which is no bound".to_owned()]];
    for name in MeasureName::in_shown_order(record.measures.keys()) {
        let value = record.measures[name.as_str()].map(|value| wording::measure(value, 4));
        rows.push([name.to_string(), value.unwrap_or_else(|| "not finite".to_owned())]);
    }
    wording::aligned(&rows)
}

/// The summary of certificates that a caller has seen through for itself, such as those of another library's model.
/// `run` is the run that they were measured in, if there was one.
pub fn of_certificates(
    certificates: &BTreeMap<Kind, Certificate>,
    commonest_class_error: Option<f64>,
    run: Option<&Record>,
) -> Vec<String> {
    let bounds = Bounds::apart_from_a_run(certificates, commonest_class_error);
    let classes: Vec<String> = certificates.values().take(1).flat_map(|it| it.by_class.keys().cloned()).collect();
    let meaning = |net: Subject| format!("The {} is {}.", net.title(), net.meaning());
    let withheld = run.map(withheld).unwrap_or_default();
    if certificates.is_empty() {
        return joined([withheld]);
    }
    joined([
        withheld,
        certificates::headline(bounds),
        certificates::table(bounds, run.and_then(|run| run.test_error)),
        bounds.subjects().into_iter().map(meaning).collect(),
        classes::bounds(bounds, &classes),
        terms::parts(bounds, run.is_some_and(|run| run.config.twin.threshold.is_none())),
        terms::common_assumptions(bounds).into_iter().chain(encoders(run)).collect(),
        run.map_or_else(|| classes::lack_of_rows(bounds), advice),
    ])
}

/// What would help each bound that is loose, vacuous or useless.
pub fn advice(record: &Record) -> Vec<String> {
    joined([advice::of(record, Bounds::of(record, Detail::AllCertificates))])
}

fn joined(paragraphs: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let paragraphs: Vec<Vec<String>> = paragraphs.into_iter().filter(|lines| !lines.is_empty()).collect();
    paragraphs.join(&String::new()).iter().map(|line| one_line(line)).collect()
}

/// A run in one line of a sweep.
pub fn in_brief(record: &Record) -> String {
    let withheld = Kind::in_shown_order(record.withheld.keys().copied()).into_iter().map(|it| format!("{it} WITHHELD"));
    let word = record.config.data.independent.then(|| "independent by your word".to_owned());
    let encoder = record.config.data.encoder.as_ref().map(|name| format!("unseen by {name} by your word"));
    let bounds = Bounds::of(record, Detail::AllCertificates).in_order().map(|(kind, certificate)| {
        let star = if certificate.assumes_star() { "⋆" } else { "" };
        format!("{kind}{star} {}", wording::bound(certificate.bound))
    });
    let test = record.test_error.map(|error| format!("test error {error:.3}"));
    let converged = if stopped_short(record) { " (not converged)" } else { "" };
    let effort = [count(record.epochs as usize, "epoch") + converged, duration(record.seconds.values().sum())];
    withheld.chain(bounds).chain(word).chain(encoder).chain(test).chain(effort).collect::<Vec<_>>().join(", ")
}

/// The certificate that a run is summed up by. It is the first kind that was asked for in a fixed order, and never
/// the lowest bound, because the best of several has a lower confidence.
pub fn headline(record: &Record) -> Option<(Kind, &Certificate)> {
    Bounds::of(record, Detail::AllCertificates).in_order().next()
}
