//! Finds columns by what a header or a user calls them.

use nonvac_core::reading::{Parsed, composed, quote, quote_list};

use super::head::Head;

const LABEL_NAMES: [&str; 7] = ["label", "labels", "class", "target", "outcome", "digit", "y"];

pub(crate) fn is_label_name(name: &str) -> bool {
    LABEL_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// What names have in common that differ at most in case and in Unicode normalisation.
pub(crate) fn caseless(name: &str) -> String {
    composed(name).to_lowercase()
}

pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    caseless(a) == caseless(b)
}

/// The runs of letters in a name, in lower case. A capital after a small letter starts a word, as in `isFraud`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let runs = spaced.split(|letter: char| !letter.is_alphabetic());
    runs.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The one of `names` that `name` is probably a misspelling of.
pub(super) fn near_miss<'a>(name: &str, names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let scored = names.map(|other| (strsim::jaro_winkler(&other.to_lowercase(), &name.to_lowercase()), other));
    scored
        .filter(|(score, _)| *score >= 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))
        .map(|(_, other)| other)
}

/// The one of `columns` that the setting `key` calls `given`: a name, `first`, `last`, or a number counted from 1.
pub(super) fn given_column(head: &Head, columns: &[usize], key: &str, given: &str) -> Parsed<usize> {
    let given = given.trim();
    let named = |is_it: &dyn Fn(&str) -> bool| -> Vec<usize> {
        columns.iter().copied().filter(|&column| head.name(column).is_some_and(is_it)).collect()
    };
    let (exact, any_case) = (named(&|name| name == given), named(&|name| is_same_name(name, given)));
    let found = match (&exact[..], &any_case[..], given) {
        (&[column], _, _) | (_, &[column], _) => Some(column),
        (_, [_, _, ..], _) => return Err(format!("several columns are named {}. Set {key} to a number", quote(given))),
        (_, _, "first") => columns.first().copied(),
        (_, _, "last") => columns.last().copied(),
        _ => numbered(given).filter(|column| columns.contains(column)),
    };
    found.ok_or_else(|| no_such_column(head, columns, key, given))
}

/// The column with this number, counted from 1.
pub(super) fn numbered(text: &str) -> Option<usize> {
    text.trim().parse::<usize>().ok()?.checked_sub(1)
}

fn no_such_column(head: &Head, columns: &[usize], key: &str, given: &str) -> String {
    let is_it = |&column: &usize| head.name(column) == Some(given) || numbered(given) == Some(column);
    if let Some(column) = (0..head.width).find(is_it).filter(|column| !columns.contains(column)) {
        return format!("{key} is {}, but {} is dropped, empty or an index", quote(given), head.describe(column));
    }
    let advice = match (near_miss(given, head.names.iter().flatten()), &head.names) {
        (Some(name), _) => format!("Did you mean {}?", quote(name)),
        (_, Some(names)) => format!("The columns are {}", quote_list(names)),
        (_, None) => format!("There is no header: use \"first\", \"last\", or a number from 1 to {}", head.width),
    };
    format!("{key} is {}, but there is no such column. {advice}", quote(given))
}
