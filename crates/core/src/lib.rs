//! Rows, their splits, and a net's shape and weights: the plain values that every other crate works with.
//!
//! It reads no data file, and knows nothing of training or of bounds. `nonvac-data` has the readers.
//!
//! # Terms
//!
//! - A **row** is one example: a vector of **features**, and a **label** that says which **class** it is in.
//! - The **prefix** is the first part of the training rows, after any shuffle. It is all that a prior may see.
//! - The **bound set** is the rest. A bound is measured on it, so nothing in the prefix may depend on it.
//! - **Held-out** rows are a random part of the training rows that a reference net does not train on.
//! - A **group** is rows that belong together, such as one patient's. Groups are then the independent draws.
//!
//! # Main types
//!
//! | type | what it is |
//! | --- | --- |
//! | [`Source`] | Where a data set is: a path, or a [`Named`] set |
//! | [`Dataset`] | The raw values and labels. Its [`Facts`] are its sizes and its hash. |
//! | [`Task`] | A data set as one run sees it: ordered, split and preprocessed as a [`Preparation`] says |
//! | [`Rows`], [`Inputs`] | Cheap views of a task's rows, with their labels and without |
//! | [`Prefix`], [`BoundSet`], [`Split`] | The parts of a task. Only a task makes them. |
//! | [`Warning`] | A doubt about the rows. Some are evidence that no bound holds. |
//! | [`Shape`] | The sizes of a net's layers, which put it in a [`Family`] |
//! | [`Parameters`], [`NamedWeights`] | The weights of a built-in net by layer, and of any model by name |
//!
//! # Example
//!
//! Forty rows are split into a prefix and a bound set, and each is scaled to length 1 when it is read.
//!
//! ```
//! use nonvac_core::{Dataset, Preparation, Task};
//!
//! let values: Vec<f32> = (0..40).flat_map(|row| [3.0 * row as f32, 4.0 * row as f32]).collect();
//! let labels: Vec<u32> = (0..40).map(|row| row % 2).collect();
//! let data = Dataset::from_arrays(values, 2, &labels)?;
//! let task = Task::new(data.into(), &Preparation { shuffle: false, ..Preparation::default() })?;
//! assert_eq!((task.prefix().rows().len(), task.bound_set().rows().len()), (24, 16));
//! assert_eq!(task.train().inputs().row_f64(1), [0.6, 0.8]);
//! # Ok::<(), nonvac_core::DataError>(())
//! ```

// Where it is allowed, a module has items that only `reading` exports.
#![deny(missing_docs)]

mod branchless;
#[allow(missing_docs)]
mod cells;
mod convolution;
mod dataset;
mod diagnose;
mod disk;
mod encoding;
#[allow(missing_docs)]
mod error;
mod facts;
mod groups;
#[allow(missing_docs)]
mod labels;
#[allow(missing_docs)]
mod layout;
#[allow(missing_docs)]
mod limits;
#[allow(missing_docs, clippy::new_without_default, clippy::len_without_is_empty)]
mod matrix;
mod memory;
mod named;
mod prefix;
mod preparation;
mod preprocessing;
mod random;
#[doc(hidden)]
pub mod reading;
mod registers;
mod rows;
mod shape;
mod source;
mod sparseness;
#[allow(missing_docs)]
mod spelling;
mod split;
mod task;
mod threads;
mod unfamiliar;
mod warning;
mod weights;
mod whitening;

pub use convolution::{Convolution, Image, Patches};
pub use dataset::Dataset;
#[doc(hidden)]
pub use disk::sync_if_supported;
pub use encoding::{Coding, Encoding};
pub use error::{DataError, quote_list};
pub use facts::Facts;
pub use labels::TextLabel;
pub use layout::Layout;
pub use memory::Csr;
pub use named::Named;
pub use prefix::{BoundSet, Prefix};
pub use preparation::{Preparation, SplitError, check_split, held_out_rows, prefix_rows, prefix_share};
pub use preprocessing::{Preprocessing, Standardisation};
pub use random::{draw_with_replacement, epoch_order};
#[doc(hidden)]
pub use registers::clear_wide_registers;
pub use rows::{Example, Inputs, Rows};
pub use shape::{Family, LayerShape, Shape};
pub use source::{Origin, Source};
pub use split::Split;
pub use task::Task;
pub use unfamiliar::Ranges;
pub use warning::{Concern, Warning, refuse_dependence};
pub use weights::{Layer, NamedTensor, NamedWeights, Parameters};
pub use whitening::Whitening;
