//! Guards against files that are damaged, or that would fill the memory.

use std::panic::{AssertUnwindSafe, catch_unwind};

use nonvac_core::reading::{Parsed, check_shape};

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
pub fn reserve(bytes: usize) -> Parsed<Vec<u8>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(bytes).map_err(|_| format!("there is not enough memory for {bytes} bytes"))?;
    Ok(buffer)
}

/// Runs another crate's decoder, which may panic on a damaged file.
pub fn guarded<T, E: ToString>(decode: impl FnOnce() -> Result<T, E>) -> Parsed<T> {
    let decoded = catch_unwind(AssertUnwindSafe(decode)).map_err(|_| "it cannot be decoded")?;
    decoded.map_err(|error| error.to_string())
}

/// For images that cannot be rows as they are.
pub const EMBED_OR_RESIZE: &str =
    "Embed the images with a pretrained encoder (see docs/embeddings.md and examples/embed.py), or resize them";

/// Like [`check_shape`], for so many images with so many values each.
pub fn check_images(images: usize, values: usize) -> Parsed<()> {
    check_shape(images, values).map_err(|cause| format!("the images are too large: {cause}. {EMBED_OR_RESIZE}"))
}
