//! The rows that a scout may see, and those that are held out from it.

use std::sync::Arc;

use crate::diagnose;
use crate::rows::Rows;
use crate::warning::Warning;

/// A task's training rows, each either seen or held out. Only a [`Task`](crate::Task) makes one, so that neither the
/// choice nor the preprocessing depends on a held-out row.
#[derive(Clone, Debug)]
pub struct Split {
    all: Rows,
    mask: Arc<[bool]>,
    seen: Rows,
    held_out: Rows,
    classes: Arc<[String]>,
    /// Whether copies are looked for.
    is_scanned: bool,
}

impl Split {
    pub(crate) fn new(all: Rows, mask: Vec<bool>, classes: &[String], is_scanned: bool) -> Self {
        let part = |held_out| {
            let positions: Vec<u32> = (0..).zip(&mask).filter(|&(_, &is)| is == held_out).map(|(row, _)| row).collect();
            all.select(&positions)
        };
        Self { seen: part(false), held_out: part(true), mask: mask.into(), all, classes: classes.into(), is_scanned }
    }

    /// For each training row, in training order, whether it is held out.
    pub fn mask(&self) -> &[bool] {
        &self.mask
    }

    /// The rows that are not held out, in training order.
    pub fn seen(&self) -> Rows {
        self.seen.clone()
    }

    /// The held-out rows, in training order.
    pub fn held_out(&self) -> Rows {
        self.held_out.clone()
    }

    /// Signs that the held-out rows are not fresh, and classes that no seen row has. Each call scans the rows.
    pub fn warnings(&self) -> Vec<Warning> {
        let missing =
            diagnose::missing_classes(self.seen.labels(), "the part that is not held out", "scout", &self.classes);
        // Groups are split at the prefix, which the task has looked at.
        let is_scanned = self.is_scanned && self.all.groups().is_none();
        let copies = is_scanned.then(|| diagnose::between_parts(&self.all, &self.mask)).flatten();
        missing.map(Warning::mistake).into_iter().chain(copies).collect()
    }

    /// All training rows.
    pub fn all(&self) -> Rows {
        self.all.clone()
    }
}
