//! Nets that repeat a run's training without some of its rows, so that those rows can certify it.
//!
//! A bound is small when the trained net is near a **prior**, but a prior must not depend on the rows that the bound is
//! computed on. **Coupling** gets both: it trains a second net from the same initialisation, with the same settings and
//! order of rows, but without those rows. It has two forms.
//!
//! The **prefix replay** is the paper's. It trains on the first rows, the **prefix**, and leaves the rest, the **bound
//! set**, to certify. Of the nets that it passes through, the one nearest to the trained net becomes the [`Prior`].
//! See [`Replay`], in `replay.rs`.
//!
//! The **scout** and the **twin** get nearer. The scout trains without the **held-out** rows. A row is **sure** if the
//! scout gets it right with a lead above the [`Threshold`] γ, and otherwise **unsure**. The twin also trains on the unsure
//! held-out rows, which pull hardest on a net. Its bound counts every such row as an error, so it cannot gain from having
//! memorised them. [`Repeat`] trains either, and [`ScoutRows`] and [`TwinRows`] say what each may see.
//!
//! Picking one of several nets or thresholds looks at the rows that certify, so a bound must pay for the number of
//! **choices**. Only a coupling makes a [`Prior`], a [`Scout`] or a [`Twin`], and each carries that number. The `claimed`
//! constructors are the one exception: they take their caller's word.
//!
//! ```
//! use nonvac_coupling::{Limits, Prior, Replay};
//! use nonvac_net::{Init, Net, PackedTask, Recipe};
//!
//! fn prior_for(trained: &Net, init: &Init, rows: &PackedTask, recipe: &Recipe) -> Prior {
//!     let prefix = rows.prefix();
//!     let mut replay = Replay::new(init, &prefix, trained, Limits { max_epochs: 4000, patience: 20, lag: 0 });
//!     while !replay.is_finished() {
//!         replay.advance(&prefix, trained, recipe);
//!     }
//!     replay.prior()
//! }
//! ```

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
pub use replay::{Limits, Prior, Replay, ReplayLog, candidates_within};
pub use resume::Resumable;
