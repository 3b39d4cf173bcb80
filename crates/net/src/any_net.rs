//! A finished net, whatever its model.

use std::any::Any;
use std::sync::Arc;

use nonvac_core::NamedWeights;

use crate::model::{Classifier, Trainable};
use crate::module::{Net, PaperNet};

/// The part of [`Trainable`] that a net of unknown type still has.
trait Replaceable: Classifier {
    fn replaced(&self, weights: NamedWeights) -> Option<AnyNet>;
}

impl<N: Trainable> Replaceable for N {
    fn replaced(&self, weights: NamedWeights) -> Option<AnyNet> {
        let net = self.with_weights(weights)?;
        Some(AnyNet(Arc::new(net)))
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
