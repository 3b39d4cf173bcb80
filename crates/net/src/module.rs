//! The Burn module.

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor, TensorData};
use nonvac_data::Weights;
use nonvac_kernels::noise::Noise;
use nonvac_kernels::ops;

use crate::purpose::Purpose;
use crate::unit::HiddenUnit;

const INITIAL_DEVIATION: f32 = 0.1;

/// What a net is, apart from its weights.
#[derive(Clone, Debug)]
pub struct Architecture {
    pub unit: Arc<dyn HiddenUnit>,
    pub beta: f64,
}

/// F(x) = V φ(β U x̂), with U of shape K × d, V of shape D × K, and no biases.
#[derive(Module, Debug)]
pub struct Net {
    u: Param<Tensor<2>>,
    v: Param<Tensor<2>>,
    #[module(skip)]
    architecture: Architecture,
}

pub(crate) fn to_host(tensor: Tensor<2>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("tensors hold f32")
}

pub(crate) fn to_device(values: Vec<f32>, shape: [usize; 2], device: &Device) -> Tensor<2> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

impl Architecture {
    /// A net whose every weight is drawn from N(0, 0.1²), by the seed alone.
    pub fn initialise(&self, [width, features, outputs]: [usize; 3], seed: u64, device: &Device) -> Net {
        let draw = |draw, rows, columns| {
            let table = Noise { draw, ..Purpose::Initialise.noise(seed) }.table(0, rows, columns);
            table.into_iter().map(|value| INITIAL_DEVIATION * value).collect()
        };
        self.net(&Weights { u: draw(0, width, features), v: draw(1, outputs, width), width, features, outputs }, device)
    }

    pub fn net(&self, weights: &Weights, device: &Device) -> Net {
        self.assemble([
            to_device(weights.u.clone(), [weights.width, weights.features], device),
            to_device(weights.v.clone(), [weights.outputs, weights.width], device),
        ])
    }

    pub(crate) fn assemble(&self, [u, v]: [Tensor<2>; 2]) -> Net {
        let parameter = |tensor| Param::initialized(Default::default(), tensor);
        Net { u: parameter(u), v: parameter(v), architecture: self.clone() }
    }
}

impl Net {
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// U and V.
    pub fn tensors(&self) -> [Tensor<2>; 2] {
        [self.u.val(), self.v.val()]
    }

    /// D.
    pub fn outputs(&self) -> usize {
        self.v.val().dims()[0]
    }

    /// Copies the weights to the host.
    pub fn weights(&self) -> Weights {
        let [width, features] = self.u.val().dims();
        Weights { u: to_host(self.u.val()), v: to_host(self.v.val()), width, features, outputs: self.outputs() }
    }

    /// β·U·x̂ for each normalised row.
    pub(crate) fn project(&self, rows: Tensor<2>) -> Tensor<2> {
        rows.matmul(self.u.val().transpose()) * self.architecture.beta
    }

    /// The scores of normalised rows, as rows × D.
    pub fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        self.architecture.unit.activate(self.project(rows)).matmul(self.v.val().transpose())
    }

    /// ‖U − U′‖² + ‖V − V′‖², as a 1 × 1 tensor that stays on the device.
    pub(crate) fn distance(&self, other: &Self, tuned: bool) -> Tensor<2> {
        let [u, v] = [(&self.u, &other.u), (&self.v, &other.v)].map(|(a, b)| match tuned {
            true => ops::squared_distance(a.val(), b.val()),
            false => (a.val() - b.val()).square().sum().reshape([1, 1]),
        });
        u + v
    }
}
