//! The character set of text whose file does not state one.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// What is not UTF-8 is read as Windows-1252, which keeps different labels different in any 8-bit encoding.
pub fn byte_encoding(bytes: &[u8]) -> &'static Encoding {
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() { UTF_8 } else { WINDOWS_1252 }
}
