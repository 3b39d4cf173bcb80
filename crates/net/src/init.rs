//! A net's first weights, which the seed alone decides.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Deref;

use burn::tensor::Device;
use nonvac_core::{Convolution, Layer, Parameters};
use nonvac_kernels::noise::Noise;

use crate::convolution::Filtering;
use crate::module::{Architecture, Net};
use crate::purpose::Purpose;

const PAPER_DEVIATION: f32 = 0.1;

/// The sizes of a net, from the data and from `[model]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// The length of a row.
    pub features: usize,
    /// The units in each hidden layer.
    pub width: usize,
    /// The hidden layers.
    pub depth: usize,
    /// The scores.
    pub outputs: usize,
    /// Whether every layer has a bias.
    pub bias: bool,
}

/// The paper's shape, from its width, features and outputs.
impl From<[usize; 3]> for Sizes {
    fn from([width, features, outputs]: [usize; 3]) -> Self {
        Self { features, width, depth: 1, outputs, bias: false }
    }
}

/// A net that has seen no row. Only a seed makes one.
#[derive(Clone, Debug)]
pub struct Init<N = Net>(pub(crate) N);

impl<N> Deref for Init<N> {
    type Target = N;

    fn deref(&self) -> &N {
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
    fn value(self, normal: f32, inputs: usize, is_bias: bool) -> f32 {
        match self {
            Self::Paper if is_bias => 0.0,
            Self::Paper => PAPER_DEVIATION * normal,
            Self::Uniform => (libm::erf(f64::from(normal) * FRAC_1_SQRT_2) / (inputs as f64).sqrt()) as f32,
        }
    }
}

impl Architecture {
    /// A dense net by [`Law::Paper`].
    pub fn initialise(&self, sizes: impl Into<Sizes>, seed: u64, device: &Device) -> Init {
        self.draw(sizes.into(), None, Law::Paper, seed, device)
    }

    /// A dense net by [`Law::Uniform`].
    pub fn initialise_uniformly(&self, sizes: Sizes, seed: u64, device: &Device) -> Init {
        self.draw(sizes, None, Law::Uniform, seed, device)
    }

    /// A net with `sizes.width` units in each hidden layer, or with so many filters.
    pub fn draw(&self, sizes: Sizes, filtering: Option<Filtering>, law: Law, seed: u64, device: &Device) -> Init {
        let convolution = filtering.as_ref().map(|filtering| filtering.convolution);
        let layer = |index: usize| {
            let inputs = match index {
                0 => convolution.map_or(sizes.features, Convolution::patch_len),
                _ => sizes.width * convolution.map_or(1, Convolution::regions),
            };
            let outputs = if index == sizes.depth { sizes.outputs } else { sizes.width };
            let table = |is_bias: bool, columns| {
                let noise = Noise { draw: index as u32, pass: is_bias.into(), ..Purpose::Initialise.noise(seed) };
                noise.table(0, outputs, columns).into_iter().map(|normal| law.value(normal, inputs, is_bias)).collect()
            };
            Layer { weight: table(false, inputs), bias: sizes.bias.then(|| table(true, 1)), inputs, outputs }
        };
        let parameters = Parameters { layers: (0..=sizes.depth).map(layer).collect() };
        Init(self.net(parameters, device).with_filtering(filtering))
    }
}
