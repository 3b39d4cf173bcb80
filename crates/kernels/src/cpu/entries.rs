//! The terms of a product, with a proved limit on their positions, so that its inner loop needs no check.

use std::ops::Range;

use super::tile::GROUP;
use crate::simd::prefetch;

/// The data streams from main memory, faster than the processor fetches it unasked.
const ENTRIES_AHEAD: usize = 192;

/// A position, and each line's value there. References let a value be broadcast straight from memory.
pub type Entry<'a> = (usize, [&'a f32; GROUP]);

/// A place along a line. Sixteen bits save memory traffic wherever they are enough.
pub trait Position: Copy + Into<u32> {}
impl Position for u16 {}
impl Position for u32 {}

/// Positions that are all below `end`.
#[derive(Default)]
pub struct Positions<P> {
    list: Vec<P>,
    end: usize,
}

impl<P: Position> From<Vec<P>> for Positions<P> {
    fn from(list: Vec<P>) -> Self {
        Self { end: list.iter().map(|position| (*position).into()).max().map_or(0, |last| last as usize + 1), list }
    }
}

/// Entries whose positions are all below [`Entries::end`]. Unsafe code relies on that.
#[derive(Clone)]
pub struct Entries<I> {
    all: I,
    end: usize,
}

impl<I: Clone> Entries<I> {
    #[inline(always)]
    pub fn end(&self) -> usize {
        self.end
    }

    #[inline(always)]
    pub fn all(&self) -> I {
        self.all.clone()
    }
}

/// The `values` at positions 0, 1, 2 and so on.
#[inline(always)]
pub fn counted<'a>(
    values: impl ExactSizeIterator<Item = [&'a f32; GROUP]> + Clone,
) -> Entries<impl Iterator<Item = Entry<'a>> + Clone> {
    let end = values.len();
    Entries { all: (0..end).zip(values), end }
}

/// A `range` of the entries of a block-sparse matrix.
#[inline(always)]
pub fn listed<'a, P: Position>(
    positions: &'a Positions<P>,
    values: &'a [[f32; GROUP]],
    range: Range<usize>,
) -> Entries<impl Iterator<Item = Entry<'a>> + Clone> {
    let all = positions.list[range.clone()].iter().zip(&values[range]).map(|(position, values)| {
        prefetch(std::ptr::from_ref(values).wrapping_add(ENTRIES_AHEAD));
        ((*position).into() as usize, values.each_ref())
    });
    Entries { all, end: positions.end }
}
