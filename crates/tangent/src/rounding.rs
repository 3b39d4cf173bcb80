//! How much of a net's lead `f32` arithmetic could lose.
//!
//! The theorem speaks of exact arithmetic, but users run the net in `f32`. Lowering each line by this allowance only
//! raises the loss, so the certificate stays valid, and it turns vacuous for weights that `f32` cannot evaluate.

use nonvac_bounds::ROUNDING_ALLOWANCE;

use crate::algebra::largest;
use crate::net::Model;

/// The sizes of a net's weights, which decide its rounding errors.
pub struct Rounding {
    layers: Vec<LayerSize>,
}

struct LayerSize {
    /// u, the length of its longest row of weights.
    longest_row: f64,
    /// b, the size of its largest bias.
    largest_bias: f64,
    /// The number of values that it passes on.
    width: usize,
}

impl Rounding {
    pub fn new(net: Model) -> Self {
        let length = |row: &[f32]| row.iter().map(|&weight| f64::from(weight).powi(2)).sum::<f64>().sqrt();
        let mut layers = Vec::new();
        for (index, layer) in net.parameters.layers.iter().enumerate() {
            let scale = if index == 0 { net.beta.abs() } else { 1.0 };
            let row_lengths = layer.weight.chunks(layer.inputs).map(length);
            let bias_sizes = layer.bias.iter().flatten().map(|&bias| f64::from(bias).abs());
            // A convolution passes on more values than it has filters.
            let width = net.parameters.layers.get(index + 1).map_or(layer.outputs, |next| next.inputs);
            layers.push(LayerSize {
                longest_row: scale * largest(row_lengths),
                largest_bias: scale * largest(bias_sizes),
                width,
            });
        }
        Self { layers }
    }

    /// What to take off a row's lines, given the length ‖h‖ of what each layer takes in for that row.
    pub fn allowance(&self, input_lengths: impl IntoIterator<Item = f64>) -> f64 {
        let mut output_size = 0.0;
        let mut carried = 0.0;
        for (layer, input_length) in self.layers.iter().zip(input_lengths) {
            // S_ℓ = u_ℓ(‖h_{ℓ−1}‖ + S_{ℓ−1}) + b_ℓ + 0.1√width
            output_size = layer.longest_row * (input_length + carried) + layer.largest_bias;
            carried = output_size + 0.1 * (layer.width as f64).sqrt();
        }
        ROUNDING_ALLOWANCE * output_size
    }
}
