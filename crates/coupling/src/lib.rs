//! Nets that repeat a run's training without some of its rows, so that those rows can certify it.
//!
//! Only a coupling makes a [`Prior`], a [`Scout`] or a [`Twin`], and each carries the number of choices that its
//! certificates must pay for. The `claimed` constructors are the one exception: they take their caller's word.

#![deny(missing_docs)]

mod coupled;
mod marked;
mod protocol;
mod repeat;
mod replay;
mod resume;

pub use coupled::{Coupled, Scout, Twin};
pub use marked::Marked;
pub use protocol::{ScoutRows, Threshold, TwinRows, row_weights};
pub use repeat::{EarlyScout, Epochs, Repeat, RepeatLog};
pub use replay::{Limits, Prior, Replay, ReplayLog};
pub use resume::Resumable;
