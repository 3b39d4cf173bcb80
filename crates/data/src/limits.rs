//! Sizes past which input is refused.

use crate::error::Parsed;

/// Also keeps a row's sum of squared bytes within a `u32`.
pub(crate) const MAX_FEATURES: usize = 65_536;
pub(crate) const MAX_ROWS: usize = 50_000_000;
pub(crate) const MAX_CELLS: usize = 2_000_000_000;
pub(crate) const MAX_CLASSES: usize = 10_000;

pub(crate) fn check_shape(rows: usize, features: usize) -> Parsed<()> {
    if features > MAX_FEATURES {
        Err(format!("{features} features are past the limit of {MAX_FEATURES}"))
    } else if rows > MAX_ROWS {
        Err(format!("{rows} rows are past the limit of {MAX_ROWS}"))
    } else if rows.saturating_mul(features) > MAX_CELLS {
        Err(format!("{rows} rows of {features} features are past the limit of {MAX_CELLS} values"))
    } else {
        Ok(())
    }
}
