//! Tests of many values at once.

/// Whether any of `tests` is true. `Iterator::any` stops at the first, which keeps it from becoming vector code.
#[inline]
pub(crate) fn is_any_true(tests: impl Iterator<Item = bool>) -> bool {
    tests.fold(false, |found, test| found | test)
}
