//! The built-in model: a fully connected net, as a Burn module.

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor};
use nonvac_core::{Layer, NamedWeights, Parameters};
use nonvac_kernels::Step;
use nonvac_kernels::offload::LayerShape;

use crate::activation::Activation;
use crate::batches::Batches;
use crate::learner::{Learner, Recipe};
use crate::loaded::Loaded;
use crate::model::{Classifier, Trainable};
use crate::prediction::Predictions;
use crate::tensors::{to_device, to_host};
use crate::{gradient, rounding};

/// What a net is, apart from its weights.
#[derive(Clone, Debug)]
pub struct Architecture {
    /// φ, between each two layers.
    pub unit: Arc<dyn Activation>,
    /// Multiplies the first layer's output.
    pub beta: f64,
}

#[derive(Module, Debug)]
struct Linear {
    /// Outputs × inputs.
    weight: Param<Tensor<2>>,
    /// 1 × outputs.
    bias: Option<Param<Tensor<2>>>,
}

/// Linear layers with φ between them. The paper's net has two and no bias: F(x) = V φ(β U x̂).
#[derive(Module, Debug)]
pub struct Net {
    layers: Vec<Linear>,
    #[module(skip)]
    architecture: Architecture,
}

fn parameter(tensor: Tensor<2>) -> Param<Tensor<2>> {
    Param::initialized(Default::default(), tensor)
}

impl Linear {
    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        let product = rows.matmul(self.weight.val().transpose());
        self.bias.iter().fold(product, |product, bias| product + bias.val())
    }
}

impl Architecture {
    /// Puts weights on a device.
    pub fn net(&self, parameters: Parameters, device: &Device) -> Net {
        let linear = |Layer { weight, bias, inputs, outputs }| Linear {
            weight: parameter(to_device(weight, [outputs, inputs], device)),
            bias: bias.map(|bias| parameter(to_device(bias, [1, outputs], device))),
        };
        Net { layers: parameters.layers.into_iter().map(linear).collect(), architecture: self.clone() }
    }
}

impl Net {
    /// Its activation and β.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// Where its weights are.
    pub fn device(&self) -> Device {
        self.layers[0].weight.val().device()
    }

    pub(crate) fn shapes(&self) -> Vec<LayerShape> {
        let shape = |layer: &Linear| {
            let [outputs, inputs] = layer.weight.val().dims();
            LayerShape { inputs, outputs, bias: layer.bias.is_some() }
        };
        self.layers.iter().map(shape).collect()
    }

    /// The number of scores.
    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].weight.val().dims()[0]
    }

    /// The longest input or output of any layer.
    pub(crate) fn widest(&self) -> usize {
        self.layers.iter().flat_map(|layer| layer.weight.val().dims()).max().unwrap_or(1)
    }

    /// Whether it has one hidden layer and no bias.
    pub fn has_paper_shape(&self) -> bool {
        self.layers.len() == 2 && self.layers.iter().all(|layer| layer.bias.is_none())
    }

    /// Copies the weights to the host.
    pub fn parameters(&self) -> Parameters {
        self.clone().into_parameters()
    }

    /// Moves the weights to the host, without a copy where a CPU tensor has no other owner.
    pub(crate) fn into_parameters(self) -> Parameters {
        let layer = |Linear { weight, bias }| {
            let (weight, bias) = (weight.into_value(), bias.map(Param::into_value));
            let [outputs, inputs] = weight.dims();
            Layer { weight: to_host(weight), bias: bias.map(to_host), inputs, outputs }
        };
        Parameters { layers: self.layers.into_iter().map(layer).collect() }
    }

    /// The first layer's output for each row.
    pub(crate) fn project(&self, rows: Tensor<2>) -> Tensor<2> {
        self.layers[0].forward(rows) * self.architecture.beta
    }

    /// The scores of preprocessed rows, as rows × outputs. `visit` sees each hidden layer's values.
    pub(crate) fn forward(&self, rows: Tensor<2>, mut visit: impl FnMut(&Tensor<2>)) -> Tensor<2> {
        self.layers[1..].iter().fold(self.project(rows), |a, layer| {
            let hidden = self.architecture.unit.activate(a);
            visit(&hidden);
            layer.forward(hidden)
        })
    }
}

impl Classifier for Net {
    fn weights(&self) -> NamedWeights {
        self.parameters().into()
    }

    fn scores(&self, batches: &Batches) -> Vec<Vec<f32>> {
        self.map_scores(batches, |row| row.scores.to_vec())
    }

    fn predictions(&self, batches: &Batches) -> Predictions {
        Predictions::new(self, batches)
    }

    fn clear_classes(&self, batches: &Batches) -> Vec<Option<u32>> {
        rounding::clear_classes(self, batches)
    }
}

impl Trainable for Net {
    fn classes(&self) -> usize {
        self.outputs().max(2)
    }

    /// Each layer's matrix and then its bias, if it has one.
    fn tensors(&self) -> Vec<Tensor<2>> {
        self.layers.iter().flat_map(|layer| [&layer.weight].into_iter().chain(&layer.bias)).map(Param::val).collect()
    }

    fn with_tensors(&self, tensors: Vec<Tensor<2>>) -> Self {
        let mut tensors = tensors.into_iter();
        let mut next = || parameter(tensors.next().expect("a tensor for each of the net's"));
        let linear = |layer: &Linear| Linear { weight: next(), bias: layer.bias.as_ref().map(|_| next()) };
        Self { layers: self.layers.iter().map(linear).collect(), architecture: self.architecture.clone() }
    }

    fn with_weights(&self, weights: NamedWeights) -> Option<Self> {
        let net = self.architecture.net(weights.try_into().ok()?, &self.device());
        (net.shapes() == self.shapes()).then_some(net)
    }

    fn gradient<Part>(&mut self, data: &Loaded<Part>, batch: usize, _: Step) -> (Tensor<2>, Vec<Tensor<2>>) {
        gradient::of_batch(self, data, batch)
    }

    fn fused_steps<Part>(learner: &mut Learner, steps: &[Step], data: &Loaded<Part>, recipe: &Recipe) -> Option<f32> {
        learner.fused_steps(steps, data, recipe)
    }

    fn mean_loss<Part>(&self, data: &Loaded<Part>) -> f32 {
        gradient::mean_loss(self, data)
    }

    /// Unless it has the paper's shape, β is folded into its first layer.
    fn as_stored(&self) -> Self {
        let beta = self.architecture.beta;
        if self.has_paper_shape() || beta == 1.0 {
            return self.clone();
        }
        let mut parameters = self.parameters();
        let Layer { weight, bias, .. } = &mut parameters.layers[0];
        weight.iter_mut().chain(bias.iter_mut().flatten()).for_each(|value| *value = (f64::from(*value) * beta) as f32);
        Architecture { beta: 1.0, ..self.architecture.clone() }.net(parameters, &self.device())
    }
}
