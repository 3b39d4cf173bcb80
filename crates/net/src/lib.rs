//! A fully connected net as a Burn module: its activation, its gradient, its optimisers and its predictions.
//!
//! Every operation here has a plain tensor form, which any Burn device runs, and uses a tuned kernel in its place
//! when the rows were packed for one.

#![deny(missing_docs)]

mod activation;
mod batches;
mod convoy;
mod curve;
mod gradient;
mod init;
mod learner;
mod loaded;
mod module;
mod optimiser;
mod paper_sgd;
mod passes;
mod placement;
mod plain_passes;
mod prediction;
mod purpose;
mod resident;
mod scores;
mod tensors;
mod thread_trial;
mod training;

pub use activation::{Activation, Sample, Sharpened, Stochastic, facts_of};
pub use batches::Batches;
pub use curve::Curve;
pub use init::{Init, Sizes};
pub use learner::{Learner, Recipe};
pub use loaded::{Loaded, PackedTask, UnitRows, Weighted};
pub use module::{Architecture, Net};
pub use nonvac_kernels::Block;
pub use optimiser::{Adam, Momentum, Optimiser};
pub use paper_sgd::{Rule, Sgd};
pub use passes::{Lines, PaperNet, Stopped};
pub use placement::Placement;
pub use prediction::Predictions;
pub use purpose::Purpose;
pub use scores::ScoredRow;
pub use training::{Diverged, Stopping, Training, TrainingLog};
