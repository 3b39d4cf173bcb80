//! The crate through its public interface.

mod files;
mod ids;
mod kinds;
mod price;
mod store;
mod support;
