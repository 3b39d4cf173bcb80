//! Any Burn module as a model.

mod adapter;
mod net;

use std::fmt::Debug;

use burn::module::Module;
use burn::tensor::{Device, Tensor};

pub use self::adapter::AnyModel;
pub use self::net::ModuleNet;
use crate::init::Sizes;

/// A Burn module from rows to scores, under a name.
///
/// nonvac seeds Burn's generator from the run's seed before it builds the module and before each step, so first weights
/// and dropout repeat. Training shows the module only the rows that it may see. Scores are taken in eval mode.
///
/// The certificates hold only if all that the module learns is in its float `Param`s and `RunningState`s, and if
/// `build` uses nothing that was learnt from the same rows.
pub trait Model: Debug + Send + Sync + 'static {
    /// The module.
    type Module: Module + 'static;

    /// The value of `model.name` that selects it.
    fn name(&self) -> &'static str;

    /// It joins the run's id. Raise it with each edit, so that no stored run is taken for the new code's.
    fn version(&self) -> u32;

    /// A new module that takes `sizes.features` values, and gives `sizes.outputs` scores: one for each class. It may use
    /// the other sizes in any way.
    fn build(&self, sizes: &Sizes, device: &Device) -> Self::Module;

    /// From rows × features to rows × classes, before any softmax.
    fn scores(&self, module: &Self::Module, rows: Tensor<2>) -> Tensor<2>;
}
