//! Measures the certificates that only count rows. A near tie counts as an error, since exact arithmetic might differ.

#![deny(missing_docs)]

use nonvac_bounds::{Disagreement, Holdout, Test, Unlabelled};
use nonvac_core::{BoundSet, Rows};
use nonvac_coupling::{Prior, Scout, Twin};
use nonvac_net::{Batches, Loaded, Net, Placement, Predictions};

fn errors<Part>(net: &Net, data: &Loaded<Part>) -> u64 {
    Predictions::new(net, data.batches()).possible_errors(data.labels())
}

fn errors_on(net: &Net, rows: &Rows, placement: &Placement) -> u64 {
    errors(net, &Batches::for_evaluation(rows.inputs(), placement).whole(rows))
}

/// The prefix net's errors on the bound set.
pub fn holdout(prior: &Prior, data: &Loaded<BoundSet>) -> Holdout {
    Holdout { rows: data.labels().len() as u64, candidates: prior.candidates(), errors: errors(prior.net(), data) }
}

/// Adds to [`holdout`] the rows of `fresh` on which the two nets differ. Those rows must have played no other part.
pub fn disagreement(
    net: &Net,
    prior: &Prior,
    data: &Loaded<BoundSet>,
    fresh: &Batches,
    unlabelled: Unlabelled,
) -> Disagreement {
    let [ours, theirs] = [net, prior.net()].map(|net| Predictions::new(net, fresh));
    let differences = ours.clear_classes().zip(theirs.clear_classes()).filter(|(a, b)| a.is_none() || a != b);
    let (unlabelled_rows, disagreements) = (fresh.rows() as u64, differences.count() as u64);
    Disagreement { prior: holdout(prior, data), unlabelled, unlabelled_rows, disagreements }
}

/// The scout's errors on the held-out rows.
pub fn scout(scout: &Scout, placement: &Placement) -> nonvac_bounds::Scout {
    let rows = scout.split().held_out();
    let errors = errors_on(scout.net(), &rows, placement);
    nonvac_bounds::Scout { rows: rows.len() as u64, choices: scout.choices(), errors }
}

/// The twin's errors on the sure held-out rows.
pub fn twin(twin: &Twin, placement: &Placement) -> nonvac_bounds::Twin {
    let rows = twin.sure_held_out();
    nonvac_bounds::Twin {
        strata: twin.strata(),
        rows: rows.len() as u64,
        errors: errors_on(twin.net(), &rows, placement),
    }
}

/// The net's errors on test rows, which must have guided no choice.
pub fn test(net: &Net, data: &Loaded<Rows>) -> Test {
    Test { rows: data.labels().len() as u64, errors: errors(net, data) }
}
