//! The crate through its public interface.

mod files;
mod ids;
mod price;
mod quantities;
mod store;
mod support;
mod tables;
