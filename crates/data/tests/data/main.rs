//! Tests through the public API.

mod containers;
mod embeddings;
mod files;
mod forms;
mod fuzz;
mod held_out;
#[cfg(feature = "parquet")]
mod hugging_face;
mod image_folders;
mod image_groups;
mod images;
mod import;
mod label_doubts;
mod large_tables;
mod later_files;
mod left_out;
#[cfg(feature = "parquet")]
mod parquet_types;
mod parts;
mod pictures;
mod refusals;
mod sparse;
mod split;
mod stated_types;
mod tables;
mod unfamiliar;
mod unit_rows;
mod warnings;
mod weights;
#[cfg(feature = "xlsx")]
mod workbook;
