//! Provable upper bounds on the true error of neural networks.
//!
//! [`Settings`](settings::Settings) say what to do, and a [`Runner`](run::Runner) does it.
//!
//! ```
//! use nonvac::certificate::Kind;
//! use nonvac::data::Dataset;
//! use nonvac::monitor::Monitor;
//! use nonvac::run::Runner;
//! use nonvac::settings::Settings;
//!
//! // Points on a circle, labelled by their side. Real rows must be independent draws from one distribution.
//! let angles: Vec<f32> = (0..2000).map(|row| row as f32 * 0.1234).collect();
//! let values = angles.iter().flat_map(|angle| [angle.cos(), angle.sin()]).collect();
//! let labels: Vec<bool> = angles.iter().map(|angle| angle.cos() > 0.0).collect();
//! let settings = Settings::new().data(Dataset::from_arrays(values, 2, &labels)?).set("model.width", 16);
//!
//! let run = Runner::new(None)?.run(&settings, &Monitor::new())?;
//! let margin = &run.record().certificates[&Kind::Margin];
//! assert!(run.record().train_error < margin.bound && margin.bound < 0.5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | module | what it is for |
//! | --- | --- |
//! | [`settings`], [`data`] | Say what to train, and on which rows. |
//! | [`model`], [`bound`], [`measure`], [`activation`] | Add a Burn module, a bound, a measure or an activation of your own. |
//! | [`run`] | Train, fit or certify one net, open a stored run, and predict. |
//! | [`sweep`] | Carry out an experiment in a folder of runs, here or on Slurm. |
//! | [`verify`] | Recompute a stored run by independent code. |
//! | [`certificate`], [`summary`] | Read a result, as values or as text. |
//! | [`monitor`], [`device`], [`error`] | Follow or cancel a call, choose where it computes, and learn why it failed. |

#![deny(missing_docs)]

pub mod activation;
pub mod bound;
pub mod certificate;
#[cfg(feature = "cli")]
pub mod cli;
pub mod data;
mod datasets;
pub mod device;
pub mod error;
pub mod measure;
pub mod model;
pub mod monitor;
pub mod run;
pub mod settings;
pub mod sweep;
pub mod verify;

/// The version of Burn whose tensors and devices this crate takes.
pub use burn;
pub use nonvac_bounds::round_up;
pub use nonvac_data::{DataError, Dataset};
pub use nonvac_report::summary;
