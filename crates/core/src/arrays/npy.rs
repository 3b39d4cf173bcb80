//! NumPy's `.npy` arrays.

use super::array::{Array, Element, Kind};
use crate::error::{Parsed, quote};

pub fn is_npy(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x93NUMPY")
}

pub fn parse_npy(bytes: Vec<u8>) -> Parsed<Array> {
    let Header { length, shape, element, column_major } = parse_header(&bytes)?;
    Array::new(bytes, length, shape, element, column_major)
}

pub struct Header {
    /// In bytes, from the start of the file.
    pub length: usize,
    pub shape: Vec<usize>,
    pub element: Element,
    pub column_major: bool,
}

/// The header is a Python dict with three fixed keys. Reading just those spares us a recursive parser.
pub fn parse_header(bytes: &[u8]) -> Parsed<Header> {
    let (start, length) = match *bytes.strip_prefix(b"\x93NUMPY").ok_or("this is not a NumPy array")? {
        [1, _, a, b, ..] => (10, usize::from(u16::from_le_bytes([a, b]))),
        [2 | 3, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => return Err("the NumPy header is truncated, or of an unknown version".into()),
    };
    let header = bytes[start..].get(..length).ok_or("the file is truncated inside its header")?;
    let header = String::from_utf8_lossy(header).replace('"', "'").replace(' ', "");
    let after = |key: &str| header.split_once(key).map(|(_, rest)| rest);
    if after("'descr':[").is_some() {
        return Err("the array is structured. Save a plain numeric array".into());
    }
    let fields = || {
        let sizes = after("'shape':(")?.split_once(')')?.0.split_terminator(',');
        let shape = sizes.map(|size| size.trim_end_matches('L').parse().ok()).collect::<Option<Vec<usize>>>()?;
        let column_major = after("'fortran_order':True").is_some();
        let ordered = column_major || after("'fortran_order':False").is_some();
        (ordered && shape.len() <= 64).then_some((after("'descr':'")?.split_once('\'')?.0, shape, column_major))
    };
    let (descr, shape, column_major) = fields().ok_or("the NumPy header is damaged")?;
    Ok(Header { length: start + length, shape, element: element(descr)?, column_major })
}

fn element(descr: &str) -> Parsed<Element> {
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let (kind, size) = match code.split_at_checked(1).map(|(letter, size)| (letter, size.parse::<u16>())) {
        Some(("u" | "b", Ok(size @ (1 | 2 | 4 | 8)))) => (Kind::Unsigned, size.into()),
        Some(("i", Ok(size @ (1 | 2 | 4 | 8)))) => (Kind::Signed, size.into()),
        Some(("f", Ok(size @ (2 | 4 | 8)))) => (Kind::Float, size.into()),
        Some(("S", Ok(size))) => (Kind::Utf8, size.into()),
        Some(("U", Ok(size))) => (Kind::Utf32, 4 * usize::from(size)),
        Some(("O", _)) => {
            return Err("the array holds pickled objects. Convert it by astype(float) or astype(str)".into());
        }
        _ => return Err(format!("the type {} is not read. Convert it by astype(float)", quote(descr))),
    };
    Ok(Element { kind, size, big_endian: descr.starts_with('>') })
}
