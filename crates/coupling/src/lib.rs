//! Nets that repeat a run's training without some of its rows, so that those rows can certify it.
//!
//! Only a coupling makes a [`Prior`], a [`Scout`] or a [`Twin`], and each carries the number of choices that its
//! certificates must pay for. The `claimed` constructors are the one exception: they take their caller's word.

#![deny(missing_docs)]

mod replay;
mod resume;
mod twin;

pub use replay::{Limits, Prior, Replay, ReplayLog};
pub use resume::Resumable;
pub use twin::{EarlyScout, Epochs, ForScout, ForTwin, Repeat, RepeatLog, Scout, Threshold, Twin, row_weights};
