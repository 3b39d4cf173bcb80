//! Tables of results: means over seeds, the best run of each group, or rank correlations.
//!
//! `build` makes a [`Table`] from `rows`, `columns` and `notes`. `render` and `latex` write it out.

mod best;
mod build;
mod cell;
mod columns;
mod content;
mod correlation;
mod latex;
mod notes;
mod render;
mod rows;
mod spec;

pub use best::Best;
pub use cell::{Cell, Spread};
pub use content::Table;
pub use spec::TableSpec;
