//! A net's first weights, which the seed alone decides.

use std::f64::consts::FRAC_1_SQRT_2;

use burn::tensor::Device;
use nonvac_core::{Layer, LayerShape, Parameters, Shape, Whitening};
use nonvac_kernels::noise::Noise;

use crate::convolution::Filtering;
use crate::module::{Architecture, Net};
use crate::purpose::Purpose;

const PAPER_DEVIATION: f32 = 0.1;

/// A net that has seen no row. Only a seed makes one.
#[derive(Clone, Debug)]
pub struct Init<N = Net>(pub(crate) N);

impl<N> Init<N> {
    /// The net itself.
    pub fn net(&self) -> &N {
        &self.0
    }
}

/// How the first weights are drawn.
#[derive(Clone, Copy, Debug)]
pub enum Law {
    /// The paper's: every weight is drawn from N(0, 0.1²). Biases are 0.
    Paper,
    /// PyTorch's: weights and biases are uniform within ±1/√(inputs).
    Uniform,
}

impl Law {
    /// A weight of a layer with so many `inputs`, from a standard normal.
    fn weight(self, normal: f32, inputs: usize) -> f32 {
        match self {
            Self::Paper => PAPER_DEVIATION * normal,
            // erf(ξ/√2) is uniform within ±1.
            Self::Uniform => (libm::erf(f64::from(normal) * FRAC_1_SQRT_2) / (inputs as f64).sqrt()) as f32,
        }
    }

    fn bias(self, normal: f32, inputs: usize) -> f32 {
        match self {
            Self::Paper => 0.0,
            Self::Uniform => self.weight(normal, inputs),
        }
    }
}

impl Architecture {
    /// A net of this shape by [`Law::Paper`].
    pub fn initialise(&self, shape: &Shape, seed: u64, device: &Device) -> Init {
        self.initialise_by(Law::Paper, shape, None, seed, device)
    }

    /// A net of this shape by any law. `whitening` is for the patches of a convolution.
    pub fn initialise_by(
        &self,
        law: Law,
        shape: &Shape,
        whitening: Option<Whitening>,
        seed: u64,
        device: &Device,
    ) -> Init {
        let mut layers = Vec::new();
        for (number, &LayerShape { inputs, outputs, bias }) in (0..).zip(&shape.layers) {
            let for_weights = Noise { draw: number, pass: 0, ..Purpose::Initialise.noise(seed) };
            let for_biases = Noise { pass: 1, ..for_weights };
            let weights = for_weights.table(0, outputs, inputs).into_iter().map(|normal| law.weight(normal, inputs));
            let biases = for_biases.table(0, outputs, 1).into_iter().map(|normal| law.bias(normal, inputs));
            layers.push(Layer { weight: weights.collect(), bias: bias.then(|| biases.collect()), inputs, outputs });
        }
        let filtering = shape.convolution.map(|convolution| Filtering { convolution, whitening });
        Init(self.net(Parameters { layers }, device).with_filtering(filtering))
    }
}
