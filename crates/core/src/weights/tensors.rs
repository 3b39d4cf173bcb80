//! Named tensors in a safetensors or `.npz` file.

use std::fmt;

use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};

use crate::arrays::array::{Array, Element, Kind};
#[cfg(feature = "archives")]
use crate::arrays::npz::{Npz, is_zip};
use crate::error::{Parsed, quote};
use crate::matrix::to_single;

const NOT_FLOATS: &str = "it does not hold floats of 8, 16, 32 or 64 bits";

/// Finite values in row-major order, rounded to `f32`.
pub(super) struct Tensor {
    pub name: String,
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl Tensor {
    fn new(name: &str, array: Array) -> Parsed<Self> {
        if !matches!(array.element.kind, Kind::Float | Kind::BrainFloat | Kind::FloatE4M3) {
            return Err(NOT_FLOATS.into());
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

pub(super) enum TensorFile<'a> {
    #[cfg(feature = "archives")]
    Npz(Npz<'a>),
    Safetensors(SafeTensors<'a>),
}

impl<'a> TensorFile<'a> {
    pub fn open(bytes: &'a [u8]) -> Parsed<Self> {
        #[cfg(feature = "archives")]
        if is_zip(bytes) {
            return Npz::open(bytes).map(Self::Npz);
        }
        let damaged = |error| match other_container(bytes) {
            Some(what) => format!("this is {what}"),
            None => format!("this is not safetensors or .npz, or it is truncated or damaged ({error})"),
        };
        let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
        refuse_tied(&SafeTensors::read_metadata(bytes).map_err(damaged)?.1)?;
        Ok(Self::Safetensors(file))
    }

    /// Sorted as text.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = match self {
            #[cfg(feature = "archives")]
            Self::Npz(npz) => npz.names.clone(),
            Self::Safetensors(file) => file.names().into_iter().map(String::from).collect(),
        };
        names.sort();
        names
    }

    pub fn read(&mut self, name: &str) -> Parsed<Tensor> {
        match self {
            #[cfg(feature = "archives")]
            Self::Npz(npz) => npz.read(name, |array| Tensor::new(name, array)),
            Self::Safetensors(file) => array_of(file, name)
                .and_then(|array| Tensor::new(name, array))
                .map_err(|cause| format!("tensor {}: {cause}", quote(name))),
        }
    }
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
        // A safetensors file starts with a length, which may look like any signature.
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => return None,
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

fn array_of(file: &SafeTensors, name: &str) -> Parsed<Array> {
    let view = file.tensor(name).map_err(|error| error.to_string())?;
    let kind = match view.dtype() {
        Dtype::F8_E5M2 | Dtype::F16 | Dtype::F32 | Dtype::F64 => Kind::Float,
        Dtype::BF16 => Kind::BrainFloat,
        Dtype::F8_E4M3 => Kind::FloatE4M3,
        _ => return Err(NOT_FLOATS.into()),
    };
    let element = Element { kind, size: view.dtype().bitsize() / 8, big_endian: false };
    Array::new(view.data().to_vec(), 0, view.shape().to_vec(), element, false)
}

/// A safetensors file of `f32` tensors, each given by its name, shape and values.
pub(super) fn serialise<'a>(tensors: impl IntoIterator<Item = (String, Vec<usize>, &'a [f32])>) -> Vec<u8> {
    let views = tensors.into_iter().map(|(name, shape, values)| {
        let view = safetensors::tensor::TensorView::new(Dtype::F32, shape, bytemuck::cast_slice(values));
        (name, view.expect("the weights' lengths match their sizes"))
    });
    safetensors::serialize(views, None).expect("f32 tensors can be serialised")
}
