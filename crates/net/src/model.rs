//! What every model gives, be it the built-in one or an outside one.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use burn::tensor::Tensor;
use nonvac_core::{Inputs, NamedWeights};
use nonvac_kernels::Step;

use crate::batches::Batches;
use crate::learner::{Learner, Recipe, Stepped};
use crate::loaded::Loaded;
use crate::module::Net;
use crate::prediction::Predictions;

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

    /// Tries, on a few of `inputs`, what the certificates take for granted of an outside model.
    fn check(&self, _inputs: &Inputs) -> Result<(), String> {
        Ok(())
    }

    /// The rows that are wrong, or that rounding could make wrong.
    fn possible_errors(&self, batches: &Batches, labels: &[u32]) -> u64 {
        self.may_err(batches, labels).into_iter().filter(|&errs| errs).count() as u64
    }

    /// The same as a flag for each row.
    fn may_err(&self, batches: &Batches, labels: &[u32]) -> Vec<bool> {
        self.clear_classes(batches).into_iter().zip(labels).map(|(class, &label)| class != Some(label)).collect()
    }
}

/// A net that a [`Learner`] can train.
pub trait Trainable: Classifier + Clone {
    /// The number of classes.
    fn classes(&self) -> usize;

    /// The weights that follow a gradient.
    fn tensors(&self) -> Vec<Tensor<2>>;

    /// The same net with other values for [`Trainable::tensors`].
    fn with_tensors(&self, tensors: Vec<Tensor<2>>) -> Self;

    /// The same net with other values for [`Classifier::weights`]. `None` if they have other names or shapes.
    fn with_weights(&self, weights: NamedWeights) -> Option<Self>;

    /// A batch's weighted cross-entropy over its full size, and the gradient of that in each of
    /// [`Trainable::tensors`]. It also updates any running statistics. No row of weight 0 has any effect.
    fn gradient<Part>(&mut self, data: &Loaded<Part>, batch: usize, step: Step) -> (Tensor<2>, Vec<Tensor<2>>);

    /// Takes a step for each batch by a fused kernel, if one applies. It may also measure the net's distance from
    /// `landmark`.
    fn fused_steps<Part>(
        _: &mut Learner<Self>,
        _: &[Step],
        _: &Loaded<Part>,
        _: &Recipe,
        _landmark: Option<&Self>,
    ) -> Option<Stepped> {
        None
    }

    /// The mean cross-entropy over `data`, by its row weights.
    fn mean_loss<Part>(&self, data: &Loaded<Part>) -> f32;

    /// The net that is stored and certified.
    fn as_stored(&self) -> Self {
        self.clone()
    }
}

/// The part of [`Trainable`] that a net of unknown type still has.
trait Replaceable: Classifier {
    fn replaced(&self, weights: NamedWeights) -> Option<AnyNet>;
}

impl<N: Trainable> Replaceable for N {
    fn replaced(&self, weights: NamedWeights) -> Option<AnyNet> {
        self.with_weights(weights).map(|net| AnyNet(Arc::new(net)))
    }
}

/// A net of any model, as it is stored.
#[derive(Clone, Debug)]
pub struct AnyNet(Arc<dyn Replaceable>);

impl AnyNet {
    #[doc(hidden)]
    pub fn new(net: &impl Trainable) -> Self {
        Self(Arc::new(net.as_stored()))
    }

    /// Every number that training can change, running statistics too.
    pub fn weights(&self) -> NamedWeights {
        self.0.weights()
    }

    /// The same model with other weights. `None` if they have other names or shapes.
    pub fn with_weights(&self, weights: NamedWeights) -> Option<Self> {
        self.0.replaced(weights)
    }

    #[doc(hidden)]
    pub fn classifier(&self) -> &dyn Classifier {
        self.0.as_ref()
    }

    /// The net as the sharper theorems take it, if it is of the built-in model.
    #[doc(hidden)]
    pub fn dense(&self) -> Option<&Net> {
        (self.0.as_ref() as &dyn Any).downcast_ref()
    }
}
