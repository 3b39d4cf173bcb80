//! The headline, and the table of bounds with the reason why they differ.

use nonvac_bounds::{Certificate, Kind, PRIOR_IS_INDEPENDENT, ROWS_ARE_INDEPENDENT, STAR, round_up};
use nonvac_experiment::ENCODER_IS_INDEPENDENT;

use super::reading::{Bounds, HELD_OUT_TESTS};
use crate::wording::{self, aligned, count, listed};
use crate::yardstick::Yardstick;

pub(super) fn headline(bounds: Bounds) -> Vec<String> {
    let Some((kind, certificate)) = bounds.in_order().next() else { return Vec::new() };
    let (net, bound) = (bounds.subject(certificate).title(), round_up(certificate.bound, 3));
    let assumes = |word: &str| certificate.assumes.iter().any(|assumption| assumption == word);
    let conditions = [
        (certificate.assumes_star(), ", if ⋆ holds"),
        (assumes(PRIOR_IS_INDEPENDENT), ", if your claim holds"),
        (assumes(ROWS_ARE_INDEPENDENT), ", if the rows are independent, as you say"),
        (assumes(ENCODER_IS_INDEPENDENT), ", if the encoder never learnt from these examples"),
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
    let of_groups = certificate.groups().map(|groups| {
        format!(
            "That is the share of a new group's rows that it gets wrong, on average. It was counted on {}, and each \
             counts alike, whatever its size.",
            count(groups as usize, "group")
        )
    });
    [statement].into_iter().chain(of_groups).chain(against_guessing(bounds, certificate)).collect()
}

pub(super) fn always_guessing(error: f64) -> String {
    format!("Always guessing the commonest class errs on {error:.4} of the rows.")
}

fn against_guessing(bounds: Bounds, certificate: &Certificate) -> Vec<String> {
    let is_useless = bounds.flaw(certificate) == Some("useless");
    let overall = |error: f64| match is_useless {
        true => format!("That is useless: always guessing the commonest class errs on {error:.4} of the rows."),
        false => always_guessing(error),
    };
    let by_classes = Yardstick::class_means(certificate).map(|(ours, guessing)| {
        let verdict = if is_useless { "That is useless: any" } else { "Any" };
        format!(
            "The mean of its errors on the classes is at most {}. {verdict} constant guess has {guessing:.3}.",
            round_up(ours, 3)
        )
    });
    match bounds.yardstick {
        Yardstick::Overall(error) => Vec::from_iter(error.map(overall)),
        Yardstick::Either(error) if is_useless || certificate.bound < error => vec![overall(error)],
        Yardstick::Either(error) => [overall(error)].into_iter().chain(by_classes).collect(),
        Yardstick::Classes => Vec::from_iter(by_classes),
    }
}

/// The bounds, the test error of the run's own net, and a line on why they differ.
pub(super) fn table(bounds: Bounds, test_error: Option<f64>) -> Vec<String> {
    let mut lines = aligned(&grid(bounds, test_error));
    lines.extend(why_they_differ(bounds));
    lines
}

/// A heading, a row for each certificate, and one for the test error. What all bounds share gets no column.
pub(super) fn grid(bounds: Bounds, test_error: Option<f64>) -> Vec<Vec<String>> {
    let shared_assumptions = shared_assumptions(bounds);
    let mut rows = vec![["certificate", "bound", "confidence", "about", "what it is"].map(str::to_owned).to_vec()];
    for (kind, certificate) in bounds.by_net() {
        let flaw = bounds.flaw(certificate).map(|flaw| format!(" ({flaw})")).unwrap_or_default();
        let mut description = what_it_is(kind, certificate);
        for assumption in certificate.assumes.iter().filter(|it| !shared_assumptions.contains(&it.as_str())) {
            description += &format!(", assuming {}", if assumption == STAR { "⋆" } else { assumption });
        }
        rows.push(vec![
            kind.to_string(),
            format!("{}{flaw}", round_up(certificate.bound, 3)),
            wording::confidence(certificate.confidence),
            bounds.subject(certificate).title().to_owned(),
            description,
        ]);
    }
    if let Some(error) = test_error {
        let cells = ["(test error)", &format!("{error:.4}"), "", bounds.own_net.title(), "a measurement, and no bound"];
        rows.push(cells.map(str::to_owned).to_vec());
    }
    if shared_confidence(bounds).is_some() {
        for row in &mut rows {
            row.remove(2);
        }
    }
    rows
}

/// The confidence of every bound that is shown, if they have the same.
pub(super) fn shared_confidence(bounds: Bounds) -> Option<String> {
    let mut each = bounds.in_order().map(|(_, certificate)| wording::confidence(certificate.confidence));
    let first = each.next()?;
    each.all(|other| other == first).then_some(first)
}

/// What every bound that is shown assumes beyond i.i.d. rows. ⋆ is left to stand beside its bounds.
pub(super) fn shared_assumptions(bounds: Bounds<'_>) -> Vec<&str> {
    let Some((_, first)) = bounds.in_order().next() else { return Vec::new() };
    let is_shared = |assumption: &&String| bounds.in_order().all(|(_, other)| other.assumes.contains(assumption));
    first.assumes.iter().filter(is_shared).map(String::as_str).filter(|&assumption| assumption != STAR).collect()
}

fn what_it_is(kind: Kind, certificate: &Certificate) -> String {
    let counted = match certificate.groups() {
        Some(groups) => count(groups as usize, "group"),
        None => count(certificate.rows() as usize, "row"),
    };
    match kind {
        Kind::Scout | Kind::Holdout => format!("a held-out test, on {counted} that this net never saw"),
        Kind::Test => format!("a held-out test, on the {counted} of the test set"),
        Kind::Tangent => "a bound from the net's distance to its twin".to_owned(),
        Kind::Margin => "a bound from the net's distance to the prefix net".to_owned(),
        Kind::Twin => "a held-out test that counts every unsure row as an error".to_owned(),
        Kind::Disagreement => "the prefix net's bound, plus how often the two nets differ".to_owned(),
        Kind::Coupled => "the paper's bound".to_owned(),
        Kind::Full => "the paper's bound with a prior that saw no data".to_owned(),
        Kind::Outside(_) => "a bound from outside nonvac".to_owned(),
        _ => "a baseline from the literature".to_owned(),
    }
}

fn why_they_differ(bounds: Bounds) -> Option<String> {
    let (mut tests, mut others) = (Vec::new(), Vec::new());
    for (kind, _) in bounds.in_order() {
        if HELD_OUT_TESTS.contains(&kind) {
            tests.push(kind.name());
        } else if !matches!(kind, Kind::Outside(_)) {
            others.push(kind.name());
        }
    }
    let mut reasons = Vec::new();
    if !tests.is_empty() && !others.is_empty() {
        reasons.push(format!(
            "for {} it is enough to count errors on unseen rows, while {} must make do with rows that the net has learnt from, \
             which costs more",
            listed(&tests),
            listed(&others)
        ));
    } else if tests.len() > 1 {
        reasons.push("they count the errors of different nets, or on different rows".to_owned());
    }
    if others.len() > 1 && bounds.shown(Kind::Coupled).is_some() {
        reasons.push("coupled is twice a bound on a noisy copy of the net, its stochastic version".to_owned());
    }
    (!reasons.is_empty()).then(|| format!("Why they differ: {}.", reasons.join("; ")))
}

/// Names the certificates that are left out.
pub(super) fn the_rest(bounds: Bounds) -> Vec<String> {
    let names: Vec<&str> = bounds.hidden().into_iter().map(Kind::name).collect();
    if names.is_empty() {
        return Vec::new();
    }
    vec![format!("The run also has {}. --all-certificates shows them, and its record holds them.", listed(&names))]
}
