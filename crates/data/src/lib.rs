//! Reads data sets, and splits their rows into a prefix and a bound set.
//!
//! [`load`] turns a [`Source`] into a [`Dataset`] of raw values. A [`Task`] orders, relabels and splits it, and hands
//! out views whose rows are preprocessed and L2-normalised when they are read.
//!
//! ```
//! use nonvac_data::{Dataset, Preparation, Task};
//!
//! let values: Vec<f32> = (0..40).flat_map(|row| [3.0 * row as f32, 4.0 * row as f32]).collect();
//! let labels: Vec<u32> = (0..40).map(|row| row % 2).collect();
//! let data = Dataset::from_arrays(values, 2, &labels)?;
//! let task = Task::new(data.into(), &Preparation { shuffle: false, ..Preparation::default() })?;
//! assert_eq!((task.prefix().rows().len(), task.bound_set().rows().len()), (24, 16));
//! assert_eq!(task.train().inputs().unit_row_f64(1), [0.6, 0.8]);
//! # Ok::<(), nonvac_data::DataError>(())
//! ```

mod dataset;
mod diagnose;
mod error;
mod formats;
mod labels;
mod limits;
mod load;
mod matrix;
mod named;
mod parameters;
mod preprocessing;
mod random;
mod rows;
mod task;
mod unpack;
mod weights;

pub use dataset::{Dataset, Facts, Layout};
pub use error::DataError;
pub use load::{Origin, Source, load, read_inputs};
pub use named::Named;
pub use parameters::{Layer, Parameters};
pub use preprocessing::{Preprocessing, Standardisation};
pub use rows::{Example, Inputs, Rows};
pub use task::{BoundSet, Prefix, Preparation, Task, prefix_rows};
pub use weights::Weights;
