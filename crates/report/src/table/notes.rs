//! What must be said under every table.

use std::collections::BTreeSet;

use nonvac_bounds::{Certificate, Kind, Subject};
use nonvac_core::quote_list;
use nonvac_experiment::{DeclaredBy, Names, Record, Results, State, one_line};

use crate::caveats::{CLAIM_MEANS, INDEPENDENT_MEANS, authors_theorem, encoders, other_data, outside_models};
use crate::wording::{GROUPS_MEAN, IID, STAR_MEANS, confidence, count, other_net, star_holds, unlabelled_rows};

const MOST_WARNINGS: usize = 5;

pub(super) const MEANS: &str = "Each figure is the mean ± deviation over the finished seeds, and bounds are rounded \
    up. A confidence holds for one run's certificate alone, not for a mean or for the best of a table.";

pub(super) const CORRELATIONS: &str = "Each figure is Kendall's τ-b over the finished runs that have both numbers, \
    whatever their other settings and seeds. It is 1 if the two rank the runs alike, and -1 if in reverse. It is no \
    bound, and says little where the runs are few.";

pub(super) const GRANULATED: &str = "Seeds are averaged first. A group is the runs that then differ only in one \
    setting, and each figure is the mean of Kendall's τ-b over that setting's groups. It is 1 if the two numbers rank \
    them alike, and -1 if in reverse. A group is left out if either number never varies in it. The worst is the lowest.";

pub(super) const INTERVALS: &str = "In brackets is the 95% interval from drawing the seeds again with replacement, \
    which is too narrow where they are few. With one seed there is none.";

/// What the rows of a table of best runs mean. `paid` is the heading of the bound that pays, if that is shown.
pub(super) fn best(by: &str, paid: Option<String>, results: &Results) -> String {
    let compared = results.compared();
    let others = "The other bounds do not pay for it, and are for comparison.";
    let validity = match (results.declared_by(), paid) {
        (DeclaredBy::Nobody, _) => {
            "No experiment file declared these runs, so nobody knows how many were compared. No \
                                    bound here pays for that choice, so none holds after it."
                .to_owned()
        }
        (_, None) => "No bound here pays for that choice, so none holds after it.".to_owned(),
        (DeclaredBy::File, Some(paid)) => format!(
            "Only \"{paid}\" holds after that choice: it divides every δ by the {compared} certificates that the \
             experiment declares. {others}"
        ),
        (DeclaredBy::Settings, Some(paid)) => format!(
            "No experiment file declared these runs. \"{paid}\" divides every δ by their {compared} certificates, \
             which pays for that choice only if you fixed them all before you saw a result, and tried no others. \
             {others}"
        ),
    };
    format!("Each row is the run with the lowest {by} bound, and bounds are rounded up. {validity}")
}

/// The notes for a table that shows the bounds of `kinds`, and some number of each of `partly_shown`.
pub(super) fn of(results: &Results, kinds: &[Kind], partly_shown: &[Kind], names: &Names) -> Vec<String> {
    let records: Vec<&Record> = results.finished().map(|(_, record)| record).collect();
    let name = |kind: Kind| names.of(kind.name()).unwrap_or(kind.name());
    let column = |&kind: &Kind| Column {
        name: name(kind),
        certificates: records.iter().filter_map(|record| record.certificates.get(&kind)).collect(),
    };
    let columns: Vec<Column> = kinds.iter().map(column).filter(|column| !column.certificates.is_empty()).collect();

    let has_groups = |record: &&Record| record.config.data.group.is_some();
    let mut notes = other_data(results);
    notes.extend((records.is_empty() || !records.iter().all(has_groups)).then(|| IID.to_owned()));
    notes.extend(records.iter().any(has_groups).then(|| GROUPS_MEAN.to_owned()));
    notes.extend(records.iter().any(|record| record.config.data.independent).then(|| INDEPENDENT_MEANS.to_owned()));
    notes.extend(encoders(records.iter().copied()));
    notes.extend(neglected_classes(&records));
    notes.extend(records.iter().any(|record| record.is_claimed()).then(|| CLAIM_MEANS.to_owned()));
    let marked = results.kinds().into_iter().filter(|kind| kinds.contains(kind) || partly_shown.contains(kind));
    notes.extend(marked.filter_map(|kind| authors_theorem(kind, name(kind), records.iter().copied())));
    notes.extend(outside_models(records.iter().copied()));
    notes.extend(confidences(&columns));
    notes.extend(star(&columns, &records));
    let certificates = columns.iter().flat_map(|column| column.certificates.iter().copied());
    notes.extend(certificates.filter_map(unlabelled_rows).collect::<BTreeSet<_>>().into_iter().map(str::to_owned));
    for Column { name, certificates } in &columns {
        let subjects: BTreeSet<Subject> = certificates.iter().map(|certificate| certificate.certifies).collect();
        let others = subjects.into_iter().filter(|&subject| subject != Subject::Net);
        notes.extend(others.map(|subject| format!("{name} is about {}.", other_net(subject))));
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

/// A small overall bound can hide these.
fn neglected_classes(records: &[&Record]) -> Option<String> {
    let of_runs: Vec<Vec<&str>> =
        records.iter().map(|record| record.neglected_classes()).filter(|it| !it.is_empty()).collect();
    let names: BTreeSet<&str> = of_runs.iter().flatten().copied().collect();
    let (runs, names) = (count(of_runs.len(), "run"), quote_list(names));
    (!of_runs.is_empty()).then(|| one_line(&format!("In {runs} a rare class is never or hardly ever right: {names}.")))
}

/// A column of bounds.
struct Column<'a> {
    name: &'a str,
    certificates: Vec<&'a Certificate>,
}

fn confidences(columns: &[Column]) -> Option<String> {
    let lowest = |column: &Column| column.certificates.iter().map(|it| it.confidence).fold(1.0, f64::min);
    let each: Vec<_> = columns.iter().map(|column| format!("{} {}", column.name, confidence(lowest(column)))).collect();
    (!each.is_empty()).then(|| format!("Confidence, at least: {}.", each.join(", ")))
}

fn star(columns: &[Column], records: &[&Record]) -> Option<String> {
    let starred = columns.iter().filter(|column| column.certificates.iter().copied().any(Certificate::assumes_star));
    let kinds: Vec<&str> = starred.map(|column| column.name).collect();
    let verdict = |record: &&Record| {
        record.certificates.values().filter_map(|certificate| star_holds(certificate, record.test_error)).min()
    };
    let verdicts: Vec<bool> = records.iter().filter_map(verdict).collect();
    let check = match verdicts.iter().filter(|&&holds| !holds).count() {
        _ if verdicts.is_empty() => "There is no test set to check it on".to_owned(),
        0 => format!("The test set agrees with it in {} of {}", verdicts.len(), count(verdicts.len(), "run")),
        broken => format!("The test set does not agree with it in {broken} of {}", count(verdicts.len(), "run")),
    };
    (!kinds.is_empty()).then(|| {
        format!("With more than two classes, assumption ⋆ underlies {}: {STAR_MEANS}. {check}.", kinds.join(" and "))
    })
}
