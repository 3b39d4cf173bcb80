//! Rows that should be fresh draws, but repeat a row that was trained on or each other.

use super::fingerprint::{Index, seen};
use crate::error::Parsed;
use crate::rows::Inputs;
use crate::warning::{Concern, Warning};

/// Compares the bound set with the prefix, and the test and unlabelled rows with the training rows.
pub(crate) fn in_task(
    train: &Inputs,
    prefix_rows: usize,
    test: Option<&Inputs>,
    unlabelled: Option<&Inputs>,
) -> Vec<Warning> {
    let index = Index::new(train, train.len());
    let (prefix, bound_set) = (index.filter(|row| row < prefix_rows), index.filter(|row| row >= prefix_rows));
    let mut warnings = Vec::from_iter(repeats(&bound_set, "bound-set", &prefix, "prefix"));
    for (fresh, name) in [(test, "test"), (unlabelled, "unlabelled")] {
        let Some(fresh) = fresh.map(|fresh| Index::new(fresh, train.len())) else { continue };
        warnings.extend(repeats(&fresh, name, &index, "training"));
        warnings.extend(too_few_different(&fresh, &index).map(|different| {
            let rows = fresh.len();
            let finding =
                format!("only {different} of {rows} {name} rows are different, and the training rows repeat far less");
            Warning::new(Concern::Copies, finding)
        }));
    }
    warnings
}

/// Compares the rows that are `held_out` with the others.
pub(crate) fn between_parts(train: &Inputs, held_out: &[bool]) -> Option<Warning> {
    let index = Index::new(train, train.len());
    repeats(&index.filter(|row| held_out[row]), "held-out", &index.filter(|row| !held_out[row]), "seen")
}

fn repeats(fresh: &Index, fresh_name: &str, trained_on: &Index, trained_name: &str) -> Option<Warning> {
    let is_scaled = |&(copy, original): &(usize, usize)| {
        fresh.inputs.raw_row(copy).entries() != trained_on.inputs.raw_row(original).entries()
    };
    let mut copies = fresh.copies_of(trained_on);
    // A few rows of two values point the same way by chance.
    if 5 * copies.len() < fresh.len() {
        copies.retain(|pair| !is_scaled(pair) || seen(&fresh.inputs, pair.0).len() > 2);
    }
    let &(copy, original) = copies.iter().min()?;
    let finding = format!(
        "{} of {} {fresh_name} rows have the same features as a {trained_name} row{} (for one, row {} repeats row {})",
        copies.len(),
        fresh.len(),
        if copies.iter().any(is_scaled) { ", as the net sees them" } else { "" },
        fresh.inputs.file_row(copy) + 1,
        trained_on.inputs.file_row(original) + 1
    );
    Some(Warning::new(Concern::Copies, finding))
}

/// Refuses `fresh` rows that repeat the training rows, or each other, far more than independent draws would.
pub(crate) fn check_fresh(train: &Inputs, fresh: &Inputs, name: &str) -> Parsed<()> {
    let (train, fresh) = (Index::new(train, train.len()), Index::new(fresh, train.len()));
    let (train_rows, rows) = (train.len() as f64, fresh.len());
    // A fresh row should have a twin among the training rows about as often as a training row has.
    let natural = train.multiplicities().into_iter().filter(|&count| count > 1).sum::<usize>() as f64 / train_rows;
    let chance = 2.0 * (1.0 / rows as f64 + 1.0 / train_rows).sqrt();
    let repeats = fresh.copies_of(&train).len();
    if repeats as f64 / rows as f64 > natural + 0.05 + chance {
        return Err(format!("{repeats} of the {rows} rows of {name} are training rows"));
    }
    too_few_different(&fresh, &train).map_or(Ok(()), |different| {
        Err(format!("the {rows} rows of {name} repeat only {different} different rows, unlike the training rows"))
    })
}

/// The number of different `fresh` rows, if many are repeats and the training rows do not explain that.
///
/// Two draws are equal with the same probability in both sets, whatever their sizes. The allowance of three pairs and
/// a factor of four leaves room for chance.
fn too_few_different(fresh: &Index, train: &Index) -> Option<usize> {
    let pairs = |count: usize| count as f64 * (count as f64 - 1.0) / 2.0;
    let equal_pairs = |counts: &[usize]| counts.iter().map(|&count| pairs(count)).sum::<f64>();
    let (counts, rows) = (fresh.multiplicities(), fresh.len());
    if ((rows - counts.len()) as f64) < 0.05 * rows as f64 + 2.0 {
        return None;
    }
    let allowed = 4.0 * (equal_pairs(&train.multiplicities()) + 3.0) / pairs(train.len());
    (equal_pairs(&counts) > allowed * pairs(rows) + 3.0).then_some(counts.len())
}
