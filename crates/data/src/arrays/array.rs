//! An n-dimensional array as IDX, NumPy and safetensors store it.

use half::{bf16, f16};
use nonvac_core::TextLabel;
use nonvac_core::reading::{FileLayout, Labels, Matrix, Parsed, Values, check_shape};

use crate::charset::byte_encoding;
use crate::guards::check_images;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Unsigned,
    Signed,
    /// IEEE 754, of 2, 4 or 8 bytes. With 1 byte it is the top half of a 2-byte float (E5M2).
    Float,
    BrainFloat,
    FloatE4M3,
    Utf8,
    Utf32,
}

#[derive(Clone, Copy, Debug)]
pub struct Element {
    pub kind: Kind,
    /// In bytes: 1, 2, 4 or 8 for a number.
    pub size: usize,
    pub big_endian: bool,
}

impl Element {
    pub fn is_text(self) -> bool {
        matches!(self.kind, Kind::Utf8 | Kind::Utf32)
    }

    fn bits(self, bytes: &[u8]) -> u64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        if self.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
    }

    fn number(self, bytes: &[u8]) -> f64 {
        let (bits, unused) = (self.bits(bytes), 64 - 8 * self.size);
        match (self.kind, self.size) {
            (Kind::Signed, _) => ((bits << unused) as i64 >> unused) as f64,
            (Kind::Float, 1) => f16::from_bits((bits as u16) << 8).into(),
            (Kind::Float, 2) => f16::from_bits(bits as u16).into(),
            (Kind::Float, 4) => f32::from_bits(bits as u32).into(),
            (Kind::Float, _) => f64::from_bits(bits),
            (Kind::BrainFloat, _) => bf16::from_bits(bits as u16).into(),
            (Kind::FloatE4M3, _) if bits & 0x7f == 0x7f => f64::NAN,
            // The same bits in a 2-byte float have an exponent bias that is larger by 8.
            (Kind::FloatE4M3, _) => 256.0 * f64::from(f16::from_bits(((bits & 0x80) << 8 | (bits & 0x7f) << 7) as u16)),
            _ => bits as f64,
        }
    }

    /// The position and the value of each number in `bytes` that has a bit set.
    pub fn not_zero(self, bytes: &[u8]) -> impl Iterator<Item = (usize, f64)> {
        const BLOCK: usize = 64;
        let blocks =
            bytes.chunks(BLOCK).enumerate().filter(|(_, block)| block.iter().fold(0, |any, byte| any | byte) > 0);
        let elements =
            blocks.flat_map(move |(at, block)| (at * BLOCK / self.size..).zip(block.chunks_exact(self.size)));
        elements.filter(move |(_, bytes)| self.bits(bytes) != 0).map(move |(at, bytes)| (at, self.number(bytes)))
    }

    fn text(self, bytes: &[u8]) -> String {
        let letter = |unit| char::from_u32(self.bits(unit) as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
        let padded: String = match self.kind {
            Kind::Utf8 => byte_encoding(bytes).decode_without_bom_handling(bytes).0.into(),
            Kind::Utf32 => bytes.chunks(4).map(letter).collect(),
            _ => self.number(bytes).to_string(),
        };
        padded.trim_end_matches('\0').to_owned()
    }
}

pub struct Array {
    pub shape: Vec<usize>,
    pub element: Element,
    column_major: bool,
    bytes: Vec<u8>,
}

impl Array {
    /// The values start at `offset` in `bytes`, and must end where it ends.
    pub fn new(
        mut bytes: Vec<u8>,
        offset: usize,
        shape: Vec<usize>,
        element: Element,
        column_major: bool,
    ) -> Parsed<Self> {
        if shape.contains(&0) || element.size == 0 {
            return Err(format!("the array of shape {shape:?} is empty"));
        }
        let (needed, found) = (product(&shape).saturating_mul(element.size), bytes.len().saturating_sub(offset));
        if found != needed {
            let state = if found < needed { "truncated" } else { "longer than its header says" };
            return Err(format!("the file is {state}: shape {shape:?} takes {needed} bytes, but there are {found}"));
        }
        bytes.drain(..offset);
        Ok(Self { shape, element, column_major, bytes })
    }

    /// The bytes of each element, in row-major order.
    fn elements(&self) -> impl Iterator<Item = &[u8]> {
        (0..product(&self.shape)).map(|mut index| {
            if self.column_major {
                let digits = self.shape.iter().rev();
                index = digits.fold((index, 0), |(rest, stored), &size| (rest / size, stored * size + rest % size)).1;
            }
            &self.bytes[index * self.element.size..][..self.element.size]
        })
    }

    pub fn numbers(&self) -> Parsed<impl Iterator<Item = f64>> {
        if self.element.is_text() {
            return Err("the array holds text, not numbers".into());
        }
        Ok(self.elements().map(|bytes| self.element.number(bytes)))
    }

    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.elements().map(|bytes| self.element.text(bytes))
    }

    /// Flattens every axis but the first. An array with the size of one of the training rows is one row.
    pub fn into_matrix(self, like: Option<&FileLayout>) -> Parsed<Matrix> {
        let cells = product(&self.shape);
        let rows = if like.is_some_and(|like| like.features == cells) { 1 } else { *self.shape.first().unwrap_or(&1) };
        let check = if self.shape.len() > 2 { check_images } else { check_shape };
        check(rows, cells / rows)?;
        let axes = self.shape[usize::from(self.shape.first() == Some(&rows))..].to_vec();
        let matrix = match (self.element.kind, self.element.size, self.column_major) {
            (Kind::Unsigned, 1, false) => Matrix::new(Values::Bytes(self.bytes), cells / rows),
            _ => Matrix::collect(self.numbers()?, cells / rows),
        };
        Ok(matrix?.with_axes(axes))
    }

    /// Takes a vector, a single row or column, or one-hot rows.
    pub fn into_labels(self, rows: usize) -> Parsed<Labels> {
        match self.shape[..] {
            [count] | [count, 1] | [1, count] if count == rows => match self.element.is_text() {
                true => Labels::collect(&Vec::from_iter(self.texts().map(TextLabel::new))),
                false => Labels::collect(&Vec::from_iter(self.texts())),
            },
            [count, classes] if count == rows => {
                let mut numbers = self.numbers()?;
                let hot = (1..=rows).map(|row| {
                    let set: Vec<_> = numbers.by_ref().take(classes).enumerate().filter(|(_, x)| *x != 0.0).collect();
                    match set[..] {
                        [(class, 1.0)] => Ok(class),
                        _ => Err(format!("row {row}: the {classes} label columns are not one-hot")),
                    }
                });
                Labels::collect(&hot.collect::<Parsed<Vec<_>>>()?)
            }
            _ => Err(format!("labels of shape {:?} do not suit {rows} rows", self.shape)),
        }
    }
}

fn product(shape: &[usize]) -> usize {
    shape.iter().fold(1, |product, &size| product.saturating_mul(size))
}
