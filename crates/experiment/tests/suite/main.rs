//! The crate through its public interface.

mod files;
mod ids;
mod store;
mod support;
mod tables;
