//! Tests that see the parts of the bound, so that they can break one on purpose.

mod adversaries;
mod entry_by_entry;
mod limits;
mod probe;
mod slack;
pub mod support;
