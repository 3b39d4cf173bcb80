//! The one integration-test target: the `nonvac` binary and library, as their users meet them.

mod cli;
mod support;
mod sweep;
#[cfg(unix)]
mod sweep_faults;
#[cfg(unix)]
mod sweep_submit;
