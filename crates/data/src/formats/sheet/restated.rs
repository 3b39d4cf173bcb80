//! Refuses a feature that only restates the label, as `label_text` does beside `label`.
//!
//! A net would read the answer off it, and its bound would say nothing of rows whose label is unknown.

use std::collections::HashMap;

use nonvac_core::reading::{Labels, Matrix, Parsed};

use super::columns::{Columns, Label};
use super::head::Head;
use super::naming::{is_label_name, words};

/// In fewer rows, a feature may match the label by chance.
const MIN_ROWS: usize = 20;
/// The same, for a feature whose name does not give it away.
const MIN_ROWS_WITHOUT_NAME: usize = 100;
/// A column of ids tells the label too, so a feature's values must each have this many rows on average.
const MIN_ROWS_TO_A_VALUE: usize = 5;

/// `matrix` holds the features of `columns`.
pub(super) fn check(columns: &Columns, head: &Head, matrix: &Matrix, labels: &Labels) -> Parsed<()> {
    // Labels that are no classes are refused later.
    let Ok(classes) = labels.classes().and_then(|names| labels.numbered(&names)) else { return Ok(()) };
    let label_name = if let Label::At(label) = columns.label { head.name(label) } else { None };
    let mut restating = Vec::new();
    for (feature, &column) in columns.features.iter().enumerate() {
        let pairs = classes.iter().enumerate().filter_map(|(row, &class)| {
            let value = matrix.row(row).get(feature);
            (!value.is_nan()).then_some((value.to_bits(), u64::from(class)))
        });
        let label_tells_it = || first_tells_second(pairs.clone().map(|(value, class)| (class, value)), classes.len());
        let it_tells_label = || first_tells_second(pairs.clone(), classes.len());
        // Under a name like the label's, finer or coarser classes restate it too.
        let restates = if head.name(column).is_some_and(|name| is_named_after(name, label_name)) {
            label_tells_it() || it_tells_label()
        } else {
            classes.len() >= MIN_ROWS_WITHOUT_NAME && label_tells_it() && it_tells_label()
        };
        if restates {
            restating.push(column);
        }
    }
    if restating.is_empty() {
        return Ok(());
    }
    let (verb, them) = if restating.len() == 1 { ("restates", "it") } else { ("restate", "them") };
    Err(format!(
        "{} {verb} the label, so a net would read its answers from there. Drop {them} with data.drop (--drop)",
        head.describe_all(&restating)
    ))
}

fn is_named_after(name: &str, label_name: Option<&str>) -> bool {
    let own = words(name);
    let of_label = words(label_name.unwrap_or_default());
    let has_label_word = own.iter().any(|word| ["label", "labels"].contains(&word.as_str()));
    let has_whole_name = of_label.iter().any(|word| word.len() > 1) && of_label.iter().all(|word| own.contains(word));
    has_label_word || has_whole_name || (name.len() > 1 && is_label_name(name))
}

/// Whether equal first values always have equal second values, which vary. Most of the `rows` must give a pair.
fn first_tells_second(pairs: impl Iterator<Item = (u64, u64)>, rows: usize) -> bool {
    let mut second_of = HashMap::new();
    let mut count = 0;
    for (first, second) in pairs {
        if *second_of.entry(first).or_insert(second) != second {
            return false;
        }
        count += 1;
    }
    let varies = second_of.values().min() != second_of.values().max();
    varies && 2 * count > rows && count >= MIN_ROWS.max(MIN_ROWS_TO_A_VALUE * second_of.len())
}
