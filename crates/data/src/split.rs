//! The rows that a scout may see, and those that are held out from it.

use std::sync::Arc;

use crate::rows::Rows;

/// A task's training rows, each either seen or held out. Only a [`Task`](crate::Task) makes one, so that neither the
/// choice nor the preprocessing depends on a held-out row.
#[derive(Clone, Debug)]
pub struct Split {
    all: Rows,
    mask: Arc<[bool]>,
    seen: Rows,
    held_out: Rows,
}

impl Split {
    pub(crate) fn new(all: Rows, mask: Vec<bool>) -> Self {
        let part = |held_out| {
            let positions: Vec<u32> = (0..).zip(&mask).filter(|&(_, &is)| is == held_out).map(|(row, _)| row).collect();
            all.select(&positions)
        };
        Self { seen: part(false), held_out: part(true), mask: mask.into(), all }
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

    /// All training rows.
    pub fn all(&self) -> Rows {
        self.all.clone()
    }
}
