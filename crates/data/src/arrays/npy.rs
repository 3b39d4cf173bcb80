//! NumPy's `.npy` arrays.

use nonvac_core::reading::{Parsed, quote};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::array::{Array, Element, Kind};
use crate::guards::guarded;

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

pub fn parse_header(bytes: &[u8]) -> Parsed<Header> {
    let mut start = bytes[..bytes.len().min(1 << 16)].to_vec();
    for byte in start.iter_mut().skip(10) {
        // Python 2 wrote sizes as `3L`, and some writers give the byte order as `=`.
        match byte {
            b'L' => *byte = b' ',
            b'=' => *byte = b'<',
            _ => {}
        }
    }
    // The parser's time doubles with each level of brackets.
    let line = start.iter().skip(10).take_while(|&&byte| byte != b'\n');
    if line.filter(|byte| b"([{".contains(byte)).count() > 10 {
        return Err("the NumPy header is damaged, or the array is structured. Save a plain numeric array".into());
    }
    let mut rest = &start[..];
    let header = guarded(|| NpyHeader::from_reader(&mut rest))
        .map_err(|cause| format!("the NumPy header is truncated or damaged ({})", quote(&cause)))?;
    let DType::Plain(plain) = header.dtype() else {
        return Err("the array is structured. Save a plain numeric array".into());
    };
    Ok(Header {
        length: start.len() - rest.len(),
        shape: header.shape().iter().map(|&size| size as usize).collect(),
        element: element(&plain)?,
        column_major: header.order() == Order::Fortran,
    })
}

fn element(plain: &TypeStr) -> Parsed<Element> {
    let size = plain.num_bytes().unwrap_or(0);
    let kind = match (plain.type_char(), size) {
        (TypeChar::Uint | TypeChar::Bool, _) => Kind::Unsigned,
        (TypeChar::Int, _) => Kind::Signed,
        (TypeChar::Float, ..=8) => Kind::Float,
        (TypeChar::ByteStr, _) => Kind::Utf8,
        (TypeChar::UnicodeStr, _) => Kind::Utf32,
        (TypeChar::Object, _) => {
            return Err("the array holds pickled objects. Convert it by astype(float) or astype(str)".into());
        }
        _ => return Err(format!("the type \"{plain}\" is not read. Convert it by astype(float)")),
    };
    Ok(Element { kind, size, big_endian: plain.endianness() == Endianness::Big })
}
