//! The one-hidden-layer net F(x) = V φ(β U x̂) as a Burn module, its hidden-unit trait, and SGD.
//!
//! Every operation here has a plain tensor form, which any Burn device runs, and uses a tuned kernel in its place
//! when the rows were packed for one.

mod batches;
mod curve;
mod module;
mod pace;
mod passes;
mod purpose;
mod sgd;
mod training;
mod unit;

pub use batches::{Batches, Loaded, Placement};
pub use curve::Curve;
pub use module::{Architecture, Net};
pub use passes::{Block, Table};
pub use purpose::Purpose;
pub use sgd::{Rule, Sgd};
pub use training::{Diverged, Stopping, Training, TrainingLog};
pub use unit::{HiddenUnit, Sample, Sharpened};
