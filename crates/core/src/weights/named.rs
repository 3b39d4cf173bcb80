//! The weights of any model, as named tensors.

use std::collections::BTreeMap;

use super::tensors::{TensorFile, serialise};
use crate::error::{DataError, Parsed, printable};

/// One tensor of [`NamedWeights`].
#[derive(Clone, Debug, PartialEq)]
pub struct NamedTensor {
    pub(super) shape: Vec<usize>,
    pub(super) values: Vec<f32>,
}

impl NamedTensor {
    #[doc(hidden)]
    pub fn new(shape: Vec<usize>, values: Vec<f32>) -> Self {
        Self { shape, values }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// In row-major order.
    pub fn values(&self) -> &[f32] {
        &self.values
    }
}

/// The tensors of a net, in the order of their names. Those are the names in its safetensors file.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedWeights(pub(super) BTreeMap<String, NamedTensor>);

impl NamedWeights {
    /// The tensor of this name.
    pub fn get(&self, name: &str) -> Option<&NamedTensor> {
        self.0.get(name)
    }

    /// Each name with its tensor.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &NamedTensor)> {
        self.0.iter().map(|(name, tensor)| (name.as_str(), tensor))
    }

    /// Every value of every tensor.
    pub fn values(&self) -> impl Iterator<Item = f32> {
        self.0.values().flat_map(|tensor| &tensor.values).copied()
    }

    /// The same, to change them.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut f32> {
        self.0.values_mut().flat_map(|tensor| &mut tensor.values)
    }

    /// A safetensors file.
    pub fn to_safetensors(&self) -> Vec<u8> {
        serialise(self.iter().map(|(name, tensor)| (name.to_owned(), tensor.shape.clone(), tensor.values())))
    }

    /// Reads a file that [`NamedWeights::to_safetensors`] wrote. Every value must be finite.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DataError> {
        Self::parse(bytes).map_err(unusable)
    }

    pub(super) fn parse(bytes: &[u8]) -> Parsed<Self> {
        let mut file = TensorFile::open(bytes)?;
        let names = file.names().into_iter();
        names.map(|name| file.read(&name).map(|it| (name, NamedTensor::new(it.shape, it.values)))).collect()
    }
}

impl FromIterator<(String, NamedTensor)> for NamedWeights {
    fn from_iter<I: IntoIterator<Item = (String, NamedTensor)>>(tensors: I) -> Self {
        Self(tensors.into_iter().collect())
    }
}

pub(super) fn unusable(cause: String) -> DataError {
    DataError::Unusable(format!("weights: {}", printable(&cause)))
}
