//! Sizes past which input is refused.

use crate::error::Parsed;

/// For dense rows. It also keeps a row's sum of squared bytes within a `u32`.
pub const MAX_FEATURES: usize = 65_536;
pub const MAX_ROWS: usize = 50_000_000;
pub const MAX_CELLS: usize = 2_000_000_000;
pub const MAX_CLASSES: usize = 10_000;
pub const MAX_SPARSE_FEATURES: usize = 10_000_000;
/// In one column. A 32-bit float holds each word's position exactly.
pub const MAX_WORDS: usize = 1 << 24;
/// The commonest words of a column that get a feature.
pub const MAX_CATEGORIES: usize = 256;

pub fn check_sparse_shape(rows: usize, features: usize) -> Parsed<()> {
    if features > MAX_SPARSE_FEATURES {
        return Err(format!("{features} features are past the limit of {MAX_SPARSE_FEATURES} for sparse rows"));
    }
    check_shape(rows, 0)
}

pub fn check_shape(rows: usize, features: usize) -> Parsed<()> {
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
