//! The two forms in which a run stores a net.

use std::fs;
use std::path::Path;

use super::named::{NamedTensor, NamedWeights, unusable};
use super::parameters::{Layer, Parameters};
use crate::error::{DataError, InFile, Parsed, quote, quote_list};
use crate::shape::Family;

impl Parameters {
    /// A safetensors file. A net of the paper's shape has the tensors `u` and `v`. Any other is the state dict of a
    /// `torch.nn.Sequential` with an activation between each two layers: `0.weight`, `0.bias`, `2.weight`, …
    ///
    /// # Panics
    ///
    /// If a layer's lengths do not match its sizes.
    pub fn to_safetensors(&self) -> Vec<u8> {
        NamedWeights::from(self.clone()).to_safetensors()
    }

    /// Reads a file that [`Parameters::to_safetensors`] wrote. Every value must be finite.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let path = path.as_ref();
        let bytes = fs::read(path).in_file(path)?;
        parse(&bytes).in_file(path)
    }

    /// Like `read`, from a file's content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DataError> {
        parse(bytes).map_err(unusable)
    }
}

impl From<Parameters> for NamedWeights {
    fn from(parameters: Parameters) -> Self {
        let is_papers = parameters.shape(None).family() == Family::Paper;
        let tensors = parameters.layers.into_iter().enumerate().flat_map(|(position, layer)| {
            let name = if is_papers { ["u", "v"][position].into() } else { key(position, "weight") };
            let bias = layer.bias.map(|bias| (key(position, "bias"), NamedTensor::new(vec![layer.outputs], bias)));
            [(name, NamedTensor::new(vec![layer.outputs, layer.inputs], layer.weight))].into_iter().chain(bias)
        });
        tensors.collect()
    }
}

impl TryFrom<NamedWeights> for Parameters {
    type Error = DataError;

    fn try_from(weights: NamedWeights) -> Result<Self, DataError> {
        layers_of(weights).map_err(unusable)
    }
}

fn key(position: usize, part: &str) -> String {
    format!("{}.{part}", 2 * position)
}

fn parse(bytes: &[u8]) -> Parsed<Parameters> {
    NamedWeights::parse(bytes).and_then(layers_of)
}

fn layers_of(NamedWeights(mut tensors): NamedWeights) -> Parsed<Parameters> {
    let names: Vec<String> = tensors.keys().cloned().collect();
    let mut layers = Vec::new();
    for position in 0..names.len() {
        let name = if names == ["u", "v"] { names[position].clone() } else { key(position, "weight") };
        let Some(NamedTensor { shape, values: weight }) = tensors.remove(&name) else { break };
        let [outputs, inputs] = shape[..] else {
            return Err(format!("tensor {}: its shape is {shape:?}, but it must be a matrix", quote(&name)));
        };
        let bias_name = key(position, "bias");
        let bias = tensors.remove(&bias_name);
        if let Some(bias) = bias.as_ref().filter(|bias| bias.shape != [outputs]) {
            return Err(format!("{} {:?} does not fit {} {shape:?}", quote(&bias_name), bias.shape, quote(&name)));
        }
        layers.push(Layer { weight, bias: bias.map(|bias| bias.values), inputs, outputs });
    }
    if !tensors.is_empty() {
        return Err(format!(
            "a stored net has the tensors u and v, or 0.weight, 2.weight, ... and their biases, but this file has [{}]",
            quote_list(&names)
        ));
    }
    let parameters = Parameters { layers };
    parameters.check_shapes().map(|()| parameters)
}
