//! IDX, the format of MNIST: two zero bytes, a type, the number of axes, their sizes, then big-endian values.

use nonvac_core::reading::{Labels, Parsed};

use super::foreign::refuse_foreign;
use super::table::Table;
use crate::arrays::array::{Array, Element, Kind};

fn element(bytes: &[u8]) -> Option<Element> {
    let &[0, 0, code, 1..=4, ..] = bytes else { return None };
    let (kind, size) = match code {
        0x08 => (Kind::Unsigned, 1),
        0x09 => (Kind::Signed, 1),
        0x0b => (Kind::Signed, 2),
        0x0c => (Kind::Signed, 4),
        0x0d => (Kind::Float, 4),
        0x0e => (Kind::Float, 8),
        _ => return None,
    };
    Some(Element { kind, size, big_endian: true })
}

/// The element type, the shape, and where the values start.
fn header(bytes: &[u8]) -> Parsed<(Element, Vec<usize>, usize)> {
    refuse_foreign(bytes)?;
    let element = element(bytes).ok_or("this is not an IDX file")?;
    let offset = 4 + 4 * usize::from(bytes[3]);
    let sizes = bytes.get(4..offset).ok_or("the file is truncated inside its header")?;
    Ok((element, sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size) as usize).collect(), offset))
}

pub(super) fn is_idx(head: &[u8]) -> bool {
    element(head).is_some()
}

/// Whether the length agrees with the header, which tells IDX from a CIFAR-10 batch that starts alike.
pub(super) fn is_whole(bytes: &[u8]) -> bool {
    header(bytes).is_ok_and(|(element, shape, offset)| {
        shape.into_iter().try_fold(element.size, usize::checked_mul) == Some(bytes.len() - offset)
    })
}

pub(super) fn parse(bytes: Vec<u8>) -> Parsed<Array> {
    let (element, shape, offset) = header(&bytes)?;
    Array::new(bytes, offset, shape, element, false)
}

/// Several columns that are not all 0 or 1 have the class first, as QMNIST's have.
pub(super) fn parse_labels(bytes: Vec<u8>, rows: usize) -> Parsed<Labels> {
    let array = parse(bytes)?;
    match array.shape[..] {
        [count, columns] if columns > 1 && count == rows && array.numbers()?.any(|number| number > 1.0) => {
            Labels::collect(&Vec::from_iter(array.texts().step_by(columns)))
        }
        _ => array.into_labels(rows),
    }
}

pub(crate) fn parse_pair(images: Vec<u8>, labels: Vec<u8>) -> Parsed<Table> {
    let matrix = parse(images)?.into_matrix(None)?;
    let labels = parse_labels(labels, matrix.rows())?;
    Ok(Table::new(matrix, Some(labels)))
}
