//! The crate through its public interface.

mod files;
mod ids;
mod price;
mod store;
mod support;
mod tables;
