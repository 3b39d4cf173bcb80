//! Rows, their split into a prefix and a bound set, and the weights of a net.
//!
//! A [`Dataset`] holds raw values. A [`Task`] orders, relabels and splits it, and hands out views whose rows are
//! preprocessed when they are read.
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

#[allow(missing_docs)]
mod arrays;
#[allow(missing_docs)]
mod cells;
mod convolution;
mod dataset;
mod diagnose;
mod encoding;
#[allow(missing_docs)]
mod error;
mod groups;
#[allow(missing_docs)]
mod labels;
#[allow(missing_docs)]
mod layout;
#[allow(missing_docs)]
mod limits;
#[allow(missing_docs, clippy::new_without_default)]
mod matrix;
mod memory;
mod preparation;
mod preprocessing;
mod random;
#[doc(hidden)]
pub mod reading;
mod rows;
mod shape;
mod sparseness;
#[allow(missing_docs)]
mod spelling;
mod split;
mod task;
mod unfamiliar;
mod warning;
mod weights;

pub use convolution::{Convolution, Image, Patches, Whitening};
pub use dataset::{Dataset, Facts};
pub use encoding::{Coding, Encoding};
pub use error::DataError;
pub use labels::TextLabel;
pub use layout::Layout;
pub use memory::Csr;
pub use preparation::{Preparation, SplitError, check_split, held_out_rows, prefix_rows, prefix_share};
pub use preprocessing::{Preprocessing, Standardisation};
pub use random::epoch_order;
pub use rows::{Example, Inputs, Rows};
pub use shape::{Family, LayerShape, Shape};
pub use split::Split;
pub use task::{BoundSet, Prefix, Task};
pub use unfamiliar::Ranges;
pub use warning::{Concern, Warning, refuse_dependence};
#[cfg(feature = "archives")]
pub use weights::Orientation;
pub use weights::{Layer, NamedTensor, NamedWeights, Parameters};
