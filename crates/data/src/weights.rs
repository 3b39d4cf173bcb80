//! A one-hidden-layer net's two matrices, and their files.

use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::error::{DataError, InFile};

/// The weights of F(x) = V φ(β U x̂), row-major.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// `[width, features]`
    pub u: Vec<f32>,
    /// `[outputs, width]`
    pub v: Vec<f32>,
    pub width: usize,
    pub features: usize,
    pub outputs: usize,
}

impl Weights {
    /// Reads `u` and `v` from a safetensors file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let path = path.as_ref();
        Self::from_bytes(&std::fs::read(path).in_file(path)?).in_file(path)
    }

    /// Like [`Weights::read`], from a file's content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DataError> {
        let bad = |cause: String| DataError::Unusable(cause);
        let file = SafeTensors::deserialize(bytes).map_err(|error| bad(error.to_string()))?;
        let matrix = |name| {
            let view = file.tensor(name).map_err(|error| bad(error.to_string()))?;
            let (&[rows, columns], Dtype::F32) = (view.shape(), view.dtype()) else {
                return Err(bad(format!("{name} is no f32 matrix")));
            };
            Ok((view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(), rows, columns))
        };
        let ((u, width, features), (v, outputs, _)) = (matrix("u")?, matrix("v")?);
        Ok(Self { u, v, width, features, outputs })
    }

    /// A safetensors file with the f32 tensors `u` and `v`.
    ///
    /// # Panics
    ///
    /// If the lengths of `u` and `v` do not match the sizes.
    pub fn to_safetensors(&self) -> Vec<u8> {
        let tensors = [("u", &self.u, [self.width, self.features]), ("v", &self.v, [self.outputs, self.width])];
        let views = tensors.map(|(name, values, shape)| {
            let view = TensorView::new(Dtype::F32, shape.to_vec(), bytemuck::cast_slice(values));
            (name, view.expect("the weights' lengths match their sizes"))
        });
        safetensors::serialize(views, None).expect("two f32 tensors can be serialised")
    }
}
