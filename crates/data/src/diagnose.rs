//! Looks for signs that rows are not i.i.d., or that a column is no feature. Findings are warnings: they change no row.

use std::collections::{HashMap, HashSet};

use crate::dataset::Layout;
use crate::error::{quote, quote_list};
use crate::matrix::{Matrix, Row};
use crate::rows::Inputs;

/// Whether a warning says that certificates are void, or may be. It also knows the warnings in older records.
pub fn voids_bounds(warning: &str) -> bool {
    ["certificates that rest on them are void", "That voids every certificate. Set data.order = \"shuffled\""]
        .iter()
        .any(|end| warning.ends_with(end))
}

/// Columns of whole numbers that never repeat, and that are named like an id or nearly fill their range.
pub(crate) fn id_columns(matrix: &Matrix, layout: &Layout) -> Vec<String> {
    let rows = matrix.rows();
    let warning = |column: usize| {
        let name = layout.columns.as_ref().map(|names| &names[column]);
        let (mut seen, mut low, mut high) = (HashSet::new(), f64::INFINITY, f64::NEG_INFINITY);
        let distinct = (0..rows).map(|row| matrix.row(row).get(column)).all(|value| {
            (low, high) = (low.min(value), high.max(value));
            value.fract() == 0.0 && seen.insert(value.to_bits())
        });
        let counts_rows = distinct && rows >= 20 && high - low < 3.0 * rows as f64;
        (counts_rows || name.is_some_and(|name| is_id_name(name))).then(|| {
            let shown =
                name.map_or_else(|| format!("feature {}", column + 1), |name| format!("column {}", quote(name)));
            format!("{shown} looks like an id, but is used as a feature. Remove it unless it is a measurement")
        })
    };
    (0..matrix.columns()).filter_map(warning).take(5).collect()
}

fn is_id_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.rsplit([' ', '_', '-', '.']).next();
    let camel_case =
        ["Id", "ID"].iter().filter_map(|end| name.strip_suffix(end)).any(|s| s.ends_with(char::is_lowercase));
    last_word == Some("id") || lower == "index" || camel_case
}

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

pub(crate) fn missing_classes(prefix: &[u32], classes: &[String]) -> Option<String> {
    let counts = class_counts(prefix, classes.len());
    let missing: Vec<_> = classes.iter().zip(counts).filter(|(_, count)| *count == 0.0).map(|(name, _)| name).collect();
    (!missing.is_empty()).then(|| {
        format!(
            "the prefix has no row of class {}. The prior cannot learn such a class, and the certificates assume that \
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
             next number {changes}, where a random order gives about {expected:.0}. That voids every certificate. \
             Set data.order = \"shuffled\""
        )
    })
}

/// Rows that should be fresh draws but repeat a row that was trained on.
pub(crate) fn duplicates(
    train: &Inputs,
    prefix_rows: usize,
    test: Option<&Inputs>,
    unlabelled: Option<&Inputs>,
) -> Vec<String> {
    let (prefix, bound_set) = (train.slice(0..prefix_rows), train.slice(prefix_rows..train.len()));
    let comparisons = [
        (Some(&bound_set), "bound-set", &prefix, "prefix"),
        (test, "test", train, "training"),
        (unlabelled, "unlabelled", train, "training"),
    ];
    let warning = |(fresh, fresh_name, seen, seen_name): (Option<&Inputs>, &str, &Inputs, &str)| {
        let fresh = fresh?;
        let originals: HashMap<_, _> = (0..seen.len()).map(|row| (Key(seen.raw_row(row)), row)).collect();
        let mut copies = (0..fresh.len()).filter_map(|row| Some((row, *originals.get(&Key(fresh.raw_row(row)))?)));
        let (copy, original) = copies.next()?;
        Some(format!(
            "{} of {} {fresh_name} rows have the same features as a {seen_name} row (for one, row {} repeats row {}). \
             If they are copies and not independent draws, certificates that rest on them are void",
            copies.count() + 1,
            fresh.len(),
            fresh.file_row(copy) + 1,
            seen.file_row(original) + 1
        ))
    };
    comparisons.into_iter().filter_map(warning).collect()
}

/// The number of `fresh` rows that repeat a training row, if that is far more than independent draws would give.
pub(crate) fn reused_rows(train: &Inputs, fresh: &Inputs) -> Option<usize> {
    let mut counts = HashMap::new();
    (0..train.len()).for_each(|row| *counts.entry(Key(train.raw_row(row))).or_insert(0_usize) += 1);
    // A fresh row should have a twin among the training rows about as often as a training row has.
    let natural = counts.values().filter(|count| **count > 1).sum::<usize>() as f64 / train.len() as f64;
    let repeats = (0..fresh.len()).filter(|&row| counts.contains_key(&Key(fresh.raw_row(row)))).count();
    let chance = 2.0 * (1.0 / fresh.len() as f64 + 1.0 / train.len() as f64).sqrt();
    (repeats as f64 / fresh.len() as f64 > natural + 0.05 + chance).then_some(repeats)
}

/// A row that compares by its numbers, since one file may be held as bytes and another as floats.
struct Key<'a>(Row<'a>);

impl std::hash::Hash for Key<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match self.0 {
            Row::Floats(floats) if floats.iter().all(|&float| f32::from(float as u8) == float) => {
                state.write(&floats.iter().map(|&float| float as u8).collect::<Vec<_>>());
            }
            row => state.write(row.as_bytes()),
        }
    }
}

impl PartialEq for Key<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_vec() == other.0.to_vec()
    }
}

impl Eq for Key<'_> {}
