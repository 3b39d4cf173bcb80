//! The certificates that only count errors, and so cover any model.

use nonvac_bounds::{Disagreement, Evidence, Holdout, Kind, Unlabelled};
use nonvac_net::Batches;

use super::given::Given;
use crate::control::RunError;

/// `test`, `holdout` or `scout`: a net's errors on rows that it has not seen.
pub fn plain_test(kind: Kind, given: &Given) -> Result<Evidence, RunError> {
    let marked = given.run.marked(kind).ok_or_else(|| RunError::inapplicable(kind))?;
    Ok(marked.evidence(kind.facts().subject, given.choices()))
}

/// The twin's errors on the sure held-out rows. Its theorem counts the unsure ones as errors too.
pub fn twin(given: &Given) -> Result<Evidence, RunError> {
    let (Some(twin), Some(sure_rows)) = (&given.run.twin, given.run.marked(Kind::Twin)) else {
        return Err(RunError::inapplicable(Kind::Twin));
    };
    Ok(Evidence::Twin(twin.rows().evidence(sure_rows.errors())))
}

/// The prior's errors on the bound set, and how often the net disagrees with it on fresh rows, which need no labels.
pub fn disagreement(given: &Given) -> Result<Evidence, RunError> {
    let inapplicable = || RunError::inapplicable(Kind::Disagreement);
    let bound_set = given.run.marked(Kind::Holdout).ok_or_else(inapplicable)?;
    let prior = Holdout { rows: bound_set.rows(), candidates: given.choices(), errors: bound_set.errors() };

    let prepared = given.run.prepared;
    let (fresh, unlabelled) = match prepared.train.task().unlabelled() {
        Some(inputs) => (Batches::for_evaluation(&inputs, prepared.placement()), Unlabelled::Supplied),
        None => (prepared.train.test().ok_or_else(inapplicable)?.batches().clone(), Unlabelled::TestInputs),
    };
    let ours = given.net().classifier().clear_classes(&fresh);
    let theirs = given.reference()?.classifier().clear_classes(&fresh);
    // Where rounding could have decided either class, the two count as disagreeing.
    let disagreements = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours.is_none() || ours != theirs).count();
    Ok(Evidence::Disagreement(Disagreement {
        prior,
        unlabelled,
        unlabelled_rows: fresh.rows() as u64,
        disagreements: disagreements as u64,
    }))
}
