//! What a user writes to make a Burn module a model.

use std::fmt::Debug;

use burn::module::Module;
use burn::tensor::{Device, Tensor};

/// What a [`Model`] is built from: the sizes of the data, and the keys of `[model]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// The length of a row.
    pub features: usize,
    /// `model.width`.
    pub width: usize,
    /// `model.depth`.
    pub depth: usize,
    /// The number of classes, each of which needs a score.
    pub outputs: usize,
    /// `model.bias`.
    pub bias: bool,
}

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
