//! What can be checked of a model or a bound whose code the verifier lacks.

use nonvac_bounds::{Evidence, Outside, Reference, Subject, Unseen};
use nonvac_core::Task;
use nonvac_experiment::Record;

use crate::checks::{Checks, Verdict};
use crate::strata::Division;

/// The rows that `reference` has not seen, and its price. `None` if the run lacks that net.
fn unseen(reference: Reference, record: &Record, task: &Task, division: Option<&Division>) -> Option<Unseen> {
    let candidates = u64::from(record.config.coupling.max_epochs) + 1;
    Some(match reference {
        Reference::Nothing | Reference::Init => Unseen::new(task.train().len() as u64, 1),
        Reference::Prefix => Unseen::new(task.bound_set().rows().len() as u64, candidates),
        Reference::Scout => Unseen::new(division?.split.held_out().len() as u64, division?.choices),
        Reference::Twin => Unseen::sure(division?.sure.as_ref()?.strata),
    })
}

/// The declaration, the rows and the choices of an outside bound.
pub fn check_bound(checks: Checks, stored: &Outside, record: &Record, task: &Task, division: Option<&Division>) {
    let declared = record.config.certify.outside.iter().find(|bound| bound.name == checks.heading);
    checks.equal("declaration", Some(&stored.declaration), declared);
    checks.equal("rows", Some(stored.unseen), unseen(stored.declaration.reference, record, task, division));
    checks.add(
        "theorem",
        Verdict::Undecided,
        "its measurements and its theorem are its author's, and were not checked",
    );
}

/// The rows and the choices of a built-in certificate, for an outside model. False if that has no such certificate.
pub fn check_counted(
    checks: Checks,
    stored: &Evidence,
    record: &Record,
    task: &Task,
    division: Option<&Division>,
) -> bool {
    let of = |reference| unseen(reference, record, task, division);
    match stored {
        Evidence::Grouped(it) => {
            let (rows, choices) = match it.net {
                Subject::Scout => (division.map(|it| it.split.held_out()), of(Reference::Scout).map(|it| it.choices)),
                Subject::Prior => (Some(task.bound_set().rows().clone()), of(Reference::Prefix).map(|it| it.choices)),
                _ => (task.test(), Some(1)),
            };
            let groups = rows.and_then(|rows| Some(rows.members()?.len() as u64));
            checks.equal("groups", Some((it.groups, it.choices)), groups.zip(choices))
        }
        _ if task.train().groups().is_some() => return false,
        Evidence::Scout(it) => checks.equal("rows", Some(Unseen::new(it.rows, it.choices)), of(Reference::Scout)),
        Evidence::Twin(it) => checks.equal("rows", Some(Unseen::sure(it.strata)), of(Reference::Twin)),
        Evidence::Draw(it) => checks.equal("rows", Some(Unseen::sure(it.strata)), of(Reference::Twin)),
        Evidence::Holdout(it) => checks.equal("rows", Some(Unseen::new(it.rows, it.candidates)), of(Reference::Prefix)),
        Evidence::Test(it) => checks.equal("rows", Some(it.rows), task.test().map(|rows| rows.len() as u64)),
        Evidence::Disagreement(it) => {
            let fresh = task.unlabelled().map(|inputs| inputs.len()).or(task.test().map(|rows| rows.len()));
            checks.equal("unlabelled_rows", Some(it.unlabelled_rows), fresh.map(|rows| rows as u64));
            checks.equal("rows", Some(Unseen::new(it.prior.rows, it.prior.candidates)), of(Reference::Prefix))
        }
        _ => return false,
    };
    let why = format!("they were not recounted, since the verifier lacks the model {}", record.config.model.name);
    checks.add("errors", Verdict::Undecided, why);
    true
}
