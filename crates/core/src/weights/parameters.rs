//! The weights of a net of any depth.

use crate::convolution::Convolution;
use crate::error::{DataError, Parsed};
use crate::shape::{LayerShape, Shape};

/// One linear map: `weight` · input + `bias`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// `[outputs, inputs]`, row-major.
    pub weight: Vec<f32>,
    /// One value for each output.
    pub bias: Option<Vec<f32>>,
    /// The length of its input.
    pub inputs: usize,
    /// The length of its output.
    pub outputs: usize,
}

impl Layer {
    /// `number` counts it among its net's layers.
    pub(super) fn check(&self, number: usize) -> Parsed<()> {
        let Self { weight, bias, inputs, outputs } = self;
        if weight.is_empty() || inputs.checked_mul(*outputs) != Some(weight.len()) {
            Err(format!("layer {number} has {} weights for the shape [{outputs}, {inputs}]", weight.len()))
        } else if let Some(bias) = bias.as_ref().filter(|bias| bias.len() != *outputs) {
            Err(format!("layer {number} has {} biases for {outputs} outputs", bias.len()))
        } else {
            Ok(())
        }
    }

    /// Its size.
    pub fn shape(&self) -> LayerShape {
        LayerShape { inputs: self.inputs, outputs: self.outputs, bias: self.bias.is_some() }
    }

    /// Multiplies its weights and its bias.
    #[doc(hidden)]
    pub fn scale(&mut self, factor: f64) {
        let values = self.weight.iter_mut().chain(self.bias.iter_mut().flatten());
        values.for_each(|value| *value = (f64::from(*value) * factor) as f32);
    }
}

/// A net's layers, from the first to the one that gives the scores. An activation stands between each two.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameters {
    /// A linear classifier has only one.
    pub layers: Vec<Layer>,
}

impl Parameters {
    /// Checks that there are layers, that their lengths match their sizes, and that each feeds the next.
    pub fn check(&self) -> Result<(), DataError> {
        self.check_shapes().map_err(|cause| DataError::Unusable(format!("weights: {cause}")))
    }

    pub(super) fn check_shapes(&self) -> Parsed<()> {
        if self.layers.is_empty() {
            return Err("a net needs at least one layer".into());
        }
        let mut given = self.features();
        for (number, layer) in (1..).zip(&self.layers) {
            layer.check(number)?;
            if layer.inputs != given {
                return Err(format!(
                    "layer {number} takes {} inputs, but the layer before it gives {given}",
                    layer.inputs
                ));
            }
            given = layer.outputs;
        }
        Ok(())
    }

    /// The paper's net, from U as `[width, features]` and V as `[outputs, width]`.
    pub fn paper(u: Vec<f32>, v: Vec<f32>, width: usize) -> Self {
        let hidden = Layer { inputs: u.len() / width, outputs: width, weight: u, bias: None };
        let output = Layer { inputs: width, outputs: v.len() / width, weight: v, bias: None };
        Self { layers: vec![hidden, output] }
    }

    /// The sizes of its layers. The weights alone do not say whether the first is a `convolution`.
    pub fn shape(&self, convolution: Option<Convolution>) -> Shape {
        Shape { layers: self.layers.iter().map(Layer::shape).collect(), convolution }
    }

    /// The first layer's matrix, which the paper calls U.
    pub fn u(&self) -> &[f32] {
        &self.layers[0].weight
    }

    /// The last layer's matrix, which the paper calls V.
    pub fn v(&self) -> &[f32] {
        &self.layers[self.layers.len() - 1].weight
    }

    /// The number of units in the first layer.
    pub fn width(&self) -> usize {
        self.layers.first().map_or(0, |layer| layer.outputs)
    }

    /// The length of a row.
    pub fn features(&self) -> usize {
        self.layers.first().map_or(0, |layer| layer.inputs)
    }

    /// The number of scores.
    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.outputs)
    }

    /// Every weight and bias.
    pub fn values(&self) -> impl Iterator<Item = f32> {
        self.layers.iter().flat_map(|layer| layer.weight.iter().chain(layer.bias.iter().flatten())).copied()
    }
}
