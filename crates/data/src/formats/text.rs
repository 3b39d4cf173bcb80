//! Decodes text as editors and spreadsheets save it.

use std::borrow::Cow;

use encoding_rs::{UTF_16BE, UTF_16LE};
use memchr::memchr_iter;
use nonvac_core::reading::Parsed;

use crate::charset::byte_encoding;

/// Gives `None` for binary content. Lines of the result end in LF or CRLF, and it has no byte-order mark.
pub(super) fn decode(bytes: &[u8]) -> Parsed<Option<Cow<'_, str>>> {
    let (encoding, bytes) = match bytes {
        [0xff, 0xfe, rest @ ..] | rest @ [b'\t'..0x80, 0, b'\t'..0x80, 0, b'\t'..0x80, 0, ..] => (UTF_16LE, rest),
        [0xfe, 0xff, rest @ ..] => (UTF_16BE, rest),
        _ if first_binary_byte(bytes).is_some() => return Ok(None),
        // Old Windows tools end a file with Ctrl-Z.
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => (byte_encoding(rest), rest.strip_suffix(b"\x1a").unwrap_or(rest)),
    };
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    let text = text.ok_or("the UTF-16 text is truncated or damaged")?;
    let has_lone_return = memchr_iter(b'\r', text.as_bytes()).any(|at| !text[at + 1..].starts_with('\n'));
    Ok(Some(if has_lone_return { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }))
}

pub(super) fn first_binary_byte(bytes: &[u8]) -> Option<usize> {
    bytes.iter().take(8192).position(|&byte| byte < b'\t')
}
