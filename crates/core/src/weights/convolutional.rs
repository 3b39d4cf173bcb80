//! The weights of a convolutional net: its filters as the rows of one layer, and then its head.

use super::named::{NamedTensor, NamedWeights, unusable};
use super::parameters::{Layer, Parameters};
use crate::convolution::Convolution;
use crate::error::{DataError, Parsed, quote};

/// The layers' places in `Sequential(Conv2d, φ, AvgPool2d, Flatten, Linear)`.
const PLACES: [&str; 2] = ["0", "4"];

#[doc(hidden)]
impl Parameters {
    /// [`Parameters::check`], for a net whose first layer may be a convolution.
    pub fn check_as(&self, convolution: Option<Convolution>) -> Result<(), DataError> {
        convolution.map_or_else(|| self.check_shapes(), |it| self.check_filters(it)).map_err(unusable)
    }

    fn check_filters(&self, convolution: Convolution) -> Parsed<()> {
        let [filters, head] = &self.layers[..] else {
            return Err(format!("a convolutional net has two layers, but this has {}", self.layers.len()));
        };
        (1..).zip(&self.layers).try_for_each(|(number, layer)| layer.check(number))?;
        let Convolution { kernel, stride, padding, pool, image } = convolution;
        let pooled = filters.outputs * convolution.regions();
        if filters.inputs != convolution.patch_len() {
            Err(format!("a filter has {} weights, not {} × {kernel} × {kernel}", filters.inputs, image.shape[0]))
        } else if head.inputs != pooled {
            Err(format!(
                "the last layer takes {} inputs, but stride {stride}, padding {padding} and pool {pool} give {pooled}",
                head.inputs
            ))
        } else {
            Ok(())
        }
    }

    /// The tensors that a run stores.
    pub fn named(self, convolution: Option<Convolution>) -> NamedWeights {
        let Some(Convolution { image, kernel, .. }) = convolution else { return self.into() };
        let shapes = [vec![image.shape[0], kernel, kernel], vec![self.layers[1].inputs]];
        let tensors = self.layers.into_iter().zip(PLACES).zip(shapes).flat_map(|((layer, place), shape)| {
            let weight = NamedTensor::new([vec![layer.outputs], shape].concat(), layer.weight);
            let bias = layer.bias.map(|bias| (format!("{place}.bias"), NamedTensor::new(vec![layer.outputs], bias)));
            [(format!("{place}.weight"), weight)].into_iter().chain(bias)
        });
        tensors.collect()
    }

    /// The reverse of [`Parameters::named`]. A convolutional net's layers may have any names before `.weight`.
    pub fn of_named(weights: NamedWeights, convolution: Option<Convolution>) -> Result<Self, DataError> {
        match convolution {
            Some(convolution) => layers_of(&weights, convolution).map_err(unusable),
            None => weights.try_into(),
        }
    }
}

fn layers_of(weights: &NamedWeights, convolution: Convolution) -> Parsed<Parameters> {
    let refusal = || {
        let listed: Vec<_> =
            weights.iter().take(8).map(|(name, it)| format!("{} {:?}", quote(name), it.shape())).collect();
        format!(
            "a convolutional net is PyTorch's state dict of one Conv2d with a kernel of {0} × {0} and one Linear, but \
             this has {1}",
            convolution.kernel,
            listed.join(", ")
        )
    };
    let layer = |is_it: &dyn Fn(&[usize]) -> bool| {
        let (name, weight) = weights.iter().find(|(_, tensor)| is_it(tensor.shape()))?;
        let bias = weights.get(&format!("{}.bias", name.strip_suffix(".weight")?));
        let outputs = weight.shape()[0];
        Some(Layer {
            weight: weight.values().to_vec(),
            bias: bias.map(|bias| bias.values().to_vec()),
            inputs: weight.values().len() / outputs,
            outputs,
        })
    };
    let filters = layer(&|shape| shape.len() == 4 && shape[2..] == [convolution.kernel; 2]).ok_or_else(refusal)?;
    let net = Parameters { layers: vec![filters, layer(&|shape| shape.len() == 2).ok_or_else(refusal)?] };
    if net.values().count() != weights.values().count() {
        return Err(refusal());
    }
    net.check_filters(convolution).map(|()| net)
}
