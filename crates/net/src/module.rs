//! The built-in net as a Burn module, and its forward pass.

use std::ops::Deref;
use std::sync::Arc;

use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor};
use nonvac_core::{Convolution, Family, Layer, LayerShape, Parameters, Shape};

use crate::activation::Activation;
use crate::convolution::{Filtering, PlacedFiltering};
use crate::rows::placement::Placement;
use crate::tensors::{parameter, to_device, to_host};

/// The filters' gradient is a sum over patches, and a software renderer may cut a longer one short.
const MOST_SUMMED_PATCHES: usize = 1 << 15;

/// What a net is, apart from its weights.
#[derive(Clone, Debug)]
pub struct Architecture {
    /// The activation φ, which stands between each two layers.
    pub unit: Arc<dyn Activation>,
    /// β, which multiplies the first layer's output.
    pub beta: f64,
}

#[derive(Module, Debug)]
struct Linear {
    /// Outputs × inputs.
    weight: Param<Tensor<2>>,
    /// 1 × outputs.
    bias: Option<Param<Tensor<2>>>,
}

/// Linear layers with φ between them. The paper's net has two and no bias: F(x) = V φ(β U x).
///
/// A probe has one layer, and so no φ. In a convolutional net the first layer is applied to each patch of an image, and
/// its activations are pooled.
#[derive(Module, Debug)]
pub struct Net {
    layers: Vec<Linear>,
    #[module(skip)]
    architecture: Architecture,
    #[module(skip)]
    filtering: Option<Arc<PlacedFiltering>>,
}

impl Linear {
    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        let product = rows.matmul(self.weight.val().transpose());
        match &self.bias {
            Some(bias) => product + bias.val(),
            None => product,
        }
    }
}

impl Net {
    /// The scores of preprocessed rows, as rows × outputs.
    pub fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        self.forward_watching(rows, |_| ())
    }

    /// [`Net::forward`], which also shows each hidden layer's values to `watch`.
    pub(crate) fn forward_watching(&self, rows: Tensor<2>, mut watch: impl FnMut(&Tensor<2>)) -> Tensor<2> {
        let mut values = self.first_layer(rows);
        for layer in &self.layers[1..] {
            let mut hidden = self.architecture.unit.activate(values);
            if let Some(filtering) = self.filtering() {
                hidden = filtering.pooled(hidden);
            }
            watch(&hidden);
            values = layer.forward(hidden);
        }
        values
    }

    /// The first layer's output. In the paper's net that is the pre-activation a = β U x.
    pub fn first_layer(&self, rows: Tensor<2>) -> Tensor<2> {
        let inputs = match &self.filtering {
            Some(filtering) => filtering.patches(rows),
            None => rows,
        };
        self.layers[0].forward(inputs) * self.architecture.beta
    }
}

impl Architecture {
    /// Puts weights on a device.
    pub fn net(&self, parameters: Parameters, device: &Device) -> Net {
        let mut layers = Vec::new();
        for Layer { weight, bias, inputs, outputs } in parameters.layers {
            let weight = parameter(to_device(weight, [outputs, inputs], device));
            let bias = bias.map(|bias| parameter(to_device(bias, [1, outputs], device)));
            layers.push(Linear { weight, bias });
        }
        Net { layers, architecture: self.clone(), filtering: None }
    }

    /// The paper's net, from U as width × features and V as outputs × width.
    pub(crate) fn paper_net(&self, u: Tensor<2>, v: Tensor<2>) -> Net {
        let layers = [u, v].map(|weight| Linear { weight: parameter(weight), bias: None });
        Net { layers: layers.into(), architecture: self.clone(), filtering: None }
    }
}

impl Net {
    /// Its activation and β.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// The sizes of its layers.
    pub fn shape(&self) -> Shape {
        let mut layers = Vec::new();
        for layer in &self.layers {
            let [outputs, inputs] = layer.weight.val().dims();
            layers.push(LayerShape { inputs, outputs, bias: layer.bias.is_some() });
        }
        Shape { layers, convolution: self.convolution() }
    }

    /// The number of scores.
    pub fn outputs(&self) -> usize {
        self.shape().outputs()
    }

    /// Where its weights are.
    pub fn device(&self) -> Device {
        self.layers[0].weight.val().device()
    }

    /// The net as the paper's theorems take it, if it has their shape.
    pub fn paper(&self) -> Option<PaperNet<'_>> {
        if self.shape().family() == Family::Paper { Some(PaperNet(self)) } else { None }
    }

    /// The same layers, with the rows of the first as the filters of a convolution if there is one.
    #[must_use]
    pub fn with_filtering(self, filtering: Option<Filtering>) -> Self {
        let filtering = filtering.map(|filtering| Arc::new(PlacedFiltering::new(filtering)));
        Self { filtering, ..self }
    }

    pub(crate) fn filtering(&self) -> Option<&Filtering> {
        self.filtering.as_ref().map(|placed| &placed.filtering)
    }

    /// Its hidden layer, if that is a convolution.
    pub fn convolution(&self) -> Option<Convolution> {
        self.filtering().map(|filtering| filtering.convolution)
    }

    /// Each layer's matrix, and then its bias if it has one.
    pub fn tensors(&self) -> Vec<Tensor<2>> {
        let mut tensors = Vec::new();
        for layer in &self.layers {
            tensors.push(layer.weight.val());
            if let Some(bias) = &layer.bias {
                tensors.push(bias.val());
            }
        }
        tensors
    }

    /// A net like this one, with other values for [`Net::tensors`].
    pub(crate) fn with_tensors(&self, tensors: Vec<Tensor<2>>) -> Self {
        let mut tensors = tensors.into_iter();
        let mut next = || parameter(tensors.next().expect("a tensor for each of the net's"));
        let mut layers = Vec::new();
        for layer in &self.layers {
            let weight = next();
            let bias = layer.bias.as_ref().map(|_| next());
            layers.push(Linear { weight, bias });
        }
        Self { layers, architecture: self.architecture.clone(), filtering: self.filtering.clone() }
    }

    /// Copies the weights to the host.
    pub fn parameters(&self) -> Parameters {
        self.clone().into_parameters()
    }

    /// Moves the weights to the host, without a copy where a CPU tensor has no other owner.
    pub(crate) fn into_parameters(self) -> Parameters {
        let mut layers = Vec::new();
        for Linear { weight, bias } in self.layers {
            let weight = weight.into_value();
            let [outputs, inputs] = weight.dims();
            let bias = bias.map(|bias| to_host(bias.into_value()));
            layers.push(Layer { weight: to_host(weight), bias, inputs, outputs });
        }
        Parameters { layers }
    }

    /// A net like this one, with other weights.
    pub(crate) fn with_parameters(&self, parameters: Parameters) -> Self {
        let net = self.architecture.net(parameters, &self.device());
        Self { filtering: self.filtering.clone(), ..net }
    }

    /// Weights for a net like this one, with β and any whitening folded into their first layer.
    pub(crate) fn folded(&self, mut parameters: Parameters) -> Parameters {
        if let Some(Filtering { whitening: Some(whitening), .. }) = self.filtering() {
            parameters.layers[0] = whitening.folded(&parameters.layers[0]);
        }
        parameters.layers[0].scale(self.architecture.beta);
        parameters
    }

    /// How many rows tensor operations take at a time, so that no tensor outgrows the device.
    pub(crate) fn chunk_rows(&self, placement: &Placement) -> usize {
        let shape = self.shape();
        let Some(convolution) = shape.convolution else {
            return placement.chunk_rows(shape.widest());
        };
        let filters = shape.layers[0];
        let values_of_all_patches = filters.inputs.max(filters.outputs) * convolution.positions();
        let padded_row = convolution.image.features() + 1;
        let fitting = placement.chunk_rows(values_of_all_patches.max(padded_row));
        fitting.min(MOST_SUMMED_PATCHES / convolution.positions()).max(1)
    }
}

/// A net with one dense hidden layer and no bias. Only [`Net::paper`] makes one.
#[derive(Clone, Copy)]
pub struct PaperNet<'a>(&'a Net);

impl PaperNet<'_> {
    /// The hidden layer's matrix, as width × features.
    pub fn u(&self) -> Tensor<2> {
        self.layers[0].weight.val()
    }

    /// The output layer's matrix, as outputs × width.
    pub fn v(&self) -> Tensor<2> {
        self.layers[1].weight.val()
    }
}

impl Deref for PaperNet<'_> {
    type Target = Net;

    fn deref(&self) -> &Net {
        self.0
    }
}
