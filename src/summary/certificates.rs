//! The bounds, the nets that they are about, and what they assume.

use nonvac_bounds::{
    AUTHORS_THEOREM, Certificate, Kind, PRIOR_IS_INDEPENDENT, ROWS_ARE_INDEPENDENT, STAR, Subject, round_up,
};
use nonvac_experiment::caveats::INDEPENDENT_MEANS;
use nonvac_experiment::wording::{self, STAR_MEANS, aligned};
use nonvac_experiment::{Record, Yardstick};

use super::reading::Bounds;

const EACH_ALONE: &str = "Each confidence is for that bound alone. i.i.d.: independent draws from one distribution.";

pub(super) fn headline(bounds: Bounds) -> Vec<String> {
    let Some((kind, certificate)) = bounds.in_order().next() else { return Vec::new() };
    let (net, bound) = (bounds.subject(certificate).title(), round_up(certificate.bound, 3));
    let is_claimed = certificate.assumes.iter().any(|assumption| assumption == PRIOR_IS_INDEPENDENT);
    let conditions = [
        (wording::assumes_star(certificate), ", if ⋆ holds"),
        (is_claimed, ", if your claim holds"),
        (rests_on_independence(certificate), ", if the rows are independent, as you say"),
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
            wording::count(groups as usize, "group")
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

pub(super) fn table(bounds: Bounds) -> Vec<String> {
    aligned(&grid(bounds))
}

/// A heading, and a row for each certificate.
pub(super) fn grid(bounds: Bounds) -> Vec<[String; 5]> {
    let independent = format!("i.i.d. {}", bounds.draws());
    let row = |(kind, certificate): (Kind, &Certificate)| {
        let further = certificate.assumes.iter().map(|assumption| if assumption == STAR { "⋆" } else { assumption });
        let flaw = bounds.flaw(certificate).map(|flaw| format!(" ({flaw})")).unwrap_or_default();
        [
            kind.to_string(),
            format!("{}{flaw}", round_up(certificate.bound, 3)),
            wording::confidence(certificate.confidence),
            bounds.subject(certificate).title().to_owned(),
            [independent.as_str()].into_iter().chain(further).collect::<Vec<_>>().join(", "),
        ]
    };
    let heading = ["certificate", "bound", "confidence", "about", "assumes"].map(str::to_owned);
    [heading].into_iter().chain(bounds.by_net().map(row)).collect()
}

/// What each net is, and its measured errors.
pub(super) fn nets(record: &Record) -> Vec<String> {
    let delivered = record.config.twin.delivered;
    let own = record.config.own_net();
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
            Subject::Scout if net == own => "your net: trained on all groups but the held-out ones",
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

pub(super) fn parts(bounds: Bounds) -> Vec<String> {
    let row = |(kind, certificate): (Kind, &Certificate)| {
        let costs = certificate.breakdown.iter().map(|cost| format!("{} {:.3}", cost.term, cost.cost));
        [format!("  {kind}"), costs.collect::<Vec<_>>().join(" + ")]
    };
    let rows = aligned(&bounds.by_net().map(row).collect::<Vec<_>>());
    ["What each bound is made of:".to_owned()].into_iter().chain(rows).collect()
}

fn rests_on_independence(certificate: &Certificate) -> bool {
    certificate.assumes.iter().any(|assumption| assumption == ROWS_ARE_INDEPENDENT)
}

/// What is assumed of any model's certificates.
pub(super) fn common_assumptions(bounds: Bounds) -> Vec<String> {
    let is_stated = bounds.certificates.values().any(rests_on_independence);
    [EACH_ALONE].into_iter().chain(is_stated.then_some(INDEPENDENT_MEANS)).map(str::to_owned).collect()
}

pub(super) fn assumptions(record: &Record) -> Vec<String> {
    let mut lines = common_assumptions(Bounds::of(record));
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
            _ => "does not agree, though by no more than chance could explain",
        };
        format!("  {kind}: the test set {verdict} (net {net:.4}, stochastic version {stochastic:.4}).")
    };
    let checks: Vec<String> =
        Bounds::of(record).in_order().filter(|pair| wording::assumes_star(pair.1)).map(check).collect();
    lines.extend(checks.first().map(|_| format!("⋆ assumes that {STAR_MEANS}.")));
    lines.extend(checks);
    lines
}
