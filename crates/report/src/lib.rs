//! Everything that nonvac says about finished runs: each sentence, table and page. It draws and computes nothing.
//!
//! | for | use |
//! | --- | --- |
//! | one run, as lines of text | [`summary::of`] |
//! | one run, as a page to hand over | [`summary::page`], which gives an [`html::Page`] |
//! | many runs, as Markdown, CSV, JSON or LaTeX | [`Table`], as a [`TableSpec`] asks |
//! | a whole experiment, as a page | [`html::experiment_page`], with the pictures that `nonvac-plot` draws |
//!
//! They share their words: [`wording`] for certificates, [`labels`] for settings, and [`caveats`] for whatever must
//! stand beside a bound wherever it is shown, such as an assumption that is only its owner's word.
//!
//! A run's *headline* is the certificate that it is summed up by. A bound is *vacuous* from 1, and *useless* if a
//! constant guess does as well. Every bound is shown rounded up, and every confidence rounded down.

#![deny(missing_docs)]

pub mod caveats;
pub mod dimension;
pub mod html;
pub mod labels;
mod short_numbers;
mod short_paths;
pub mod summary;
mod table;
pub mod wording;
mod yardstick;

pub use table::{Best, Cell, Spread, Table, TableSpec};
