//! What makes a Burn module with the paper's two matrices a model that can be trained, replayed and certified.

use std::fmt::Debug;
use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use nonvac_core::{NamedWeights, Shape};
use nonvac_kernels::Step;

use crate::activation::Activation;
use crate::init::Init;
use crate::loss::{self, Gradient};
use crate::model::{Classifier, Stepped, Steps, Trainable};
use crate::module::{Architecture, Net};
use crate::prediction::Predictions;
use crate::rows::batches::Batches;
use crate::rows::loaded::Loaded;

/// A module that computes F(x) = V φ(β U x) for one activation φ.
///
/// Autodiff trains it through its own [`forward`](Self::forward). It is the same function as the [`Net`] with that
/// activation and those weights, so the fused kernels can train it too, and it is stored and certified as that `Net`.
pub trait PaperModel: Clone + Debug + Send + Sync + 'static {
    /// φ, with its random units.
    type Unit: Activation + Default + 'static;

    /// From U as width × features, V as outputs × width, and β.
    fn from_parts(u: Tensor<2>, v: Tensor<2>, beta: f64) -> Self;

    /// U, V and β.
    fn parts(&self) -> (Tensor<2>, Tensor<2>, f64);

    /// The scores of rows of unit length, as rows × outputs.
    fn forward(&self, rows: Tensor<2>) -> Tensor<2>;

    /// The paper's start: `seed` draws every weight from N(0, 0.1²).
    fn initialise(features: usize, width: usize, outputs: usize, beta: f64, seed: u64, device: &Device) -> Init<Self> {
        let init = architecture::<Self>(beta).initialise(&Shape::paper(features, width, outputs), seed, device);
        Init(from_net(init.net()))
    }

    /// The same function as a [`Net`], which shares its weights.
    fn to_net(&self) -> Net {
        let (u, v, beta) = self.parts();
        architecture::<Self>(beta).paper_net(u, v)
    }
}

fn architecture<M: PaperModel>(beta: f64) -> Architecture {
    Architecture { unit: Arc::new(M::Unit::default()), beta }
}

fn from_net<M: PaperModel>(net: &Net) -> M {
    let net = net.paper().expect("it was made with the paper's shape");
    M::from_parts(net.u(), net.v(), net.architecture().beta)
}

impl<M: PaperModel> Classifier for M {
    fn weights(&self) -> NamedWeights {
        self.to_net().weights()
    }

    fn scores(&self, batches: &Batches) -> Vec<Vec<f32>> {
        self.to_net().scores(batches)
    }

    fn predictions(&self, batches: &Batches) -> Predictions {
        self.to_net().predictions(batches)
    }

    fn clear_classes(&self, batches: &Batches) -> Vec<Option<u32>> {
        self.to_net().clear_classes(batches)
    }
}

impl<M: PaperModel> Trainable for M {
    type Stored = Net;

    fn classes(&self) -> usize {
        self.to_net().classes()
    }

    fn tensors(&self) -> Vec<Tensor<2>> {
        let (u, v, _) = self.parts();
        vec![u, v]
    }

    fn with_tensors(&self, tensors: Vec<Tensor<2>>) -> Self {
        from_net(&self.to_net().with_tensors(tensors))
    }

    fn with_weights(&self, weights: NamedWeights) -> Option<Self> {
        Some(from_net(&self.to_net().with_weights(weights)?))
    }

    fn scores_at(&self, tensors: Vec<Tensor<2>>, rows: Tensor<2>) -> Tensor<2> {
        self.with_tensors(tensors).forward(rows)
    }

    fn gradient<Part>(&mut self, data: &Loaded<Part>, batch: usize, _: Step) -> Gradient {
        let forward = |weights, rows| self.scores_at(weights, rows);
        let chunk_rows = self.to_net().chunk_rows(data.batches().placement());
        loss::gradient(&self.tensors(), forward, data, batch, chunk_rows)
    }

    fn mean_loss<Part>(&self, data: &Loaded<Part>) -> f32 {
        self.to_net().mean_loss(data)
    }

    fn as_stored(&self) -> Net {
        self.to_net()
    }

    fn fused_steps<Part>(weights_and_state: &mut Vec<Self>, steps: Steps<Part>) -> Option<Stepped> {
        let mut nets: Vec<Net> = weights_and_state.drain(..).map(|model| model.to_net()).collect();
        let stepped = Net::fused_steps(&mut nets, steps);
        weights_and_state.extend(nets.iter().map(from_net));
        stepped
    }
}
