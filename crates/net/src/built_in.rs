//! The built-in [`Net`] as a model that can be trained and certified.

use burn::tensor::Tensor;
use nonvac_core::{NamedWeights, Parameters};
use nonvac_kernels::{Step, cross_entropy};

use crate::convolution::Filtering;
use crate::loss::{self, Gradient};
use crate::model::{Classifier, Stepped, Steps, Trainable};
use crate::module::{Architecture, Net};
use crate::prediction::{Predictions, top_of};
use crate::rows::batches::Batches;
use crate::rows::loaded::Loaded;
use crate::{rounding, tuned};

impl Classifier for Net {
    fn weights(&self) -> NamedWeights {
        self.parameters().named(self.convolution())
    }

    fn scores(&self, batches: &Batches) -> Vec<Vec<f32>> {
        self.map_scores(batches, |row| row.scores.to_vec())
    }

    fn predictions(&self, batches: &Batches) -> Predictions {
        Predictions { tops: self.map_scores(batches, |row| top_of(row.scores)) }
    }

    fn clear_classes(&self, batches: &Batches) -> Vec<Option<u32>> {
        rounding::clear_classes(self, batches)
    }
}

impl Trainable for Net {
    type Stored = Self;

    fn classes(&self) -> usize {
        self.outputs().max(2)
    }

    fn tensors(&self) -> Vec<Tensor<2>> {
        Net::tensors(self)
    }

    fn with_tensors(&self, tensors: Vec<Tensor<2>>) -> Self {
        Net::with_tensors(self, tensors)
    }

    fn with_weights(&self, weights: NamedWeights) -> Option<Self> {
        let parameters = Parameters::of_named(weights, self.convolution()).ok()?;
        if parameters.shape(self.convolution()) != self.shape() {
            return None;
        }
        Some(self.with_parameters(parameters))
    }

    fn scores_at(&self, tensors: Vec<Tensor<2>>, rows: Tensor<2>) -> Tensor<2> {
        self.with_tensors(tensors).forward(rows)
    }

    fn gradient<Part>(&mut self, data: &Loaded<Part>, batch: usize, _: Step) -> Gradient {
        let forward = |weights, rows| self.scores_at(weights, rows);
        let chunk_rows = self.chunk_rows(data.batches().placement());
        loss::gradient(&Net::tensors(self), forward, data, batch, chunk_rows)
    }

    fn mean_loss<Part>(&self, data: &Loaded<Part>) -> f32 {
        let placement = data.batches().placement();
        if placement.is_plain() {
            return loss::mean_loss(|rows| self.forward(rows), data, self.chunk_rows(placement));
        }
        let losses = self.map_scores(data.batches(), |row| cross_entropy(row.scores, data.labels()[row.index]));
        data.weighted_mean(&losses)
    }

    /// The paper's net keeps its β, which its theorems name. Any other has β and any whitening folded into its first
    /// layer, so that its weights alone say what it computes.
    fn as_stored(&self) -> Self {
        let has_nothing_to_fold = self.architecture().beta == 1.0 && self.filtering().is_none();
        if self.paper().is_some() || has_nothing_to_fold {
            return self.clone();
        }
        let architecture = Architecture { beta: 1.0, ..self.architecture().clone() };
        let filtering = self.convolution().map(|convolution| Filtering { convolution, whitening: None });
        architecture.net(self.folded(self.parameters()), &self.device()).with_filtering(filtering)
    }

    fn fused_steps<Part>(weights_and_state: &mut Vec<Self>, steps: Steps<Part>) -> Option<Stepped> {
        tuned::steps::take(weights_and_state, steps)
    }
}
