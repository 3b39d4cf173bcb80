//! Tests through the public API.

mod files;
mod forms;
mod fuzz;
mod import;
mod later_files;
mod refusals;
mod split;
mod unit_rows;
mod warnings;
mod weights;
