//! Lines of a matrix in groups, which share each load of the other matrix in a product.

/// The lines that share each load of the other matrix.
pub const GROUP: usize = 4;

/// Pads a group that has fewer than [`GROUP`] lines.
pub const NO_LINE: usize = u32::MAX as usize;

/// The [`GROUP`] lines from `first`, of `lines` in all.
#[inline(always)]
pub fn group_from(first: usize, lines: usize) -> [usize; GROUP] {
    std::array::from_fn(|offset| if first + offset < lines { first + offset } else { NO_LINE })
}
