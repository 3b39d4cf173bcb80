//! Provable upper bounds on the true error of one-hidden-layer neural networks.
//!
//! A [`Job`] trains a net on a [`Dataset`] and certifies it, or certifies [`Weights`] that were trained elsewhere.
//! Its settings are the keys of an experiment file.
//!
//! ```
//! use nonvac::{Dataset, Job, Kind};
//!
//! // Points on a circle, labelled by their side. Real rows must be independent draws from one distribution.
//! let angles: Vec<f32> = (0..2000).map(|row| row as f32 * 0.1234).collect();
//! let values = angles.iter().flat_map(|angle| [angle.cos(), angle.sin()]).collect();
//! let labels: Vec<bool> = angles.iter().map(|angle| angle.cos() > 0.0).collect();
//! let data = Dataset::from_arrays(values, 2, &labels)?;
//!
//! let outcome = Job::new().set("model.width", 16).run(data)?;
//! let margin = &outcome.record.certificates[&Kind::Margin];
//! assert!(outcome.record.train_error < margin.bound && margin.bound < 0.5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To add an activation, implement [`HiddenUnit`] and pass it to [`Job::activation`].

mod released;

/// The version of Burn whose tensors and devices this crate takes.
pub use burn;
pub use nonvac_bounds::round_up;
pub use nonvac_data::{DataError, Dataset};
pub use released::*;
