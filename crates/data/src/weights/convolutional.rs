//! Reads a convolutional net that was trained elsewhere.

use std::path::Path;

use nonvac_core::reading::{InFile, Parsed};
use nonvac_core::{Convolution, DataError, NamedTensor, NamedWeights, Parameters};

use super::naming::refuse_batch_norm;
use super::tensors;
use crate::unpack;

/// Reads PyTorch's state dict of one convolution and one linear layer, from a safetensors or `.npz` file.
pub fn import_convolutional(path: &Path, convolution: Convolution) -> Result<Parameters, DataError> {
    let weights = read(path).in_file(path)?;
    Parameters::of_named(weights, Some(convolution)).in_file(path)
}

fn read(path: &Path) -> Parsed<NamedWeights> {
    let bytes = unpack::read(path)?;
    let mut file = tensors::open(&bytes)?;
    refuse_batch_norm(&file.names())?;
    let tensors = tensors::read_all(&mut file)?;
    Ok(tensors.into_iter().map(|tensor| (tensor.name, NamedTensor::new(tensor.shape, tensor.values))).collect())
}
