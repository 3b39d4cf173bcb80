//! Measures of the size of the weights. W_ℓ is the matrix of layer ℓ as the net applies it, without its bias.

use faer::Mat;
use nonvac_core::{Convolution, Layer};
use nonvac_pipeline::{RunError, TrainedNet};

use crate::matrices::{matrices, spectral_norm};

fn matrices_of(trained: &TrainedNet) -> Vec<Mat<f64>> {
    matrices(trained.net(), trained.model())
}

/// √(Σ ‖W_ℓ‖²_F)
pub fn weight_norm(trained: &TrainedNet) -> Result<f64, RunError> {
    Ok(matrices_of(trained).iter().map(|layer| layer.squared_norm_l2()).sum::<f64>().sqrt())
}

/// √(Σ ‖W_ℓ − W_ℓ⁰‖²_F), where W⁰ is the initialisation.
pub fn distance(trained: &TrainedNet) -> Result<f64, RunError> {
    let mut squared = 0.0;
    for (layer, start) in matrices_of(trained).iter().zip(matrices(trained.init()?, trained.model())) {
        squared += (layer - start).squared_norm_l2();
    }
    Ok(squared.sqrt())
}

/// Π ‖W_ℓ‖_F
pub fn frobenius_product(trained: &TrainedNet) -> Result<f64, RunError> {
    Ok(matrices_of(trained).iter().map(|layer| layer.norm_l2()).product())
}

/// Π ‖W_ℓ‖₂
pub fn spectral_product(trained: &TrainedNet) -> Result<f64, RunError> {
    Ok(matrices_of(trained).iter().map(spectral_norm).product())
}

/// The root of the sum of the scores that a row of ones gets, when every weight and bias is squared and the activations
/// are left out.
pub fn path_norm(trained: &TrainedNet) -> Result<f64, RunError> {
    let Some(net) = trained.net().built_in() else {
        return Err(RunError::Refused("path-norm needs the built-in model".to_owned()));
    };
    let layers = net.parameters().layers;
    let first = match net.convolution() {
        Some(convolution) => squared_convolution(&layers[0], convolution),
        None => squared_layer(&layers[0], &vec![1.0; layers[0].inputs]),
    };
    let squared_beta = trained.model().stored_beta().powi(2);
    let mut values: Vec<f64> = first.into_iter().map(|value| squared_beta * value).collect();
    for layer in &layers[1..] {
        values = squared_layer(layer, &values);
    }
    Ok(values.iter().sum::<f64>().sqrt())
}

/// The layer's output when its weights and biases are squared.
fn squared_layer(layer: &Layer, inputs: &[f64]) -> Vec<f64> {
    let square = |weight: f32| f64::from(weight).powi(2);
    let mut outputs = Vec::new();
    for (unit, weights) in layer.weight.chunks(layer.inputs).enumerate() {
        let bias = layer.bias.as_ref().map_or(0.0, |bias| square(bias[unit]));
        outputs.push(bias + weights.iter().zip(inputs).map(|(&weight, input)| square(weight) * input).sum::<f64>());
    }
    outputs
}

/// The pooled output of the squared `filters` on an image of ones, filter by filter. The padding stays 0.
fn squared_convolution(filters: &Layer, convolution: Convolution) -> Vec<f64> {
    let patches = convolution.patches().of(&vec![1.0; convolution.image.features()]);
    let (regions, region_len) = (convolution.regions(), convolution.region_len());
    let mut pooled = vec![0.0; filters.outputs * regions];
    for (position, patch) in patches.chunks(convolution.patch_len()).enumerate() {
        for (filter, value) in squared_layer(filters, patch).into_iter().enumerate() {
            pooled[filter * regions + position / region_len] += value / region_len as f64;
        }
    }
    pooled
}
