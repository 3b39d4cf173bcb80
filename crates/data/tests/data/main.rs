//! Tests through the public API.

mod containers;
mod files;
mod forms;
mod fuzz;
mod held_out;
mod import;
mod later_files;
mod refusals;
mod sparse;
mod split;
mod tables;
mod unit_rows;
mod warnings;
mod weights;
