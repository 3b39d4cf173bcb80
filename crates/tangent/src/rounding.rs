//! How much of a net's lead `f32` arithmetic could lose.
//!
//! The theorem speaks of exact arithmetic, but users run the net in `f32`. Lowering μ by this doubt only raises the
//! loss, so the certificate stays valid, and it turns vacuous for weights that `f32` cannot evaluate.

use crate::algebra::largest;
use crate::linear::Block;
use crate::net::Model;

const SHARE: f64 = 1e-5;

/// For each layer: its longest row, its largest bias, and the number of values that it passes on.
pub struct Rounding(Vec<[f64; 3]>);

impl Rounding {
    pub fn new(net: Model) -> Self {
        let length = |row: &[f32]| row.iter().map(|&weight| f64::from(weight).powi(2)).sum::<f64>().sqrt();
        let sizes = net.parameters.layers.iter().enumerate().map(|(index, layer)| {
            let scale = if index == 0 { net.beta.abs() } else { 1.0 };
            let bias = largest(layer.bias.iter().flatten().map(|&bias| f64::from(bias).abs()));
            let passed_on = net.parameters.layers.get(index + 1).map_or(layer.outputs, |next| next.inputs);
            [scale * largest(layer.weight.chunks(layer.inputs).map(length)), scale * bias, passed_on as f64]
        });
        Self(sizes.collect())
    }

    /// From what each layer takes in for this row.
    pub fn doubt(&self, inputs: &[Block], row: usize) -> f64 {
        self.doubt_at(inputs.iter().map(|block| block.squared_norm(row).sqrt()))
    }

    /// From the length of what each layer takes in.
    pub fn doubt_at(&self, lengths: impl IntoIterator<Item = f64>) -> f64 {
        let (mut carried, mut size) = (0.0, 0.0);
        for ([longest, bias, width], length) in self.0.iter().zip(lengths) {
            size = longest * (length + carried) + bias;
            carried = size + 0.1 * width.sqrt();
        }
        SHARE * size
    }
}
