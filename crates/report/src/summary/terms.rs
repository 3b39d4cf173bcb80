//! What a summary's terms mean: its nets, the parts of its bounds, and their assumptions.

use nonvac_bounds::{AUTHORS_THEOREM, Evidence, Kind, ROWS_ARE_INDEPENDENT, Reference, Strata, Subject, Term};
use nonvac_experiment::Record;

use super::certificates::{shared_assumptions, shared_confidence};
use super::reading::Bounds;
use crate::caveats::{INDEPENDENT_MEANS, encoders};
use crate::wording::{self, STAR_MEANS, aligned};

/// What each net is that the bounds are about or rest on, and its measured errors.
pub(super) fn nets(record: &Record, bounds: Bounds) -> Vec<String> {
    let own = bounds.own_net;
    let test = record.test_error.map_or("There is no test set.".to_owned(), |error| format!("Test error {error:.4}."));
    let own_meaning = meaning(own, record);
    let mut lines =
        vec![format!("The {} is {own_meaning}. {test} Training error {:.4}.", own.title(), record.train_error)];

    let mut others = bounds.subjects();
    for (kind, _) in bounds.in_order() {
        match record.config.certify.facts(kind).reference {
            Reference::Prefix => others.push(Subject::Prior),
            Reference::Scout => others.push(Subject::Scout),
            Reference::Twin => others.extend([Subject::Scout, Subject::Twin]),
            Reference::Nothing | Reference::Init => {}
        }
    }
    // The twin is defined by the scout, which this order puts first.
    others.sort();
    others.dedup();
    for net in others.into_iter().filter(|&net| net != own) {
        let test = record.test_error_of(net).map(|error| format!(" Test error {error:.4}.")).unwrap_or_default();
        lines.push(format!("The {} is {}.{test}", net.title(), meaning(net, record)));
    }
    lines
}

fn meaning(net: Subject, record: &Record) -> &'static str {
    let config = &record.config;
    match net {
        Subject::Net if record.is_claimed() => "the one that you gave",
        _ if record.is_claimed() && config.twin.after_prefix => "the prior that you gave",
        Subject::Twin if config.twin.delivered => {
            "your net: trained on all rows but the held-out ones that the scout got right"
        }
        Subject::Scout if net == config.own_net() => "your net: trained on all groups but the held-out ones",
        Subject::Scout if config.twin.delivered => "a first net, trained without any held-out row",
        other => other.meaning(),
    }
}

/// The terms that each bound is the sum of, and what its unsure rows are. `is_threshold_picked` is false where the
/// user stated γ.
pub(super) fn parts(bounds: Bounds, is_threshold_picked: bool) -> Vec<String> {
    let mut rows = Vec::new();
    for (kind, certificate) in bounds.by_net() {
        let costs: Vec<String> = certificate.breakdown.iter().map(|it| format!("{} {:.3}", it.term, it.cost)).collect();
        rows.push([format!("  {kind}"), costs.join(" + ")]);
    }
    let mut lines = vec!["What each bound is made of:".to_owned()];
    lines.extend(aligned(&rows));

    lines.extend(unsure_rows_of(bounds));
    if is_threshold_picked {
        lines.extend(price_of_threshold(bounds));
    }
    if bounds.shown(Kind::Margin).is_some() {
        lines.push(
            "For margin, unsure rows are those that the prefix net never saw, and gets wrong or only narrowly right. \
             They count as errors."
                .to_owned(),
        );
    }
    let has = |term| bounds.in_order().any(|(_, certificate)| certificate.breakdown.iter().any(|it| it.term == term));
    if has(Term::Kl) {
        lines.push("The KL term pays for the net's distance from its twin or its prior.".to_owned());
    }
    if has(Term::Factor) {
        lines.push("The factor turns a bound on a noisy copy of the net into one on the net itself.".to_owned());
    }
    lines
}

/// What the scout's unsure rows are, if a bound that is shown counts them.
pub(super) fn unsure_rows_of(bounds: Bounds) -> Option<String> {
    let Strata { held_out, unsure, threshold, .. } = bounds.in_order().find_map(|(_, it)| it.evidence.strata())?;
    let narrowly = match threshold > 0.0 {
        true => format!(", or right by a margin of γ = {threshold} or less"),
        false => String::new(),
    };
    Some(format!(
        "Unsure rows are the held-out rows that the scout got wrong{narrowly}: here {unsure} of {held_out}, or {:.3}. \
         They all count as errors, and their term is higher than that share to allow for chance.",
        unsure as f64 / held_out as f64
    ))
}

/// One γ serves `tangent` and `twin`, but only `tangent` gains by one above 0.
fn price_of_threshold(bounds: Bounds) -> Option<String> {
    let strata = bounds.shown(Kind::Twin)?.evidence.strata()?;
    if !bounds.certificates.contains_key(&Kind::Tangent) || strata.threshold == 0.0 {
        return None;
    }
    let errors = match bounds.certificates.get(&Kind::Scout).map(|scout| &scout.evidence) {
        Some(Evidence::Scout(scout)) if scout.errors == strata.unsure => return None,
        Some(Evidence::Scout(scout)) => wording::count(scout.errors as usize, "error"),
        _ => "errors".to_owned(),
    };
    Some(format!(
        "γ was picked to suit tangent, and it raises the bound twin. With twin.threshold=0, only the scout's {errors} \
         would be unsure."
    ))
}

/// What is assumed of any model's certificates.
pub(super) fn common_assumptions(bounds: Bounds) -> Vec<String> {
    let confidence = shared_confidence(bounds).unwrap_or_else(|| "its".to_owned());
    let shared = shared_assumptions(bounds);
    let further = if shared.is_empty() { String::new() } else { format!(" It also assumes: {}.", shared.join(", ")) };
    let mut lines = vec![format!(
        "Each bound has {confidence} confidence for itself alone. It assumes i.i.d. {}: independent draws from one \
         distribution.{further}",
        bounds.draws()
    )];
    if bounds.in_order().any(|(_, certificate)| certificate.assumes.iter().any(|it| it == ROWS_ARE_INDEPENDENT)) {
        lines.push(INDEPENDENT_MEANS.to_owned());
    }
    lines
}

pub(super) fn assumptions(record: &Record, bounds: Bounds) -> Vec<String> {
    let config = &record.config;
    let mut lines = common_assumptions(bounds);
    lines.extend(encoders([record]));
    lines.extend(bounds.shown(Kind::Disagreement).and_then(wording::unlabelled_rows).map(str::to_owned));
    if bounds.shown(Kind::Spectral).is_some() {
        lines.push(wording::SPECTRAL_MEANS.to_owned());
    }
    for bound in &config.certify.outside {
        lines.push(format!(
            "{AUTHORS_THEOREM}: {} (version {}) is not nonvac's, which has checked neither its proof nor its code.",
            bound.name, bound.version
        ));
    }
    if config.model.is_outside() {
        let name = &config.model.name;
        lines.push(format!("The model {name} is not nonvac's. Its first weights must owe nothing to these rows."));
    }
    lines.extend(star(record, bounds));
    lines
}

/// What ⋆ assumes, and what the test set says of it for each bound that needs it.
fn star(record: &Record, bounds: Bounds) -> Vec<String> {
    let mut lines = Vec::new();
    for (kind, certificate) in bounds.in_order().filter(|(_, certificate)| certificate.assumes_star()) {
        let (Some(net), Some(stochastic)) = (record.test_error, certificate.stochastic_test_error()) else {
            lines.push(format!("  {kind}: there is no test set to check it on."));
            continue;
        };
        let verdict = match wording::star_holds(certificate, record.test_error) {
            Some(true) => "agrees with that",
            _ => "does not agree, though by no more than chance could explain",
        };
        lines.push(format!("  {kind}: the test set {verdict} (net {net:.4}, stochastic version {stochastic:.4})."));
    }
    if !lines.is_empty() {
        lines.insert(0, format!("⋆ assumes that {STAR_MEANS}."));
    }
    lines
}
