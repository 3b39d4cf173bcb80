//! What is said of rows, and that nothing is said of sound ones.

mod dependence;
mod far_cells;
mod repeats;
mod samples;
