//! A net on Burn: its forward pass, its loss, and the steps that train it.
//!
//! A **row** is one input x. A net gives it one **score** for each class, and predicts the class with the top score.
//! With two classes a net may have a single score f, which stands for the pair (0, f). A row's **lead** is how far
//! the score of its label is ahead of the best other one. An **epoch** takes one step for each batch of the rows.
//!
//! Read the plain path first. It is all that a result depends on, and any Burn device runs it:
//!
//! | file | what it has |
//! | --- | --- |
//! | `module.rs` | [`Net`], the built-in dense or convolutional net, and its forward pass |
//! | `loss.rs` | the cross-entropy, and its gradient by autodiff |
//! | `learner.rs` | [`Learner`], which takes the steps of a [`Recipe`] |
//! | `training.rs` | [`Training`], which runs epochs until the loss is under its target |
//!
//! `tuned/` hands the same work to the fused kernels of `nonvac-kernels`, when the rows' [`Placement`] asks for them.
//!
//! Anything that is [`Trainable`] can be trained and coupled: a [`Net`] with any [`Activation`], the paper's two nets
//! (each a [`PaperModel`], in `nonvac-shel` and `nonvac-gelu`), and a user's own Burn module (a [`Model`]).
//!
//! ```
//! use std::sync::Arc;
//!
//! use burn::tensor::Device;
//! use nonvac_core::{Dataset, Preparation, Shape, Task};
//! use nonvac_net::{Architecture, Classifier, Learner, PackedTask, Placement, Recipe, Tanh};
//!
//! // Points on a circle, labelled by their side.
//! let angles: Vec<f32> = (0..500).map(|row| row as f32).collect();
//! let values = angles.iter().flat_map(|angle| [angle.cos(), angle.sin()]).collect();
//! let labels: Vec<bool> = angles.iter().map(|angle| angle.cos() > 0.0).collect();
//! let task = Task::new(Dataset::from_arrays(values, 2, &labels)?.into(), &Preparation::default())?;
//!
//! let device = Device::default();
//! let rows = PackedTask::new(&task, 50, &Placement::plain(&device)).whole();
//! let architecture = Architecture { unit: Arc::new(Tanh), beta: 1.0 };
//! let init = architecture.initialise(&Shape::paper(2, 8, 1), 0, &device);
//!
//! let mut learner = Learner::new(init.net());
//! for _ in 0..10 {
//!     learner.epoch(&rows, &Recipe::sgd(0.1, 0.9));
//! }
//! assert!(learner.net().predictions(rows.batches()).error(rows.labels()) < 0.05);
//! # Ok::<(), nonvac_core::DataError>(())
//! ```

#![deny(missing_docs)]

mod activation;
mod any_net;
mod built_in;
mod convolution;
mod curve;
mod init;
mod learner;
mod loss;
mod model;
mod module;
mod optimiser;
mod outside;
mod paper_model;
mod prediction;
mod purpose;
mod recipe;
mod relu;
mod rounding;
mod rows;
mod scores;
mod sketch;
mod tanh;
pub mod tensors;
mod training;
mod tuned;

pub use activation::{Activation, Sample, Sharpened, Stochastic, facts_of};
pub use any_net::AnyNet;
pub use convolution::Filtering;
pub use curve::Curve;
pub use init::{Init, Law};
pub use learner::Learner;
pub use loss::Gradient;
pub use model::{Classifier, Stepped, Steps, Trainable};
pub use module::{Architecture, Net, PaperNet};
pub use optimiser::{Adam, Momentum, Optimiser};
pub use outside::{AnyModel, Model, ModuleNet, Sizes};
pub use paper_model::PaperModel;
pub use prediction::{Predictions, ScoredRow, lead_of, probabilities};
pub use purpose::Purpose;
pub use recipe::Recipe;
pub use relu::Relu;
pub use rows::batches::Batches;
pub use rows::loaded::{Loaded, PackedTask, UnitRows, Weighted};
pub use rows::placement::{Code, Placement};
pub use sketch::Sketches;
pub use tanh::Tanh;
pub use training::{Diverged, Stopping, Training, TrainingLog};
pub use tuned::passes::{Lines, SLAB_SIZE};
