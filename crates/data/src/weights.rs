//! A one-hidden-layer net's two matrices, and their files.

use std::fmt;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::error::{DataError, InFile, Parsed, printable, quote, quote_list};
use crate::formats::array::{Array, Element, Kind};
use crate::formats::numpy::{Npz, is_zip};
use crate::matrix::to_single;
use crate::unpack;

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
    /// Reads safetensors or `.npz` with two float matrices: `u` and `v`, or a PyTorch state dict's two weights, which
    /// are told apart by their shapes. Values are rounded to `f32`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let path = path.as_ref();
        unpack::read(path).and_then(|bytes| Self::parse(&bytes)).in_file(path)
    }

    /// Like [`Weights::read`], from a file's content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DataError> {
        Self::parse(bytes).map_err(|cause| DataError::Unusable(format!("weights: {}", printable(&cause))))
    }

    fn parse(bytes: &[u8]) -> Parsed<Self> {
        let [a, b] = if is_zip(bytes) { from_npz(bytes)? } else { from_safetensors(bytes)? };
        let is_named = |layer: &Layer, name| layer.name.trim_end_matches(".weight").eq_ignore_ascii_case(name);
        let a_first = match (is_named(&a, "u") && is_named(&b, "v"), is_named(&b, "u") && is_named(&a, "v")) {
            (false, false) if b.columns == a.rows && a.columns == b.rows => {
                return Err(format!(
                    "{a} and {b} are ambiguous, as either could be the first layer. Name them u and v"
                ));
            }
            (false, false) => b.columns == a.rows,
            (a_first, _) => a_first,
        };
        let (u, v) = if a_first { (a, b) } else { (b, a) };
        if v.columns != u.rows {
            return Err(format!("{u} and {v} do not fit: the shapes must be [width, features] and [outputs, width]"));
        }
        Ok(Self { width: u.rows, features: u.columns, outputs: v.rows, u: u.values, v: v.values })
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

struct Layer {
    name: String,
    rows: usize,
    columns: usize,
    values: Vec<f32>,
}

impl Layer {
    fn new(name: &str, array: Array) -> Parsed<Self> {
        let &[rows, columns] = &array.shape[..] else {
            return Err(format!("its shape is {:?}, but it must be a matrix", array.shape));
        };
        if !matches!(array.element.kind, Kind::Float | Kind::BrainFloat | Kind::FloatE4M3) {
            return Err(NOT_FLOATS.into());
        }
        let place = |index, cause| format!("row {}, column {}: {cause}", index / columns + 1, index % columns + 1);
        let values =
            array.numbers()?.enumerate().map(|(index, value)| to_single(value).map_err(|cause| place(index, cause)));
        Ok(Self { name: name.into(), rows, columns, values: values.collect::<Parsed<_>>()? })
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} [{}, {}]", quote(&self.name), self.rows, self.columns)
    }
}

const NOT_FLOATS: &str = "it does not hold floats of 8, 16, 32 or 64 bits";

/// Any third tensor would be part of the user's net, but not of the one that is certified.
fn two_layers(mut names: Vec<String>, mut read: impl FnMut(&str) -> Parsed<Layer>) -> Parsed<[Layer; 2]> {
    names.sort();
    if let Some(bias) = names.iter().find(|name| name.to_lowercase().contains("bias")) {
        return Err(format!(
            "{} is a bias, and the theorems cover only nets without biases. Train with bias=False; \
             data.constant_feature can stand in for the first layer's",
            quote(bias)
        ));
    }
    match &names[..] {
        [a, b] => Ok([read(a)?, read(b)?]),
        _ => Err(format!(
            "expected the two matrices of a one-hidden-layer net with no bias, but found [{}]",
            quote_list(names)
        )),
    }
}

fn from_npz(bytes: &[u8]) -> Parsed<[Layer; 2]> {
    let mut npz = Npz::open(bytes)?;
    two_layers(npz.names.clone(), |name| npz.read(name, |array| Layer::new(name, array)))
}

fn from_safetensors(bytes: &[u8]) -> Parsed<[Layer; 2]> {
    let file = SafeTensors::deserialize(bytes)
        .map_err(|error| format!("this is not safetensors or .npz, or it is truncated or damaged ({error})"))?;
    let read = |name: &str| {
        let view = file.tensor(name).map_err(|error| error.to_string())?;
        let kind = match view.dtype() {
            Dtype::F8_E5M2 | Dtype::F16 | Dtype::F32 | Dtype::F64 => Kind::Float,
            Dtype::BF16 => Kind::BrainFloat,
            Dtype::F8_E4M3 => Kind::FloatE4M3,
            _ => return Err(NOT_FLOATS.into()),
        };
        let element = Element { kind, size: view.dtype().bitsize() / 8, big_endian: false };
        Layer::new(name, Array::new(view.data().to_vec(), 0, view.shape().to_vec(), element, false)?)
    };
    let names = file.names().into_iter().map(String::from).collect();
    two_layers(names, |name| read(name).map_err(|cause| format!("tensor {}: {cause}", quote(name))))
}
