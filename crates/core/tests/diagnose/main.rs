//! What is said of rows, and that nothing is said of sound ones.

mod far_cells;
mod repeats;
mod samples;
