//! What must be said under every table.

use std::collections::BTreeSet;

use nonvac_bounds::{Certificate, Kind};

use crate::record::Record;
use crate::results::{Results, State};
use crate::text::one_line;
use crate::wording::{IID, STAR_MEANS, assumes_star, confidence, count, star_holds, unlabelled_rows};

const MOST_WARNINGS: usize = 5;

pub(super) fn of(results: &Results) -> Vec<String> {
    let records: Vec<&Record> = results.finished().map(|(_, record)| record).collect();
    let mut notes = vec![IID.to_owned()];
    notes.extend(confidences(&records));
    notes.extend(star(&records));
    let unlabelled: BTreeSet<&str> = certificates(&records, Kind::Disagreement).filter_map(unlabelled_rows).collect();
    notes.extend(unlabelled.into_iter().map(str::to_owned));
    if certificates(&records, Kind::Holdout).next().is_some() {
        notes.push("holdout is about the net trained on the prefix alone, not the trained net.".to_owned());
    }
    let failed = results.entries().iter().filter(|entry| matches!(entry.state, State::Failed(_))).count();
    let missing = results.entries().len() - records.len();
    if missing > 0 {
        let failures = if failed > 0 { format!(", of which {failed} failed") } else { String::new() };
        notes.push(format!("Left out: {} without a result{failures}.", count(missing, "run")));
    }
    let warnings: BTreeSet<&String> = records.iter().flat_map(|record| &record.warnings).collect();
    notes.extend(warnings.iter().take(MOST_WARNINGS).map(|warning| format!("Warning: {}", one_line(warning))));
    if warnings.len() > MOST_WARNINGS {
        notes.push(format!("The records hold {}.", count(warnings.len() - MOST_WARNINGS, "more warning")));
    }
    notes
}

fn certificates<'a>(records: &'a [&Record], kind: Kind) -> impl Iterator<Item = &'a Certificate> {
    records.iter().filter_map(move |record| record.certificates.get(&kind))
}

fn confidences(records: &[&Record]) -> Option<String> {
    let lowest = |kind| certificates(records, kind).map(|certificate| certificate.confidence).reduce(f64::min);
    let each: Vec<_> = Kind::shown().filter_map(|kind| Some(format!("{kind} {}", confidence(lowest(kind)?)))).collect();
    (!each.is_empty()).then(|| format!("Confidence, at least: {}.", each.join(", ")))
}

fn star(records: &[&Record]) -> Option<String> {
    let kinds = Kind::shown().filter(|&kind| certificates(records, kind).any(assumes_star));
    let kinds: Vec<&str> = kinds.map(Kind::name).collect();
    let verdict = |record: &&Record| {
        record.certificates.values().filter_map(|certificate| star_holds(certificate, record.test_error)).min()
    };
    let verdicts: Vec<bool> = records.iter().filter_map(verdict).collect();
    let check = match verdicts.iter().filter(|&&holds| !holds).count() {
        _ if verdicts.is_empty() => "There is no test set to check it on".to_owned(),
        0 => format!("The test set agrees with it in {} of {}", verdicts.len(), count(verdicts.len(), "run")),
        broken => format!("The test set CONTRADICTS it in {broken} of {}", count(verdicts.len(), "run")),
    };
    (!kinds.is_empty()).then(|| {
        format!("With more than two classes, assumption ⋆ underlies {}: {STAR_MEANS}. {check}.", kinds.join(" and "))
    })
}
