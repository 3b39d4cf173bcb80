//! The weights of a net of any depth.

use super::paper::Weights;
use crate::error::{DataError, Parsed};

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

/// A net's layers, from the first to the one that gives the scores. An activation stands between each two.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameters {
    /// At least two.
    pub layers: Vec<Layer>,
}

impl Parameters {
    /// Checks that there are two layers or more, that their lengths match their sizes, and that each feeds the next.
    pub fn check(&self) -> Result<(), DataError> {
        self.check_shapes().map_err(|cause| DataError::Unusable(format!("weights: {cause}")))
    }

    pub(super) fn check_shapes(&self) -> Parsed<()> {
        if self.layers.len() < 2 {
            return Err(format!("a net needs at least two layers, but this has {}", self.layers.len()));
        }
        let mut given = self.features();
        for (number, Layer { weight, bias, inputs, outputs }) in (1..).zip(&self.layers) {
            if weight.is_empty() || inputs.checked_mul(*outputs) != Some(weight.len()) {
                return Err(format!("layer {number} has {} weights for the shape [{outputs}, {inputs}]", weight.len()));
            } else if let Some(bias) = bias.as_ref().filter(|bias| bias.len() != *outputs) {
                return Err(format!("layer {number} has {} biases for {outputs} outputs", bias.len()));
            } else if *inputs != given {
                return Err(format!("layer {number} takes {inputs} inputs, but the layer before it gives {given}"));
            }
            given = *outputs;
        }
        Ok(())
    }

    /// Whether the net has one hidden layer and no bias.
    pub fn has_paper_shape(&self) -> bool {
        self.layers.len() == 2 && self.layers.iter().all(|layer| layer.bias.is_none())
    }

    /// U and V, for a net of the paper's shape.
    pub fn into_weights(self) -> Option<Weights> {
        self.has_paper_shape().then_some(())?;
        let [u, v] = <[Layer; 2]>::try_from(self.layers).ok()?;
        Some(Weights { width: u.outputs, features: u.inputs, outputs: v.outputs, u: u.weight, v: v.weight })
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

impl From<Weights> for Parameters {
    fn from(Weights { u, v, width, features, outputs }: Weights) -> Self {
        let layer = |weight, inputs, outputs| Layer { weight, bias: None, inputs, outputs };
        Self { layers: vec![layer(u, features, width), layer(v, width, outputs)] }
    }
}
