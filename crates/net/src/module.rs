//! The built-in model: a dense or convolutional net, as a Burn module.

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor};
use nonvac_core::{Convolution, Family, Layer, LayerShape, NamedWeights, Parameters, Shape};
use nonvac_kernels::Step;

use crate::activation::Activation;
use crate::batches::Batches;
use crate::convolution::{Filtering, PlacedFiltering};
use crate::learner::{Learner, Recipe, Stepped};
use crate::loaded::Loaded;
use crate::model::{Classifier, Trainable};
use crate::placement::Placement;
use crate::prediction::Predictions;
use crate::tensors::{to_device, to_host};
use crate::{gradient, rounding};

/// The filters' gradient is a sum over patches, and a software renderer may cut a longer one short.
const MOST_SUMMED_PATCHES: usize = 1 << 15;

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
    #[module(skip)]
    filtering: Option<Arc<PlacedFiltering>>,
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
        Net { layers: parameters.layers.into_iter().map(linear).collect(), architecture: self.clone(), filtering: None }
    }
}

impl Net {
    /// Its activation and β.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// The same layers, with the rows of the first as the filters of a convolution if there is one.
    #[must_use]
    pub fn with_filtering(self, filtering: Option<Filtering>) -> Self {
        Self { filtering: filtering.map(|filtering| Arc::new(PlacedFiltering::new(filtering))), ..self }
    }

    pub(crate) fn filtering(&self) -> Option<&Filtering> {
        self.filtering.as_ref().map(|placed| &placed.filtering)
    }

    /// Its hidden layer, if that is a convolution.
    pub fn convolution(&self) -> Option<Convolution> {
        self.filtering().map(|filtering| filtering.convolution)
    }

    /// A net like this one, with other weights.
    pub(crate) fn with_parameters(&self, parameters: Parameters) -> Self {
        Self { filtering: self.filtering.clone(), ..self.architecture.net(parameters, &self.device()) }
    }

    /// Weights for a net like this one, with β and any whitening folded into their first layer.
    pub(crate) fn folded(&self, mut parameters: Parameters) -> Parameters {
        if let Some(whitening) = self.filtering().and_then(|filtering| filtering.whitening.as_ref()) {
            parameters.layers[0] = whitening.folded(&parameters.layers[0]);
        }
        parameters.layers[0].scale(self.architecture.beta);
        parameters
    }

    /// How many rows tensor operations take at a time.
    pub(crate) fn chunk_rows(&self, placement: &Placement) -> usize {
        let Some(convolution) = self.convolution() else { return placement.chunk_rows(self.widest()) };
        let widest = self.layers[0].weight.val().dims().into_iter().max().unwrap_or(1) * convolution.positions();
        let fitting = placement.chunk_rows(widest.max(convolution.image.features() + 1));
        fitting.min(MOST_SUMMED_PATCHES / convolution.positions()).max(1)
    }

    /// Where its weights are.
    pub fn device(&self) -> Device {
        self.layers[0].weight.val().device()
    }

    /// The sizes of its layers.
    pub fn shape(&self) -> Shape {
        let shape = |layer: &Linear| {
            let [outputs, inputs] = layer.weight.val().dims();
            LayerShape { inputs, outputs, bias: layer.bias.is_some() }
        };
        Shape { layers: self.layers.iter().map(shape).collect(), convolution: self.convolution() }
    }

    /// The number of scores.
    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].weight.val().dims()[0]
    }

    /// The longest input or output of any layer.
    pub(crate) fn widest(&self) -> usize {
        self.layers.iter().flat_map(|layer| layer.weight.val().dims()).max().unwrap_or(1)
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
        let inputs = match &self.filtering {
            Some(placed) => placed.patches(rows),
            None => rows,
        };
        self.layers[1..].iter().fold(self.project(inputs), |a, layer| {
            let activations = self.architecture.unit.activate(a);
            let hidden = self.filtering().into_iter().fold(activations, |values, filtering| filtering.pooled(values));
            visit(&hidden);
            layer.forward(hidden)
        })
    }
}

impl Classifier for Net {
    fn weights(&self) -> NamedWeights {
        self.parameters().named(self.convolution())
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
        Self {
            layers: self.layers.iter().map(linear).collect(),
            architecture: self.architecture.clone(),
            filtering: self.filtering.clone(),
        }
    }

    fn with_weights(&self, weights: NamedWeights) -> Option<Self> {
        let net = self.with_parameters(Parameters::of_named(weights, self.convolution()).ok()?);
        (net.shape() == self.shape()).then_some(net)
    }

    fn gradient<Part>(&mut self, data: &Loaded<Part>, batch: usize, _: Step) -> (Tensor<2>, Vec<Tensor<2>>) {
        gradient::of_batch(self, data, batch)
    }

    fn fused_steps<Part>(
        learner: &mut Learner,
        steps: &[Step],
        data: &Loaded<Part>,
        recipe: &Recipe,
        landmark: Option<&Self>,
    ) -> Option<Stepped> {
        learner.fused_steps(steps, data, recipe, landmark)
    }

    fn mean_loss<Part>(&self, data: &Loaded<Part>) -> f32 {
        gradient::mean_loss(self, data)
    }

    /// Unless it has the paper's shape, β and any whitening are folded into its first layer.
    fn as_stored(&self) -> Self {
        if self.shape().family() == Family::Paper || (self.architecture.beta == 1.0 && self.filtering.is_none()) {
            return self.clone();
        }
        let architecture = Architecture { beta: 1.0, ..self.architecture.clone() };
        let filtering = self.convolution().map(|convolution| Filtering { convolution, whitening: None });
        architecture.net(self.folded(self.parameters()), &self.device()).with_filtering(filtering)
    }
}
