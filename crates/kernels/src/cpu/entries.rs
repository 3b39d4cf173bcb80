//! The terms of a product, with a proved limit on their positions, so that its inner loop needs no check.

use std::ops::Range;

use super::group::GROUP;
use crate::simd::prefetch;

/// The data streams from main memory, faster than the processor fetches it unasked.
const ENTRIES_AHEAD: usize = 192;

/// The entries in one turn of the loop. With more, the sums spill out of the registers.
const UNROLLED: usize = 2;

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

/// A way to go through some entries in order.
pub trait Walk {
    /// Mark `visit` `#[inline(always)]`, or it loses its SIMD.
    fn for_each(&self, visit: impl FnMut(Entry));
}

/// Entries whose positions are all below [`Entries::end`]. Unsafe code relies on that.
pub struct Entries<W> {
    walk: W,
    end: usize,
}

impl<W: Walk> Entries<W> {
    #[inline(always)]
    pub fn end(&self) -> usize {
        self.end
    }

    #[inline(always)]
    pub fn for_each(&self, visit: impl FnMut(Entry)) {
        self.walk.for_each(visit);
    }
}

struct Counted<I>(Range<usize>, I);

impl<'a, I: Iterator<Item = [&'a f32; GROUP]> + Clone> Walk for Counted<I> {
    #[inline(always)]
    fn for_each(&self, mut visit: impl FnMut(Entry)) {
        for entry in self.0.clone().zip(self.1.clone()) {
            visit(entry);
        }
    }
}

/// The `values` at positions 0, 1, 2 and so on.
#[inline(always)]
pub fn counted<'a>(values: impl ExactSizeIterator<Item = [&'a f32; GROUP]> + Clone) -> Entries<impl Walk> {
    let end = values.len();
    Entries { walk: Counted(0..end, values), end }
}

struct Listed<'a, P>(&'a [P], &'a [[f32; GROUP]]);

impl<P: Position> Walk for Listed<'_, P> {
    #[inline(always)]
    fn for_each(&self, mut visit: impl FnMut(Entry)) {
        let (positions, last_positions) = self.0.as_chunks::<UNROLLED>();
        let (values, last_values) = self.1.as_chunks::<UNROLLED>();
        for (positions, values) in positions.iter().zip(values) {
            prefetch(values.as_ptr().wrapping_add(ENTRIES_AHEAD));
            for (position, values) in positions.iter().zip(values) {
                visit(((*position).into() as usize, values.each_ref()));
            }
        }
        for (position, values) in last_positions.iter().zip(last_values) {
            visit(((*position).into() as usize, values.each_ref()));
        }
    }
}

/// A `range` of the entries of a block-sparse matrix.
#[inline(always)]
pub fn listed<'a, P: Position>(
    positions: &'a Positions<P>,
    values: &'a [[f32; GROUP]],
    range: Range<usize>,
) -> Entries<impl Walk> {
    Entries { walk: Listed(&positions.list[range.clone()], &values[range]), end: positions.end }
}
