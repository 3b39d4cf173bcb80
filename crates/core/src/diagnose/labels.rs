//! What the labels and the categories show.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::encoding::{Coding, Encoding};
use crate::error::{quote, quote_list};
use crate::layout::FileLayout;
use crate::warning::{Concern, Warning};

/// Two names that are probably one.
fn similar_pair(names: &[String]) -> Option<String> {
    let mut seen = HashMap::new();
    names.iter().find_map(|name| {
        let plain = name.nfkc().collect::<String>().to_lowercase();
        let other = seen.insert(plain.trim_end_matches('.').split_whitespace().collect::<String>(), name)?;
        Some(format!("{} and {} differ only in case, spacing or a full stop", quote(other), quote(name)))
    })
}

pub(crate) fn similar_classes(classes: &[String]) -> Option<String> {
    similar_pair(classes).map(|pair| format!("the labels {pair}, but are two classes"))
}

pub(crate) fn similar_categories(encoding: &Encoding, layout: &FileLayout) -> Vec<String> {
    let warning = |(column, coding): (usize, &Coding)| {
        let Coding::Categories { names, .. } = coding else { return None };
        similar_pair(names).map(|pair| format!("in {}, {pair}, but are two categories", layout.describe(column)))
    };
    encoding.columns.iter().enumerate().filter_map(warning).take(5).collect()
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
pub(crate) fn sorted_labels(labels: &[u32], classes: usize) -> Option<Warning> {
    let counts = class_counts(labels, classes);
    let rows = labels.len() as f64;
    let expected = rows - counts.iter().map(|count| count * count).sum::<f64>() / rows;
    let changes = labels.windows(2).filter(|pair| pair[0] != pair[1]).count();
    (expected - changes as f64 > (expected / 4.0).max(2.5 * expected.sqrt())).then(|| {
        let finding = format!(
            "the rows are kept in file order but look sorted or grouped by label: changes of label from one row to the \
             next number {changes}, where a random order gives about {expected:.0}"
        );
        Warning::new(Concern::Order, finding)
    })
}
