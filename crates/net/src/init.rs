//! A net's first weights, which the seed alone decides.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Deref;

use burn::tensor::Device;
use nonvac_core::{Layer, Parameters};
use nonvac_kernels::noise::Noise;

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

impl Architecture {
    /// The paper's initialisation: every weight is drawn from N(0, 0.1²). Biases are 0.
    pub fn initialise(&self, sizes: impl Into<Sizes>, seed: u64, device: &Device) -> Init {
        self.draw(sizes.into(), seed, device, |normal, _, is_bias| if is_bias { 0.0 } else { PAPER_DEVIATION * normal })
    }

    /// PyTorch's: weights and biases are uniform within ±1/√(inputs).
    pub fn initialise_uniformly(&self, sizes: Sizes, seed: u64, device: &Device) -> Init {
        let uniform = |normal: f32| libm::erf(f64::from(normal) * FRAC_1_SQRT_2);
        self.draw(sizes, seed, device, |normal, inputs, _| (uniform(normal) / (inputs as f64).sqrt()) as f32)
    }

    /// `value` takes a standard normal, the layer's inputs, and whether it is for a bias.
    fn draw(&self, sizes: Sizes, seed: u64, device: &Device, value: impl Fn(f32, usize, bool) -> f32) -> Init {
        let layer = |index: usize| {
            let inputs = if index == 0 { sizes.features } else { sizes.width };
            let outputs = if index == sizes.depth { sizes.outputs } else { sizes.width };
            let table = |is_bias: bool, columns| {
                let noise = Noise { draw: index as u32, pass: is_bias.into(), ..Purpose::Initialise.noise(seed) };
                noise.table(0, outputs, columns).into_iter().map(|normal| value(normal, inputs, is_bias)).collect()
            };
            Layer { weight: table(false, inputs), bias: sizes.bias.then(|| table(true, 1)), inputs, outputs }
        };
        Init(self.net(Parameters { layers: (0..=sizes.depth).map(layer).collect() }, device))
    }
}
