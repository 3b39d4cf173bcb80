//! Counts by group and by class.

use std::collections::BTreeMap;

use nonvac_bounds::{Certificate, Evidence, Grouped, Kind, Strata, Subject};
use nonvac_core::Rows;
use nonvac_experiment::Confusion;

use crate::checks::Checks;
use crate::counts::{Count, label_leads};
use crate::stored::Stored;

/// A net's lead on a row with its doubt, and the row's group if it has one.
type Lead = ((f64, f64), Option<u32>);

/// The rows that a counting certificate must follow from.
struct Expected {
    net: Subject,
    choices: u64,
    rows: Rows,
    leads: Vec<Lead>,
}

/// For `twin` they are the sure held-out rows.
fn expected(kind: Kind, Stored { request, task, nets, division }: Stored) -> Option<Expected> {
    let candidates = u64::from(request.record.config.coupling.max_epochs) + 1;
    let (net, rows, choices) = match kind {
        Kind::Test => (&nets.net, task.test()?, 1),
        Kind::Holdout => (nets.prior.as_ref()?, task.bound_set().rows().clone(), candidates),
        Kind::Scout => (nets.scout.as_ref()?, division?.split.held_out(), division?.choices),
        Kind::Twin => division?
            .sure
            .as_ref()
            .and_then(|sure| Some((nets.twin.as_ref()?, sure.held_out.clone(), sure.strata.choices)))?,
        _ => return None,
    };
    let group = |row: usize| rows.groups().map(|groups| groups[row]);
    let leads = label_leads(net, &rows).into_iter().enumerate().map(|(row, lead)| (lead, group(row))).collect();
    Some(Expected { net: kind.facts().subject, choices, rows, leads })
}

/// The stored tallies do not say which group is which, so groups of one size are compared in the order of their errors.
fn groups_agree(stored: &Grouped, leads: &[Lead]) -> bool {
    let mut groups = BTreeMap::<Option<u32>, Vec<(f64, f64)>>::new();
    leads.iter().for_each(|&(lead, group)| groups.entry(group).or_default().push(lead));
    let sorted = |errors: fn(Count) -> u64| {
        let counts = groups.values().map(|rows| (rows.len() as u64, errors(Count::new(rows.iter().copied()))));
        let mut counts: Vec<_> = counts.collect();
        counts.sort_unstable();
        counts
    };
    let each_group = stored.tallies.iter().flat_map(|it| (0..it.groups).map(|_| (it.rows, it.errors)));
    let counted: Vec<_> = each_group.take(groups.len() + 1).collect();
    let mut limits = sorted(|count| count.exact).into_iter().zip(sorted(|count| count.possible));
    [stored.groups as usize, counted.len()] == [groups.len(); 2]
        && counted.iter().all(|count| limits.next().is_some_and(|(least, most)| (least..=most).contains(count)))
}

impl Expected {
    /// `strata` are the twin's, for these rows.
    fn agrees(&self, stored: &Evidence, leads: &[Lead], strata: Option<Strata>) -> bool {
        let (net, choices, rows, errors) = match stored {
            Evidence::Grouped(it) if self.rows.groups().is_some() => {
                return (it.net, it.choices) == (self.net, self.choices) && groups_agree(it, leads);
            }
            _ if self.rows.groups().is_some() => return false,
            Evidence::Scout(it) => (Subject::Scout, it.choices, it.rows, it.errors),
            Evidence::Test(it) => (Subject::Net, 1, it.rows, it.errors),
            Evidence::Twin(it) if Some(it.strata) == strata => (Subject::Twin, it.strata.choices, it.rows, it.errors),
            _ => return false,
        };
        let count = Count::new(leads.iter().map(|lead| lead.0));
        (net, choices, rows) == (self.net, self.choices, leads.len() as u64)
            && (count.exact..=count.possible).contains(&errors)
    }
}

fn as_recounted(checks: Checks, term: &str, holds: bool) {
    checks.require(term, holds, if holds { "as recounted" } else { "not as recounted" });
}

/// On rows in groups, any other evidence fails.
pub fn check_grouped(checks: Checks, kind: Kind, evidence: &Evidence, stored: Stored) {
    let expected = expected(kind, stored);
    as_recounted(checks, "groups", expected.is_some_and(|it| it.agrees(evidence, &it.leads, None)));
}

pub fn check_by_class(checks: Checks, kind: Kind, certificate: &Certificate, stored: Stored) {
    let names = &stored.request.record.classes;
    let Some(expected) = expected(kind, stored) else { return as_recounted(checks, "class_evidence", false) };
    let mut leads = vec![Vec::new(); stored.task.class_names().len()];
    expected.leads.iter().zip(expected.rows.labels()).for_each(|(&lead, &label)| leads[label as usize].push(lead));
    let mut held_out = vec![0; leads.len()];
    if let Some(division) = stored.division {
        division.split.held_out().labels().iter().for_each(|&label| held_out[label as usize] += 1);
    }
    let all_strata =
        stored.division.and_then(|division| Some(division.sure.as_ref()?.strata)).filter(|_| kind == Kind::Twin);
    let class_agrees = |((name, leads), &held_out): ((&String, &Vec<Lead>), &u64)| {
        let strata = all_strata.map(|all| Strata { held_out, unsure: held_out - leads.len() as u64, ..all });
        certificate.class_evidence.get(name).is_some_and(|evidence| expected.agrees(evidence, leads, strata))
    };
    let is_whole = [names.len(), certificate.class_evidence.len()] == [leads.len(); 2];
    as_recounted(checks, "class_evidence", is_whole && names.iter().zip(&leads).zip(&held_out).all(class_agrees));
}

/// Each class's rows and right predictions. Which wrong class was predicted is not checked.
pub fn check_confusion(checks: Checks, confusion: &Confusion, Stored { task, nets, division, .. }: Stored) {
    let rows = match confusion.net {
        _ if confusion.on_test_set => task.test(),
        Subject::Scout => division.map(|division| division.split.held_out()),
        Subject::Prior => Some(task.bound_set().rows().clone()),
        _ => None,
    };
    let Some((net, rows)) = nets.get(confusion.net).zip(rows) else { return as_recounted(checks, "confusion", false) };
    let mut leads = BTreeMap::<u32, Vec<(f64, f64)>>::new();
    label_leads(net, &rows)
        .into_iter()
        .zip(rows.labels())
        .for_each(|(lead, &label)| leads.entry(label).or_default().push(lead));
    let mut stored = BTreeMap::<u32, (u64, u64)>::new();
    for &(label, class, count) in &confusion.cells {
        let (rows, errors) = stored.entry(label).or_default();
        *rows = rows.saturating_add(count);
        *errors = errors.saturating_add(if class == Some(label) { 0 } else { count });
    }
    let agrees = |(&(rows, errors), leads): (&(u64, u64), &Vec<(f64, f64)>)| {
        let count = Count::new(leads.iter().copied());
        rows == leads.len() as u64 && (count.certain..=count.possible).contains(&errors)
    };
    as_recounted(
        checks,
        "confusion",
        stored.keys().eq(leads.keys()) && stored.values().zip(leads.values()).all(agrees),
    );
}
