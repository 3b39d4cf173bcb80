//! Warnings about features that may not be read as they were meant.

use std::collections::{BTreeMap, HashMap};

use nonvac_core::reading::{exact_number, quote, spelling_may_matter};

use super::head::Head;
use super::number::{is_number, value};

/// More different numbers than this are quantities, not codes.
const MOST_CODES: usize = 40;
const MOST_WARNINGS: usize = 5;

pub(super) fn about_features(head: &Head, features: &[usize]) -> Vec<String> {
    let doubt = |&column: &usize| Some(format!("{} {}", head.describe(column), about(head, column)?));
    features.iter().filter_map(doubt).take(MOST_WARNINGS).collect()
}

fn about(head: &Head, column: usize) -> Option<String> {
    if head.is_mostly(column, is_list_of_numbers) {
        return Some(
            "holds lists of numbers written as text, and those numbers are no features. Give each a column, or save \
             the table as Parquet with a list column"
                .into(),
        );
    }
    let mut counts = BTreeMap::new();
    for record in &head.sample {
        *counts.entry(record.cell(column)).or_insert(0) += 1;
        if counts.len() > MOST_CODES {
            break;
        }
    }
    if head.is_stated_text(column) {
        let is_fraction = |cell: &str| value(cell).is_some_and(|number| number.fract() != 0.0);
        return (counts.len() > MOST_CODES && head.is_mostly(column, is_fraction)).then(|| {
            "holds numbers that are stored as text, so they are no quantities. If they should be, store them as numbers"
                .into()
        });
    } else if counts.len() > MOST_CODES {
        return None;
    }
    let mut spelling_of = HashMap::new();
    counts.into_iter().filter(|&(_, count)| count > 1).find_map(|(cell, _)| {
        let other = spelling_of.insert(exact_number(cell)?.to_bits(), cell)?;
        (spelling_may_matter(cell) || spelling_may_matter(other)).then(|| {
            format!(
                "is ambiguous: {} and {} are read as one number. If they are different codes, put this column's cells \
                 in quotes, and no other numbers",
                quote(other),
                quote(cell)
            )
        })
    })
}

/// As Python, NumPy, R and SQL print one.
fn is_list_of_numbers(cell: &str) -> bool {
    // An interval, such as `(0, 5]`, is a category.
    let is_interval = cell.starts_with('(') != cell.ends_with(')') && !cell.starts_with(char::is_alphabetic);
    let inside = cell.trim_start_matches(char::is_alphabetic).strip_prefix(['[', '(', '{']);
    inside.filter(|inside| inside.ends_with([']', ')', '}']) && !is_interval).is_some_and(|inside| {
        let items = inside.split(|letter: char| letter.is_whitespace() || ",;[](){}".contains(letter));
        items.filter(|item| is_number(item)).nth(1).is_some()
    })
}
