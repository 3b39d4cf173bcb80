//! A finished net, whatever its model.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use burn::tensor::Tensor;
use nonvac_core::NamedWeights;

use crate::loss::of_each_class;
use crate::model::{Classifier, Trainable};
use crate::module::{Net, PaperNet};
use crate::tensors::{to_device, to_host};

/// The part of [`Trainable`] that a net of unknown type still has.
trait Replaceable: Classifier {
    fn replaced(&self, weights: NamedWeights) -> Option<AnyNet>;
    fn trained_tensors(&self) -> Vec<Tensor<2>>;
    fn with_trained_tensors(&self, tensors: Vec<Tensor<2>>) -> AnyNet;
    fn tracked_scores(&self, tensors: Vec<Tensor<2>>, rows: Tensor<2>) -> Tensor<2>;
}

impl<N: Trainable> Replaceable for N {
    fn replaced(&self, weights: NamedWeights) -> Option<AnyNet> {
        let net = self.with_weights(weights)?;
        Some(AnyNet(Arc::new(net)))
    }

    fn trained_tensors(&self) -> Vec<Tensor<2>> {
        self.tensors()
    }

    fn with_trained_tensors(&self, tensors: Vec<Tensor<2>>) -> AnyNet {
        AnyNet(Arc::new(self.with_tensors(tensors)))
    }

    fn tracked_scores(&self, tensors: Vec<Tensor<2>>, rows: Tensor<2>) -> Tensor<2> {
        self.scores_at(tensors, rows)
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

    /// The weights that follow a gradient, as one list. Frozen weights and running statistics are not among them. The
    /// built-in model gives each layer's matrix, row by row, and then its bias.
    pub fn flat_weights(&self) -> Vec<f32> {
        self.0.trained_tensors().into_iter().flat_map(to_host).collect()
    }

    /// The same net with other values for [`AnyNet::flat_weights`]. `None` if there are more or fewer.
    pub fn with_flat_weights(&self, weights: &[f32]) -> Option<Self> {
        let tensors =
            self.cut(weights.len(), |part, like| to_device(weights[part].to_vec(), like.dims(), &like.device()))?;
        Some(self.0.with_trained_tensors(tensors))
    }

    /// The scores that the net would give some `rows` if these were its [`AnyNet::flat_weights`], as rows × classes.
    /// They are on Burn's autodiff, so a loss made from them has gradients in whatever made `weights`. `None` if there
    /// are more or fewer weights than the net has.
    pub fn scores_at(&self, weights: Tensor<1>, rows: Tensor<2>) -> Option<Tensor<2>> {
        let weights = weights.autodiff();
        let tensors = self.cut(weights.dims()[0], |part, like| weights.clone().slice(part).reshape(like.dims()))?;
        Some(of_each_class(self.0.tracked_scores(tensors, rows.autodiff())))
    }

    /// Has `make` turn each part of a flat list of `length` weights into a tensor like the net's own.
    fn cut(&self, length: usize, make: impl Fn(Range<usize>, &Tensor<2>) -> Tensor<2>) -> Option<Vec<Tensor<2>>> {
        let own = self.0.trained_tensors();
        let size = |tensor: &Tensor<2>| tensor.dims().iter().product::<usize>();
        if own.iter().map(size).sum::<usize>() != length {
            return None;
        }
        let mut tensors = Vec::new();
        let mut start = 0;
        for like in &own {
            tensors.push(make(start..start + size(like), like));
            start += size(like);
        }
        Some(tensors)
    }

    #[doc(hidden)]
    pub fn classifier(&self) -> &dyn Classifier {
        self.0.as_ref()
    }

    /// The net as `tangent` takes it, if it is of the built-in model.
    #[doc(hidden)]
    pub fn built_in(&self) -> Option<&Net> {
        (self.0.as_ref() as &dyn Any).downcast_ref()
    }

    /// The net as the paper's theorems take it, if it has their shape.
    #[doc(hidden)]
    pub fn paper(&self) -> Option<PaperNet<'_>> {
        self.built_in()?.paper()
    }
}
