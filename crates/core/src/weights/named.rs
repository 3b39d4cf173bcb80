//! The weights of any model, as named tensors.

use std::collections::BTreeMap;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::error::{DataError, Parsed, printable, quote};
use crate::matrix::to_single;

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

    fn parse(view: &TensorView) -> Parsed<Self> {
        let shape = view.shape().to_vec();
        if view.dtype() != Dtype::F32 {
            return Err("it does not hold 32-bit floats, as a stored net does".into());
        }
        if shape.contains(&0) {
            return Err(format!("the array of shape {shape:?} is empty"));
        }
        let columns = shape.last().copied().unwrap_or(1);
        let mut values = Vec::new();
        for (index, &bytes) in view.data().as_chunks().0.iter().enumerate() {
            let place = |cause| format!("row {}, column {}: {cause}", index / columns + 1, index % columns + 1);
            values.push(to_single(f32::from_le_bytes(bytes).into()).map_err(place)?);
        }
        Ok(Self { shape, values })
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
        let views = self.iter().map(|(name, tensor)| {
            let view = TensorView::new(Dtype::F32, tensor.shape.clone(), bytemuck::cast_slice(&tensor.values));
            (name, view.expect("the weights' lengths match their sizes"))
        });
        safetensors::serialize(views, None).expect("f32 tensors can be serialised")
    }

    /// Reads a file that [`NamedWeights::to_safetensors`] wrote. Every value must be finite.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DataError> {
        Self::parse(bytes).map_err(unusable)
    }

    pub(super) fn parse(bytes: &[u8]) -> Parsed<Self> {
        let file = SafeTensors::deserialize(bytes)
            .map_err(|error| format!("this is not safetensors, or it is truncated or damaged ({error})"))?;
        let views: BTreeMap<String, TensorView> = file.tensors().into_iter().collect();
        let mut tensors = BTreeMap::new();
        for (name, view) in views {
            let tensor = NamedTensor::parse(&view).map_err(|cause| format!("tensor {}: {cause}", quote(&name)))?;
            tensors.insert(name, tensor);
        }
        Ok(Self(tensors))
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
