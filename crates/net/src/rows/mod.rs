//! Rows on a device: where they are kept, their batches, and which part of a task they are.

pub mod batches;
pub mod loaded;
pub mod placement;
