//! Text as people save it, type it and read it.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use serde_json::Value;

/// The text of a file in UTF-8 or UTF-16, with or without a byte-order mark, and with any line ending.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, String> {
    let unless_marked = match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (text, encoding, is_malformed) = unless_marked.decode(bytes);
    // A legacy code page is harmless in a comment. Elsewhere the reader refuses the replacement character.
    if is_malformed && encoding != UTF_8 {
        return Err("this is neither UTF-8 nor whole UTF-16 text; save it as UTF-8".to_owned());
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// The candidate that `typed` is most likely a slip for, if any is near.
pub fn suggestion<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let near = |candidate: &'a str| {
        let distance = strsim::damerau_levenshtein(&typed, candidate);
        let part = typed.len().min(candidate.len()) > 3 && (candidate.contains(&typed) || typed.starts_with(candidate));
        (part || distance <= candidate.len().div_ceil(4)).then_some((distance, candidate))
    };
    candidates.into_iter().filter_map(near).min_by_key(|&(distance, _)| distance).map(|(_, candidate)| candidate)
}

/// `text` with control characters escaped, so that it can neither break a line nor drive a terminal.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) { line.extend(character.escape_default()) } else { line.push(character) }
    }
    line
}

/// `json` with `\u` escapes for the characters that JSON allows raw and a terminal obeys. Its meaning is the same.
pub fn safe_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        // Lower controls are already escaped inside strings, and are only white space outside them.
        if character >= ' ' && is_unsafe(character) {
            safe += &format!("\\u{:04x}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    safe
}

fn is_unsafe(character: char) -> bool {
    let reorders =
        matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    character.is_control() || reorders
}

/// A setting without JSON's quotes and brackets.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// Text as one word of a POSIX shell.
pub fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', "'\\''"))
}
