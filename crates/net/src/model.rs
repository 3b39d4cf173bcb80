//! What every model gives, be it the built-in one, one of the paper's, or a user's own.

use std::any::Any;
use std::fmt::Debug;

use burn::tensor::Tensor;
use nonvac_core::{Inputs, NamedWeights};
use nonvac_kernels::Step;

use crate::loss::Gradient;
use crate::prediction::Predictions;
use crate::recipe::Recipe;
use crate::rows::batches::Batches;
use crate::rows::loaded::Loaded;
use crate::tuned::thread_trial::ThreadTrial;

/// A net with fixed weights.
pub trait Classifier: Any + Debug + Send + Sync {
    /// Every number that training can change.
    fn weights(&self) -> NamedWeights;

    /// Each row's scores: one for each class, or a single one that stands for the pair (0, f).
    fn scores(&self, batches: &Batches) -> Vec<Vec<f32>>;

    /// Each row's class and lead.
    fn predictions(&self, batches: &Batches) -> Predictions;

    /// Each row's class, or `None` where rounding could have decided it.
    fn clear_classes(&self, batches: &Batches) -> Vec<Option<u32>>;

    /// Tries, on a few of `inputs`, what the certificates take for granted of a user's own model.
    fn check(&self, _inputs: &Inputs) -> Result<(), String> {
        Ok(())
    }

    /// For each row, whether it is wrong, or rounding could make it wrong.
    fn may_err(&self, batches: &Batches, labels: &[u32]) -> Vec<bool> {
        let classes = self.clear_classes(batches);
        classes.into_iter().zip(labels).map(|(class, &label)| class != Some(label)).collect()
    }

    /// The number of such rows.
    fn possible_errors(&self, batches: &Batches, labels: &[u32]) -> u64 {
        self.may_err(batches, labels).into_iter().filter(|&errs| errs).count() as u64
    }
}

/// A net that a [`Learner`](crate::Learner) can train.
pub trait Trainable: Classifier + Clone {
    /// The form in which it is stored and certified.
    type Stored: Trainable;

    /// The number of classes.
    fn classes(&self) -> usize;

    /// The weights that follow a gradient.
    fn tensors(&self) -> Vec<Tensor<2>>;

    /// The same net with other values for [`Trainable::tensors`].
    fn with_tensors(&self, tensors: Vec<Tensor<2>>) -> Self;

    /// The same net with other values for [`Classifier::weights`]. `None` if they have other names or shapes.
    fn with_weights(&self, weights: NamedWeights) -> Option<Self>;

    /// The scores that the net would give some `rows` in eval mode if these were its [`Trainable::tensors`]. Both are on
    /// Burn's autodiff, which then gives gradients.
    fn scores_at(&self, tensors: Vec<Tensor<2>>, rows: Tensor<2>) -> Tensor<2>;

    /// A batch's loss, and its gradient in each of [`Trainable::tensors`]. It also updates any running statistics. No
    /// row of weight 0 has any effect.
    fn gradient<Part>(&mut self, data: &Loaded<Part>, batch: usize, step: Step) -> Gradient;

    /// The mean cross-entropy over `data`, by its row weights.
    fn mean_loss<Part>(&self, data: &Loaded<Part>) -> f32;

    /// The net that is stored and certified. It computes the same function, but for rounding.
    fn as_stored(&self) -> Self::Stored;

    /// Takes the steps by a fused kernel. The first of `weights_and_state` is the net, and the others are the
    /// optimiser's state. Where no kernel applies, it changes nothing and returns `None`.
    fn fused_steps<Part>(_weights_and_state: &mut Vec<Self>, _steps: Steps<Part>) -> Option<Stepped> {
        None
    }
}

/// One step for each batch of some rows.
pub struct Steps<'a, Part> {
    pub(crate) steps: &'a [Step],
    pub(crate) data: &'a Loaded<Part>,
    pub(crate) recipe: &'a Recipe,
    /// The weights from which the caller will want the net's distance afterwards.
    pub(crate) landmark: Option<Vec<Tensor<2>>>,
    pub(crate) trial: &'a mut ThreadTrial,
}

/// What some steps report.
#[derive(Clone, Copy, Debug)]
pub struct Stepped {
    /// The last batch's loss before its update.
    pub(crate) loss: f32,
    /// The squared distance from the landmark, if there was one and the kernels measured it on the way.
    pub(crate) distance: Option<f32>,
}
