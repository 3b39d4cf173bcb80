//! Finds the label by the settings, the header, or the text that it holds.

use std::collections::HashSet;

use nonvac_core::reading::{MAX_CLASSES, Parsed, looks_continuous};

use super::columns::{Columns, Label};
use super::head::Head;
use super::naming::{given_column, is_label_name};
use super::number::{is_grouped_number, value};
use super::one_hot::OneHot;
use super::visiting::Sheet;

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
    let _ = sheet.visit(&mut |record| {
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
