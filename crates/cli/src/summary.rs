//! A run's result, for a person who has not read the paper.

use std::collections::BTreeMap;

use nonvac_bounds::{Certificate, Kind, STAR, Subject, round_up};
use nonvac_experiment::Record;
use nonvac_experiment::wording::{self, STAR_MEANS, count};

use crate::terminal::{aligned, duration};

/// The whole result of a run. `place` says where it is kept.
pub(crate) fn of_run(record: &Record, place: &str) -> Vec<String> {
    let config = &record.config;
    let mut lines = vec![format!(
        "A {} net of width {} on {}{}, trained for {}.",
        config.model.activation.to_uppercase(),
        config.model.width,
        config.data.source,
        if config.data.binary { " (two classes)" } else { "" },
        count(record.epochs as usize, "epoch"),
    )];
    if !record.converged {
        lines.push(format!(
            "It has NOT CONVERGED: train.max_epochs came before a loss of {}. The bounds hold all the same.",
            config.train.stop_loss
        ));
    }
    lines.push(String::new());
    lines.extend(of_certificates(&record.certificates, record.test_error));
    lines.push(String::new());

    lines.extend(of_errors(record.train_error, record.test_error, record.prior_test_error, &record.warnings));
    lines.push(place.to_owned());
    lines
}

/// The measured errors, then the warnings.
pub(crate) fn of_errors(train: f64, test: Option<f64>, prior: Option<f64>, warnings: &[String]) -> Vec<String> {
    let test = test.map_or("There is no test set.".to_owned(), |error| format!("Test error {error:.4}."));
    let prior = prior.map(|error| format!(" The prefix net's test error is {error:.4}."));
    let errors = format!("{test} Training error {train:.4}.{}", prior.unwrap_or_default());
    [errors].into_iter().chain(warnings.iter().map(|warning| format!("Warning: {warning}"))).collect()
}

/// The leading bound in words, then each bound with what it assumes and what it is made of.
pub(crate) fn of_certificates(certificates: &BTreeMap<Kind, Certificate>, test_error: Option<f64>) -> Vec<String> {
    let shown = in_order(certificates);
    let mut lines: Vec<String> = shown.first().map(headline).into_iter().collect();

    let mut table = vec![["certificate", "bound", "confidence", "about", "assumes"].map(str::to_owned)];
    table.extend(shown.iter().map(|&(kind, certificate)| {
        [
            kind.to_string(),
            wording::bound(certificate.bound),
            wording::confidence(certificate.confidence),
            subject(certificate).to_owned(),
            assumptions(certificate),
        ]
    }));
    lines.push(String::new());
    lines.extend(aligned(&table));

    lines.extend([String::new(), "What each bound is made of:".to_owned()]);
    let parts = shown.iter().map(|&(kind, certificate)| {
        let costs = certificate.breakdown.iter().map(|cost| format!("{} {:.3}", cost.term, cost.cost));
        [kind.to_string(), costs.collect::<Vec<_>>().join(" + ")]
    });
    lines.extend(aligned(&parts.collect::<Vec<_>>()));

    lines.extend([
        String::new(),
        "Each confidence is for that bound alone. i.i.d.: independent draws from one distribution.".to_owned(),
    ]);
    if shown.iter().any(|(_, certificate)| certificate.certifies == Subject::Prior) {
        lines.push("The prefix net is a second net, trained on the first part of the rows only.".to_owned());
    }
    lines.extend(certificates.values().filter_map(wording::unlabelled_rows).map(str::to_owned));
    lines.extend(star_check(&shown, test_error));
    lines.extend(
        shown.iter().filter_map(|(kind, certificate)| Some(format!("{kind} is vacuous: {}.", certificate.advice()?))),
    );
    lines
}

/// A run in one line of a sweep.
pub(crate) fn in_brief(record: &Record) -> String {
    let bounds = in_order(&record.certificates).into_iter().map(|(kind, certificate)| {
        let star = if wording::assumes_star(certificate) { "⋆" } else { "" };
        format!("{kind}{star} {}", wording::bound(certificate.bound))
    });
    let test = record.test_error.map(|error| format!("test error {error:.3}"));
    let converged = if record.converged { "" } else { " (not converged)" };
    let effort = [count(record.epochs as usize, "epoch") + converged, duration(record.seconds.values().sum())];
    bounds.chain(test).chain(effort).collect::<Vec<_>>().join(", ")
}

fn in_order(certificates: &BTreeMap<Kind, Certificate>) -> Vec<(Kind, &Certificate)> {
    Kind::shown().filter_map(|kind| Some((kind, certificates.get(&kind)?))).collect()
}

/// Always the first kind and never the lowest bound, because the best of several has a lower confidence.
fn headline(&(kind, certificate): &(Kind, &Certificate)) -> String {
    let (subject, bound) = (subject(certificate), round_up(certificate.bound, 3));
    if certificate.bound >= 1.0 {
        return format!("The {kind} bound is {bound}, which is vacuous: it says nothing about the {subject}'s error.");
    }
    format!(
        "With {} confidence, the {subject}'s true error is at most {bound} ({kind}{}).",
        wording::confidence(certificate.confidence),
        if wording::assumes_star(certificate) { ", if ⋆ holds" } else { "" },
    )
}

fn subject(certificate: &Certificate) -> &'static str {
    certificate.certifies.title()
}

fn assumptions(certificate: &Certificate) -> String {
    let further = certificate.assumes.iter().map(|assumption| if assumption == STAR { "⋆" } else { assumption });
    ["i.i.d. rows"].into_iter().chain(further).collect::<Vec<_>>().join(", ")
}

fn star_check(shown: &[(Kind, &Certificate)], test_error: Option<f64>) -> Vec<String> {
    let check = |&(kind, certificate): &(Kind, &Certificate)| {
        let (Some(net), Some(stochastic)) = (test_error, certificate.stochastic_test_error()) else {
            return format!("  {kind}: there is no test set to check it on.");
        };
        let verdict = match wording::star_holds(certificate, test_error) {
            Some(true) => "agrees",
            _ => "CONTRADICTS it, so do not rely on this bound",
        };
        format!("  {kind}: the test set {verdict} (net {net:.4}, stochastic version {stochastic:.4}).")
    };
    let mut lines: Vec<String> = shown.iter().filter(|pair| wording::assumes_star(pair.1)).map(check).collect();
    if !lines.is_empty() {
        lines.insert(0, format!("⋆ assumes that {STAR_MEANS}."));
    }
    lines
}
