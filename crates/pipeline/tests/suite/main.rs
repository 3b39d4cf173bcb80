//! Whole runs through the engine, on rows in memory.

mod convolution;
mod pilot;
mod probe;
mod support;
mod twin;
