//! What the labels alone show.

use std::collections::HashMap;

use crate::error::{quote, quote_list};

/// Stored records have this ending too, so it must stay as it is.
pub(super) const VOID: &str = "That voids every certificate. Set data.order = \"shuffled\"";

pub(crate) fn similar_classes(classes: &[String]) -> Option<String> {
    let mut seen = HashMap::new();
    classes.iter().find_map(|name| {
        let other =
            seen.insert(name.to_lowercase().trim_end_matches('.').split_whitespace().collect::<String>(), name)?;
        Some(format!(
            "the labels {} and {} differ only in case, spacing or a full stop, but are two classes",
            quote(other),
            quote(name)
        ))
    })
}

pub(crate) fn lone_class(labels: &[u32], classes: &[String]) -> Option<String> {
    let counts = class_counts(labels, classes.len());
    let row = labels.iter().position(|&label| counts[label as usize] == 1.0)?;
    let name = quote(&classes[labels[row] as usize]);
    Some(format!("only row {} has the label {name}. Check that it is no typing mistake or header", row + 1))
}

pub(crate) fn class_counts(labels: &[u32], classes: usize) -> Vec<f64> {
    let mut counts = vec![0.0; classes];
    labels.iter().for_each(|&label| counts[label as usize] += 1.0);
    counts
}

/// `labels` are those of the `part` of the rows from which `learner` learns.
pub(crate) fn missing_classes(labels: &[u32], part: &str, learner: &str, classes: &[String]) -> Option<String> {
    let counts = class_counts(labels, classes.len());
    let missing: Vec<_> = classes.iter().zip(counts).filter(|(_, count)| *count == 0.0).map(|(name, _)| name).collect();
    (!missing.is_empty()).then(|| {
        format!(
            "{part} has no row of class {}. The {learner} cannot learn such a class, and the certificates assume that \
             the list of classes was known beforehand",
            quote_list(missing)
        )
    })
}

/// Compares the number of label changes from row to row with what a random order gives.
pub(crate) fn sorted_labels(labels: &[u32], classes: usize) -> Option<String> {
    let counts = class_counts(labels, classes);
    let rows = labels.len() as f64;
    let expected = rows - counts.iter().map(|count| count * count).sum::<f64>() / rows;
    let changes = labels.windows(2).filter(|pair| pair[0] != pair[1]).count();
    (expected - changes as f64 > (expected / 4.0).max(2.5 * expected.sqrt())).then(|| {
        format!(
            "the rows are kept in file order but look sorted or grouped by label: changes of label from one row to the \
             next number {changes}, where a random order gives about {expected:.0}. {VOID}"
        )
    })
}
