//! Decodes text as editors and spreadsheets save it.

use std::borrow::Cow;

use nonvac_core::reading::{Parsed, utf8_or_windows};

/// Gives `None` for binary content. Lines of the result end in LF or CRLF, and it has no byte-order mark.
pub(super) fn decode(bytes: &[u8]) -> Parsed<Option<Cow<'_, str>>> {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?.into(),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?.into(),
        [b'\t'..0x80, 0, b'\t'..0x80, 0, b'\t'..0x80, 0, ..] => utf16(bytes, u16::from_le_bytes)?.into(),
        _ if first_binary_byte(bytes).is_some() => return Ok(None),
        _ => {
            let rest = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
            // Old Windows tools end a file with Ctrl-Z.
            utf8_or_windows(rest.strip_suffix(b"\x1a").unwrap_or(rest))
        }
    };
    let has_lone_return = text.match_indices('\r').any(|(at, _)| !text[at + 1..].starts_with('\n'));
    Ok(Some(if has_lone_return { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }))
}

pub(super) fn first_binary_byte(bytes: &[u8]) -> Option<usize> {
    bytes.iter().take(8192).position(|&byte| byte < b'\t')
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Parsed<String> {
    let (pairs, rest) = bytes.as_chunks();
    let text: Option<String> = char::decode_utf16(pairs.iter().map(|&pair| unit(pair))).map(Result::ok).collect();
    text.filter(|_| rest.is_empty()).ok_or_else(|| "the UTF-16 text is truncated or damaged".into())
}
