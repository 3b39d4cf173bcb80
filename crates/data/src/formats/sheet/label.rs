//! Finds the label by the settings, the header, or the text that it holds.

use std::collections::HashSet;

use nonvac_core::reading::{MAX_CLASSES, Parsed, looks_continuous};

use super::columns::{Columns, Label};
use super::head::{Head, Sheet};
use super::naming::{given_column, is_label_name};
use super::number::{is_grouped_number, value};
use super::one_hot::{OneHot, as_range, run_from_end};
use crate::formats::table::Request;

pub(super) fn find(columns: &Columns, sheet: &Sheet, given: Option<&str>) -> Parsed<Label> {
    let (head, features) = (&sheet.head, &columns.features[..]);
    if features.len() < 2 {
        return Err("there is only one column. Cells must be split by commas, semicolons, tabs, bars or spaces".into());
    } else if let Some(given) = given {
        let one = given_column(head, features, "data.label", given).map(Label::At);
        return one.or_else(|cause| OneHot::given(given, features, head).map(Label::OneHot).ok_or(cause));
    }
    let named = |test: &dyn Fn(&str) -> bool| columns.select(|column| head.name(column).is_some_and(test));
    let only = |several: &[usize], why: &str| match *several {
        [column] => Ok(Label::At(column)),
        _ => Err(format!(
            "the label column is ambiguous: {} {why}. Set data.label to its name or number",
            head.describe_all(several)
        )),
    };
    let by_name = named(&|name| is_label_name(name) && name.len() > 1);
    if !by_name.is_empty() {
        return only(&by_name, "are all named like a label");
    } else if head.label_is_last {
        return Ok(Label::At(features[features.len() - 1]));
    }

    // Beside a column x, y is a coordinate.
    let has_x = !named(&|name| name.eq_ignore_ascii_case("x")).is_empty();
    let y = named(&|name| is_label_name(name) && !has_x);
    let texts = columns.select(|column| holds_names(head, column));
    let texts: Vec<usize> = texts.into_iter().filter(|&column| !holds_ids(sheet, column)).collect();
    let y_holds_classes = y.iter().any(|&column| texts.contains(&column) || holds_few_integers(head, column, 20));
    if y_holds_classes || (texts.is_empty() && !y.is_empty()) {
        return only(&y, "are all named like a label");
    }
    match (&texts[..], OneHot::named_like_a_label(features, head)) {
        ([] | [_, _, ..], Some(group)) => Ok(Label::OneHot(group)),
        ([], None) => Ok(Label::Unknown),
        _ => only(&texts, "all hold text"),
    }
}

pub(super) fn holds_names(head: &Head, column: usize) -> bool {
    head.is_text_column(column) && !head.sample.iter().all(|record| is_grouped_number(record.cell(column)))
}

/// Whether a column has too many different texts to be the label.
fn holds_ids(sheet: &Sheet, column: usize) -> bool {
    let sample = &sheet.head.sample;
    let in_sample = sample.iter().map(|record| record.cell(column)).collect::<HashSet<_>>().len();
    if !looks_continuous(in_sample, sample.len(), false) {
        return false;
    }
    let (mut different, mut rows) = (HashSet::new(), 0);
    // A row that cannot be read is reported later.
    let _ = (sheet.visit)(&mut |record| {
        rows += 1;
        different.extend((different.len() <= MAX_CLASSES).then(|| record.cell(column).to_owned()));
        Ok(())
    });
    different.len() > MAX_CLASSES || looks_continuous(different.len(), rows, false)
}

fn holds_few_integers(head: &Head, column: usize, most: usize) -> bool {
    let integers = head.sample.iter().map(|record| value(record.cell(column)).filter(|value| value.fract() == 0.0));
    let different: Option<HashSet<u64>> = integers.map(|integer| integer.map(f64::to_bits)).collect();
    different.is_some_and(|different| (2..=most).contains(&different.len()))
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

/// A warning where the label's column may not be the one that is meant.
pub(super) fn doubt(columns: &Columns, head: &Head, request: Request) -> Option<String> {
    const MIN_ROWS: usize = 20;
    let (&Label::At(label), true) = (&columns.label, head.sample.len() >= MIN_ROWS) else { return None };
    let mut all = [&columns.features[..], &[label]].concat();
    all.sort();
    let rows = head.sample.iter().map(|record| all.iter().rev().map(|&at| value(record.cell(at)).unwrap_or(f64::NAN)));
    if let Some(group) = run_from_end(rows).map(|run| &all[all.len() - run..]).filter(|group| group.contains(&label)) {
        return Some(format!(
            "the label is one of {} one-hot columns, and the others give it away. To take them all as the label, set \
             data.label = {}",
            group.len(),
            as_range(group)
        ));
    }
    let last = all[all.len() - 1];
    if let [.., before, _] = all[..]
        && request.label.is_none()
        && label == last
        && are_dummies(head, before, last)
    {
        return Some(format!(
            "the label, {}, is never 1 together with {}. If both are one-hot columns of the label, a column is missing or \
             a row is wrong, and the others give the label away",
            head.describe(last),
            head.describe(before)
        ));
    }
    let told_by_text = request.label.is_none() && !head.name(label).is_some_and(is_label_name);
    (told_by_text && last != label && holds_names(head, label) && holds_few_integers(head, last, 5)).then(|| {
        format!(
            "{} is taken as the label because it holds text, but the last, {}, also looks like classes. Set data.label \
             to say which it is",
            head.describe(label),
            head.describe(last)
        )
    })
}
