//! The bounds, the nets that they are about, and what they assume.

use nonvac_bounds::{AUTHORS_THEOREM, Certificate, Kind, PRIOR_IS_INDEPENDENT, STAR, Subject, round_up};
use nonvac_experiment::wording::{self, STAR_MEANS, aligned};
use nonvac_experiment::{ClassErrors, Record};

use super::reading::Bounds;

pub(super) const EACH_ALONE: &str =
    "Each confidence is for that bound alone. i.i.d.: independent draws from one distribution.";
/// More would bury the rest of the summary. The record has them all.
const MOST_CLASSES: usize = 30;

pub(super) fn headline(bounds: Bounds) -> Vec<String> {
    let Some((kind, certificate)) = bounds.in_order().next() else { return Vec::new() };
    let (net, bound) = (bounds.subject(certificate).title(), round_up(certificate.bound, 3));
    let is_claimed = certificate.assumes.iter().any(|assumption| assumption == PRIOR_IS_INDEPENDENT);
    let conditions = [
        (wording::assumes_star(certificate), ", if ⋆ holds"),
        (is_claimed, ", if your claim holds"),
        (kind == Kind::Spectral, ", for comparison only"),
        (matches!(kind, Kind::Outside(_)), ", if its author's theorem and assumptions hold"),
    ];
    let conditions: String = conditions.iter().filter(|pair| pair.0).map(|pair| pair.1).collect();
    let statement = if certificate.bound >= 1.0 {
        format!("The {kind} bound is {bound}, which is vacuous: it says nothing about the {net}'s error.")
    } else {
        let confidence = wording::confidence(certificate.confidence);
        format!("With {confidence} confidence, the {net}'s true error is at most {bound} ({kind}{conditions}).")
    };
    let guessing = bounds.commonest_class_error.map(|error| match bounds.flaw(certificate) {
        Some("useless") => {
            format!("That is useless: always guessing the commonest class errs on {error:.4} of the rows.")
        }
        _ => format!("Always guessing the commonest class errs on {error:.4} of the rows."),
    });
    [statement].into_iter().chain(guessing).collect()
}

pub(super) fn table(bounds: Bounds) -> Vec<String> {
    let row = |(kind, certificate): (Kind, &Certificate)| {
        let further = certificate.assumes.iter().map(|assumption| if assumption == STAR { "⋆" } else { assumption });
        let flaw = bounds.flaw(certificate).map(|flaw| format!(" ({flaw})")).unwrap_or_default();
        [
            kind.to_string(),
            format!("{}{flaw}", round_up(certificate.bound, 3)),
            wording::confidence(certificate.confidence),
            bounds.subject(certificate).title().to_owned(),
            ["i.i.d. rows"].into_iter().chain(further).collect::<Vec<_>>().join(", "),
        ]
    };
    let heading = ["certificate", "bound", "confidence", "about", "assumes"].map(str::to_owned);
    aligned(&[heading].into_iter().chain(bounds.by_net().map(row)).collect::<Vec<_>>())
}

/// What each net is, and its measured errors.
pub(super) fn nets(record: &Record) -> Vec<String> {
    let delivered = record.config.twin.delivered;
    let own = if delivered { Subject::Twin } else { Subject::Net };
    let mut nets = Bounds::of(record).subjects();
    if nets.contains(&Subject::Twin) && !nets.contains(&Subject::Scout) {
        nets.push(Subject::Scout);
    }
    nets.retain(|&net| net != own);

    let mut lines = Vec::new();
    for net in [own].into_iter().chain(nets) {
        let meaning = match net {
            Subject::Net if record.is_claimed() => "the one that you gave",
            _ if record.is_claimed() && record.config.twin.after_prefix => "the prior that you gave",
            Subject::Twin if delivered => {
                "your net: trained on all rows but the held-out ones that the scout got right"
            }
            Subject::Scout if delivered => "a first net, trained without any held-out row",
            other => other.meaning(),
        };
        lines.push(format!("The {} is {meaning}.", net.title()));
        let test_error = if net == own { record.test_error } else { record.test_error_of(net) };
        let test = test_error.map(|error| format!("Test error {error:.4}."));
        if net == own {
            let test = test.unwrap_or_else(|| "There is no test set.".to_owned());
            lines.push(format!("  {test} Training error {:.4}.", record.train_error));
        } else {
            lines.extend(test.map(|test| format!("  {test}")));
        }
    }
    lines
}

/// A small bound can hide a rare class that is never right.
pub(super) fn errors_by_class(record: &Record) -> Vec<String> {
    let mut classes: Vec<(&String, &ClassErrors)> = record.classes.iter().zip(&record.class_errors).collect();
    if classes.is_empty() {
        return Vec::new();
    }
    let hidden = classes.len().saturating_sub(MOST_CLASSES);
    if hidden > 0 {
        let rate = |errors: &ClassErrors| errors.scout_errors as f64 / errors.held_out.max(1) as f64;
        classes.sort_by(|a, b| rate(b.1).total_cmp(&rate(a.1)));
        classes.truncate(MOST_CLASSES);
    }
    let has_test = record.test_error.is_some();
    let share = |errors: u64, rows: u64| match rows {
        0 => "no rows".to_owned(),
        _ => {
            let mark = if errors == rows { ", never right" } else { "" };
            format!("{:.3} ({errors} of {rows}{mark})", errors as f64 / rows as f64)
        }
    };
    let row = |(name, errors): (&String, &ClassErrors)| {
        let test = if has_test { share(errors.test_errors, errors.test_rows) } else { String::new() };
        [format!("  {}", nonvac_experiment::one_line(name)), share(errors.scout_errors, errors.held_out), test]
    };
    let heading = ["  class", "scout, on held-out rows", if has_test { "twin, on test rows" } else { "" }];
    let rows: Vec<_> = [heading.map(str::to_owned)].into_iter().chain(classes.into_iter().map(row)).collect();
    let rest = (hidden > 0).then(|| format!("  and {hidden} more with lower errors, in the record"));
    let title = "Errors by class, which no bound above covers one by one:".to_owned();
    [title].into_iter().chain(aligned(&rows)).chain(rest).collect()
}

pub(super) fn parts(bounds: Bounds) -> Vec<String> {
    let row = |(kind, certificate): (Kind, &Certificate)| {
        let costs = certificate.breakdown.iter().map(|cost| format!("{} {:.3}", cost.term, cost.cost));
        [format!("  {kind}"), costs.collect::<Vec<_>>().join(" + ")]
    };
    let rows = aligned(&bounds.by_net().map(row).collect::<Vec<_>>());
    ["What each bound is made of:".to_owned()].into_iter().chain(rows).collect()
}

pub(super) fn assumptions(record: &Record) -> Vec<String> {
    let mut lines = vec![EACH_ALONE.to_owned()];
    lines.extend(record.certificates.values().filter_map(wording::unlabelled_rows).map(str::to_owned));
    lines.extend(record.certificates.get(&Kind::Spectral).map(|_| wording::SPECTRAL_MEANS.to_owned()));
    let config = &record.config;
    lines.extend(config.certify.outside.iter().map(|bound| {
        format!(
            "{AUTHORS_THEOREM}: {} (version {}) is not nonvac's, which has checked neither its proof nor its code.",
            bound.name, bound.version
        )
    }));
    lines.extend(config.model.is_outside().then(|| {
        format!("The model {} is not nonvac's. Its first weights must owe nothing to these rows.", config.model.name)
    }));
    let check = |(kind, certificate): (Kind, &Certificate)| {
        let (Some(net), Some(stochastic)) = (record.test_error, certificate.stochastic_test_error()) else {
            return format!("  {kind}: there is no test set to check it on.");
        };
        let verdict = match wording::star_holds(certificate, record.test_error) {
            Some(true) => "agrees",
            _ => "CONTRADICTS it, so do not rely on this bound",
        };
        format!("  {kind}: the test set {verdict} (net {net:.4}, stochastic version {stochastic:.4}).")
    };
    let checks: Vec<String> =
        Bounds::of(record).in_order().filter(|pair| wording::assumes_star(pair.1)).map(check).collect();
    lines.extend(checks.first().map(|_| format!("⋆ assumes that {STAR_MEANS}.")));
    lines.extend(checks);
    lines
}
