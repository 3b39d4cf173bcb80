//! Refuses a label column that may not be the one that is meant. A bound on the wrong column looks like any other.

use std::collections::HashSet;

use nonvac_core::reading::{Parsed, is_missing};

use super::columns::{Columns, Label};
use super::head::Head;
use super::label::holds_names;
use super::naming::{is_label_name, words};
use super::number::value;
use super::one_hot::{as_range, run_from_end};
use super::visiting::Sheet;

/// In fewer rows, any column has few values, and some are one-hot by chance.
const MIN_ROWS: usize = 20;
/// A column with at most this many values looks like classes.
const FEW_CLASSES: usize = 5;
/// A column with at most this many could hold classes, where something else speaks for it.
const MANY_CLASSES: usize = 30;

/// Words for what a table is usually made to predict.
const OUTCOMES: [&str; 22] = [
    "approved",
    "attrition",
    "churn",
    "churned",
    "dead",
    "death",
    "defaulted",
    "diagnosis",
    "died",
    "disease",
    "exited",
    "fraud",
    "label",
    "outcome",
    "readmitted",
    "relapse",
    "relapsed",
    "response",
    "result",
    "survival",
    "survived",
    "target",
];
/// Words for what is usually known of a row beforehand.
const ATTRIBUTES: [&str; 10] =
    ["city", "country", "ethnicity", "gender", "race", "region", "sex", "site", "smoker", "state"];

/// `is_given` says that `data.label` chose the column.
pub(super) fn check(columns: &Columns, sheet: &Sheet, is_given: bool) -> Parsed<()> {
    let head = &sheet.head;
    let Label::At(label) = columns.label else { return Ok(()) };
    if head.sample.len() < MIN_ROWS {
        return Ok(());
    }
    let mut all = [&columns.features[..], &[label]].concat();
    all.sort();
    refuse_one_of_one_hot(head, &all, label)?;
    if is_given {
        return Ok(());
    }
    refuse_dummies(head, &all, label)?;
    refuse_rival(sheet, &all, label)
}

fn refuse_one_of_one_hot(head: &Head, all: &[usize], label: usize) -> Parsed<()> {
    let rows = head.sample.iter().map(|record| all.iter().rev().map(|&at| value(record.cell(at)).unwrap_or(f64::NAN)));
    let Some(group) = run_from_end(rows).map(|run| &all[all.len() - run..]) else { return Ok(()) };
    if !group.contains(&label) {
        return Ok(());
    }
    Err(format!(
        "the label, {}, is one of {} one-hot columns, and the others give it away. To take them all as the label, set \
         data.label (--label) to {}. Or drop the others with data.drop (--drop)",
        head.describe(label),
        group.len(),
        as_range(group)
    ))
}

fn refuse_dummies(head: &Head, all: &[usize], label: usize) -> Parsed<()> {
    match *all {
        [.., before, last] if last == label && are_dummies(head, before, last) => Err(format!(
            "the label column is ambiguous: the last, {}, is never 1 together with {}. If both are one-hot columns of \
             the label, a column is missing or a row is wrong. If the last alone is the label, say so with data.label \
             (--label)",
            head.describe(last),
            head.describe(before)
        )),
        _ => Ok(()),
    }
}

/// Whether two columns of 0 and 1 seem to be dummies of one variable: by their names, or since chance would overlap them.
fn are_dummies(head: &Head, a: usize, b: usize) -> bool {
    let pairs = head.sample.iter().map(|record| [a, b].map(|column| value(record.cell(column))));
    let count = |wanted: [f64; 2]| pairs.clone().filter(|pair| *pair == wanted.map(Some)).count();
    let (only_a, only_b, rows) = (count([1.0, 0.0]), count([0.0, 1.0]), head.sample.len());
    let stem = |column| Some(head.name(column)?.rsplit_once('_')?.0);
    let share_stem = stem(a).is_some() && stem(a) == stem(b);
    only_a + only_b + count([0.0, 0.0]) == rows && only_a * only_b >= if share_stem { 1 } else { 4 * rows }
}

/// Refuses a guessed label where another column has as good a claim.
fn refuse_rival(sheet: &Sheet, all: &[usize], label: usize) -> Parsed<()> {
    let head = &sheet.head;
    let (first, last) = (all[0], all[all.len() - 1]);
    let name = head.name(label).unwrap_or_default();
    // A passenger has a class too. The other names of a label mean nothing else.
    let is_named_class = name.eq_ignore_ascii_case("class");
    if (is_label_name(name) && !is_named_class) || (head.label_is_last && label == last) {
        return Ok(());
    }
    let is_named_like = |column: usize, known: &[&str]| {
        words(head.name(column).unwrap_or_default()).iter().any(|word| known.contains(&word.as_str()))
    };
    let is_text = holds_names(head, label);
    let is_attribute = is_named_like(label, &ATTRIBUTES);
    let is_inside = label != first && label != last;
    let is_outcome = is_named_like(label, &OUTCOMES);

    // The most values with which a column is a rival.
    let limit = |column: usize| {
        let is_end = column == first || column == last;
        if (is_named_like(column, &OUTCOMES) && !is_outcome) || (is_attribute && is_end) {
            Some(MANY_CLASSES)
        } else if is_named_class {
            let is_rival = column == last || (is_inside && is_end);
            (is_rival && !is_one_of_a_series(head, column)).then_some(FEW_CLASSES)
        } else {
            let is_rival = column == last || is_attribute || (is_inside && !is_outcome);
            (is_rival && is_text).then_some(FEW_CLASSES)
        }
    };
    for &column in all.iter().rev().filter(|&&column| column != label) {
        if limit(column).is_some_and(|most| holds_classes(sheet, column, most)) {
            let reason = match (is_named_class, is_text) {
                (true, _) => "for its name",
                (_, true) => "because it holds text",
                _ => "for its place",
            };
            return Err(format!(
                "the label column is ambiguous: {} would be taken as the label {reason}, but {} also looks like \
                 classes. Set data.label (--label) to say which it is",
                head.describe(label),
                head.describe(column)
            ));
        }
    }
    Ok(())
}

/// Whether a column is named as its neighbour is, but for a number, as `pixel784` is.
fn is_one_of_a_series(head: &Head, column: usize) -> bool {
    let stem = |column: usize| head.name(column).map(|name| name.replace(char::is_numeric, ""));
    let neighbour = if column == 0 { 1 } else { column - 1 };
    stem(column) == stem(neighbour)
}

/// Whether a column has from two to `most` different words or whole numbers, each in several rows on average.
///
/// It looks at every row, since the first rows of a sorted table have one class.
fn holds_classes(sheet: &Sheet, column: usize, most: usize) -> bool {
    let (mut different, mut rows) = (HashSet::new(), 0);
    let mut is_ruled_out = false;
    // An error only ends the pass: every row has been read before.
    let _ = sheet.visit(&mut |record| {
        let cell = record.cell(column);
        if !is_missing(cell) {
            rows += 1;
            different.insert(cell.to_owned());
            is_ruled_out = different.len() > most || value(cell).is_some_and(|number| number.fract() != 0.0);
        }
        if is_ruled_out { Err(String::new()) } else { Ok(()) }
    });
    !is_ruled_out && different.len() >= 2 && rows >= 4 * different.len()
}
