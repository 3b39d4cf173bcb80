//! The tensors in a file of weights.

use std::fmt;

use nonvac_core::reading::{Parsed, quote, to_single};
use safetensors::SafeTensors;
use safetensors::tensor::Metadata;

use crate::arrays::array::{Array, Kind};
use crate::arrays::bundle::{Bundle, is_safetensors};

/// Finite values in row-major order, rounded to `f32`.
pub(super) struct Tensor {
    pub name: String,
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl Tensor {
    fn new(name: &str, array: Array) -> Parsed<Self> {
        if !matches!(array.element.kind, Kind::Float | Kind::BrainFloat | Kind::FloatE4M3) {
            return Err("it does not hold floats of 8, 16, 32 or 64 bits".into());
        }
        let columns = array.shape.last().copied().unwrap_or(1);
        let place = |index, cause| format!("row {}, column {}: {cause}", index / columns + 1, index % columns + 1);
        let values =
            array.numbers()?.enumerate().map(|(index, value)| to_single(value).map_err(|cause| place(index, cause)));
        Ok(Self { name: name.into(), values: values.collect::<Parsed<_>>()?, shape: array.shape })
    }
}

impl fmt::Display for Tensor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {:?}", quote(&self.name), self.shape)
    }
}

/// Refuses other containers by name, and files that lack some of their net's tensors.
pub(super) fn open(bytes: &[u8]) -> Parsed<Bundle<'_>> {
    // A safetensors file starts with a length, which may look like any signature.
    if !is_safetensors(bytes)
        && let Some(what) = other_container(bytes)
    {
        return Err(format!("this is {what}"));
    }
    if let Ok((_, header)) = SafeTensors::read_metadata(bytes) {
        refuse_tied(&header)?;
    }
    Bundle::open(bytes)
}

pub(super) fn read_all(file: &mut Bundle) -> Parsed<Vec<Tensor>> {
    file.names().iter().map(|name| file.read(name, |array| Tensor::new(name, array))).collect()
}

/// `safetensors.torch.save_model` stores a shared tensor once, and its other names only in the metadata.
fn refuse_tied(header: &Metadata) -> Parsed<()> {
    let entries = header.metadata().iter().flatten();
    match entries.filter(|(name, stored)| header.info(name).is_none() && header.info(stored).is_some()).min() {
        Some((name, stored)) => Err(format!(
            "the net has tied weights: {} is stored only as {}, so a layer would be left out. Save a copy for each use, \
             by safetensors.torch.save_file({{k: v.clone() for k, v in model.state_dict().items()}}, path)",
            quote(name),
            quote(stored)
        )),
        None => Ok(()),
    }
}

/// Names a file that holds weights in a form that is not read, and says how to convert it.
fn other_container(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0x89, b'H', b'D', b'F', ..] => {
            "an HDF5 file, as Keras writes. Load it in Keras, and save it by numpy.savez(path, *model.get_weights())"
        }
        [0x80, 2, 0x8a, 0x0a, ..] => {
            "a PyTorch pickle in the legacy format. Save it by safetensors.torch.save_file(model.state_dict(), path)"
        }
        [0x80, 2..=5, ..] => {
            "a Python pickle. Save its arrays as .npz: for scikit-learn, by numpy.savez(path, *model.coefs_, \
             *model.intercepts_)"
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => "a single NumPy array. Save all layers in one file, by numpy.savez",
        [b'G', b'G', b'U', b'F', ..] => "a GGUF file. Save the original model's weights as safetensors or .npz",
        [_, _, _, _, b'T', b'F', b'L', b'3', ..] => {
            "a TensorFlow Lite model. Save the original model by numpy.savez(path, *model.get_weights())"
        }
        [0x08, 1..=20, 0x12 | 0x3a, ..] => "an ONNX model. Save the original model's weights as safetensors or .npz",
        _ => return None,
    })
}
