//! What a cell's text means, whichever file it stands in.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Whether `text` is one of the ways in which spreadsheets, R, pandas and SQL write a missing value.
pub fn is_missing(text: &str) -> bool {
    ["", "?", "NA", "<NA>", "\\N"].contains(&text)
        || ["nan", "n/a", "#n/a", "null"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Longer integers would lose digits, so they stay text.
pub fn exact_number(text: &str) -> Option<f64> {
    text.parse::<f64>().ok().filter(|number| number.abs() < 1e15)
}

/// Whether a number has a zero in front that only a code would have, as `01` does.
pub fn is_zero_padded(number: &str) -> bool {
    matches!(number.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// Whether another spelling of this number may be another code, as `3.10` is beside `3.1`, and `01` beside `1`.
pub fn spelling_may_matter(text: &str) -> bool {
    let is_decimal = |number: f64| number.fract() != 0.0 && !text.contains(['e', 'E']);
    exact_number(text).is_some_and(|number| is_decimal(number) || is_zero_padded(text))
}

/// 0 for `false` and 1 for `true`, in any case.
pub fn truth(text: &str) -> Option<f64> {
    ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word)).map(|truth| truth as f64)
}

/// The number that a word in a column of text stands for.
pub fn plain_number(word: &str) -> Option<f64> {
    word.parse().ok().filter(|&number: &f64| (number as f32).is_finite()).or_else(|| truth(word))
}

/// The one spelling of a number, which makes `1`, `+1` and `1.0` the same.
pub fn spell_number(number: f64) -> String {
    (number + 0.0).to_string()
}

/// The one spelling of a category.
pub fn category(text: &str) -> Cow<'_, str> {
    match exact_number(text) {
        Some(number) => spell_number(number).into(),
        None if truth(text).is_some() => text.to_lowercase().into(),
        None => composed(text),
    }
}

/// Unicode's normal form C, in which an accent and its letter are one character however they were typed.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

#[inline]
pub fn without_single_quotes(text: &str) -> &str {
    if let [b'\'', .., b'\''] = text.as_bytes() { &text[1..text.len() - 1] } else { text }
}
