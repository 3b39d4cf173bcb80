//! Passes over a table's rows, in whole or in stretches that threads read side by side.

use std::ops::Range;

use nonvac_core::reading::{Parsed, usable_cores};

use super::head::Head;
use super::record::Record;

/// One of several stretches of about equal size, which together have each row once and in order.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stretch {
    /// Counted from 0.
    number: usize,
    count: usize,
}

impl Stretch {
    pub const WHOLE: Self = Self { number: 0, count: 1 };

    pub fn all(count: usize) -> Vec<Self> {
        (0..count).map(|number| Self { number, count }).collect()
    }

    /// Its share of so many rows or bytes.
    pub fn of(self, total: usize) -> Range<usize> {
        total * self.number / self.count..total * (self.number + 1) / self.count
    }
}

/// Takes each row of data in turn.
pub(crate) type Visitor<'a> = dyn FnMut(&Record) -> Parsed<()> + 'a;

/// Goes through the rows of data, as often as it is called.
type Visit<'a> = dyn Fn(Stretch, &mut Visitor) -> Parsed<()> + Sync + 'a;

/// A table in any format that has columns.
pub(crate) struct Sheet<'a> {
    pub head: Head,
    /// What follows the last line end, if a file that is cut short could pass for a whole one.
    pub unended_line: String,
    visit: Box<Visit<'a>>,
    most_stretches: usize,
}

impl<'a> Sheet<'a> {
    /// A table that can only be read from its start.
    pub fn new(head: Head, visit: impl Fn(&mut Visitor) -> Parsed<()> + Sync + 'a) -> Self {
        Self::in_stretches(head, 0, move |_, visitor: &mut Visitor| visit(visitor))
    }

    /// A table with about so many `cells`, of which any stretch can be read. A stretch may fail where the whole would
    /// not, but if none fails, they must give the rows of the whole.
    pub fn in_stretches(
        head: Head,
        cells: usize,
        visit: impl Fn(Stretch, &mut Visitor) -> Parsed<()> + Sync + 'a,
    ) -> Self {
        /// Fewer are not worth a thread.
        const LEAST_CELLS: usize = 1 << 15;
        let most_stretches = (cells / LEAST_CELLS).max(1);
        Self { head, unended_line: String::new(), visit: Box::new(visit), most_stretches }
    }

    pub fn visit(&self, visitor: &mut Visitor) -> Parsed<()> {
        self.visit_stretch(Stretch::WHOLE, visitor)
    }

    pub(super) fn visit_stretch(&self, stretch: Stretch, visitor: &mut Visitor) -> Parsed<()> {
        (self.visit)(stretch, visitor)
    }

    /// One for each core, if the table is large enough.
    pub(super) fn stretches(&self) -> Vec<Stretch> {
        // Counting the cores reads several of the system's files, which a small table need not wait for.
        if self.most_stretches == 1 {
            return vec![Stretch::WHOLE];
        }
        Stretch::all(usable_cores().min(self.most_stretches))
    }
}
