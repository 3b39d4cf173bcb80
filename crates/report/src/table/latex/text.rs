//! Plain text in LaTeX: escaping it, guessing its width, and breaking it into lines.

use super::symbols;

/// In running text, a wider word, such as a path, may break anywhere.
const WIDEST_WORD: f64 = 30.0;

pub(super) fn escape(text: &str) -> String {
    let escape = |character: char| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        // At the start of a row these would be read as arguments of the line break before them.
        '[' | ']' | '*' => format!("{{{character}}}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' | '>' | '|' => format!("${character}$"),
        '"' => "\\texttt{\"}".to_owned(),
        '‡' => "$^\\ddagger$".to_owned(),
        '–' => "--".to_owned(),
        _ => symbols::command(character).unwrap_or_else(|| character.to_string()),
    };
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        if is_minus_sign(text, at) {
            escaped += "$-$";
        } else {
            escaped += &escape(character);
        }
    }
    escaped
}

/// Whether a hyphen at this place starts a number.
fn is_minus_sign(text: &str, at: usize) -> bool {
    let (before, rest) = text.split_at(at);
    let starts_a_word = before.is_empty() || before.ends_with([' ', '(']);
    starts_a_word && matches!(rest.as_bytes(), [b'-', b'0'..=b'9', ..])
}

/// Escaped text that LaTeX breaks into lines itself.
pub(super) fn paragraph(text: &str) -> String {
    let word = |word: &str| match width(word) > WIDEST_WORD {
        true => word.chars().map(|letter| escape(&letter.to_string())).collect::<Vec<_>>().join("\\hspace{0pt}"),
        false => escape(word),
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// At least the width of `text` in Computer Modern, in digits.
pub(super) fn width(text: &str) -> f64 {
    let of = |character: char| match character {
        '.' | ',' | ':' | ';' | '\'' | '!' | 'i' | 'l' => 0.56,
        ' ' | 'f' | 'j' => 0.67,
        '(' | ')' | 'r' | 's' | 't' | 'I' => 0.8,
        '0'..='9' | 'a' | 'c' | 'e' | 'g' | 'o' | 'z' | '/' | '_' | '–' => 1.0,
        'm' | 'w' => 1.67,
        'a'..='z' => 1.12,
        'M' | 'W' => 2.06,
        '⟵' | '⟶' | '⟷' | '⟸' | '⟹' | '⟺' | '⟼' => 3.8,
        _ if character.is_ascii() || character == '±' => 1.67,
        _ => 2.06,
    };
    text.chars().map(of).sum()
}

/// Lines no wider than `room`, broken at spaces where that is enough.
pub(super) fn wrap(text: &str, room: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if width(&format!("{line} {word}")) <= room => line.push(' '),
            _ => lines.push(String::new()),
        }
        for letter in word.chars() {
            match lines.last_mut() {
                Some(line) if width(&format!("{line}{letter}")) <= room => line.push(letter),
                _ => lines.push(letter.to_string()),
            }
        }
    }
    lines
}
