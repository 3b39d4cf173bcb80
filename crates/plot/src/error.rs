//! Why nothing was drawn.

use nonvac_experiment::{StoreError, one_line};

/// Why a figure or a report could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlotError {
    /// Bad input: a `[[figure]]` table does not fit the experiment's runs.
    #[error("{}: figure {name:?}: {}", one_line(place), one_line(problem))]
    Figure {
        /// The experiment file.
        place: String,
        /// The figure's name.
        name: String,
        /// The cause, and what to change.
        problem: String,
    },
    /// There is nothing to draw yet.
    #[error("{}: no run has finished; use `nonvac run` first, or --out if the runs are elsewhere", one_line(place))]
    NothingFinished {
        /// The experiment file.
        place: String,
    },
    /// The drawing library refused.
    #[error("cannot draw a figure: {0}")]
    Render(String),
    /// A file could not be written.
    #[error(transparent)]
    Write(#[from] StoreError),
}
