//! Models as Burn modules: the built-in net, dense or convolutional, and the adapter for any other. Their gradients,
//! optimisers and predictions.
//!
//! Every operation here has a plain tensor form, which any Burn device runs. The built-in net uses a tuned kernel in
//! its place when the rows were packed for one.

#![deny(missing_docs)]

mod activation;
mod batches;
mod convolution;
mod curve;
mod gradient;
mod init;
mod job_queue;
mod learner;
mod loaded;
mod model;
mod module;
mod optimiser;
mod outside;
mod passes;
mod placement;
mod plain_passes;
mod prediction;
mod purpose;
mod relu;
mod resident;
mod rounding;
mod scores;
mod sketch;
mod tanh;
mod tensors;
mod thread_trial;
mod training;

pub use activation::{Activation, Sample, Sharpened, Stochastic, facts_of};
pub use batches::Batches;
pub use convolution::Filtering;
pub use curve::Curve;
pub use init::{Init, Law, Sizes};
pub use learner::{Learner, Recipe, Stepped};
pub use loaded::{Loaded, PackedTask, UnitRows, Weighted};
pub use model::{AnyNet, Classifier, Trainable};
pub use module::{Architecture, Net};
pub use nonvac_kernels::Block;
pub use optimiser::{Adam, Momentum, Optimiser};
pub use outside::{AnyModel, Model, ModuleNet};
pub use passes::{Lines, PaperNet, Stopped};
pub use placement::{Code, Placement};
pub use prediction::{Predictions, lead_of, probabilities};
pub use purpose::Purpose;
pub use relu::Relu;
pub use scores::ScoredRow;
pub use sketch::Sketches;
pub use tanh::Tanh;
pub use training::{Diverged, Stopping, Training, TrainingLog};
