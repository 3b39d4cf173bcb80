//! The crate through its public interface.

mod granulated;
mod quantities;
mod summaries;
#[allow(dead_code, reason = "it also serves the tests of nonvac-experiment")]
#[path = "../../../experiment/tests/suite/support.rs"]
mod support;
mod tables;
