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

pub const MAX_FILE_BYTES: u64 = 8 << 30;
pub const FREE_EXPANSION_BYTES: u64 = 64 << 20;
const MAX_EXPANSION: u64 = 250;

/// Refuses a file that is too large, or that grows as only a decompression bomb does.
pub fn check_size(packed: u64, unpacked: u64) -> Parsed<()> {
    if unpacked > MAX_FILE_BYTES {
        Err(format!("the content is past the limit of {} GiB", MAX_FILE_BYTES >> 30))
    } else if unpacked > packed.saturating_mul(MAX_EXPANSION).saturating_add(FREE_EXPANSION_BYTES) {
        Err(format!("it unpacks past the limit of {MAX_EXPANSION} times its size. If you trust it, unpack it first"))
    } else {
        Ok(())
    }
}

/// An empty buffer, or an error where a plain allocation would abort.
#[cfg(feature = "archives")]
pub fn reserve(bytes: usize) -> Parsed<Vec<u8>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(bytes).map_err(|_| format!("there is not enough memory for {bytes} bytes"))?;
    Ok(buffer)
}
