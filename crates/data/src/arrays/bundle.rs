//! Named arrays in one file: NumPy's `.npz`, or safetensors.

use nonvac_core::reading::{FileLayout, Matrix, Parsed, quote};
use safetensors::{Dtype, SafeTensors};

use super::array::{Array, Element, Kind};
use super::npz::{Npz, is_zip};

/// Such a file starts with the length of its header, which is JSON.
pub fn is_safetensors(bytes: &[u8]) -> bool {
    matches!(bytes, [_, _, _, _, 0, 0, 0, 0, b'{', b'"' | b' ' | b'\n' | b'}', ..])
}

pub enum Bundle<'a> {
    Npz(Npz<'a>),
    Safetensors(SafeTensors<'a>),
}

impl<'a> Bundle<'a> {
    pub fn open(bytes: &'a [u8]) -> Parsed<Self> {
        if is_zip(bytes) {
            return Npz::open(bytes).map(Self::Npz);
        }
        let damaged = |error| format!("this is not safetensors or .npz, or it is truncated or damaged ({error})");
        SafeTensors::deserialize(bytes).map(Self::Safetensors).map_err(damaged)
    }

    /// Sorted as text.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = match self {
            Self::Npz(npz) => npz.names.clone(),
            Self::Safetensors(file) => file.names().into_iter().map(String::from).collect(),
        };
        names.sort();
        names
    }

    /// Reads an array and converts it. An error from either step names the array.
    pub fn read<T>(&mut self, name: &str, convert: impl FnOnce(Array) -> Parsed<T>) -> Parsed<T> {
        match self {
            Self::Npz(npz) => npz.read(name, convert),
            Self::Safetensors(file) => {
                array_of(file, name).and_then(convert).map_err(|cause| format!("tensor {}: {cause}", quote(name)))
            }
        }
    }

    pub fn read_matrix(&mut self, name: &str, like: Option<&FileLayout>) -> Parsed<Matrix> {
        match self {
            Self::Npz(npz) => npz.read_matrix(name, like),
            Self::Safetensors(_) => self.read(name, |array| array.into_matrix(like)),
        }
    }
}

fn array_of(file: &SafeTensors, name: &str) -> Parsed<Array> {
    let view = file.tensor(name).map_err(|error| error.to_string())?;
    let kind = match view.dtype() {
        Dtype::BOOL | Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64 => Kind::Unsigned,
        Dtype::I8 | Dtype::I16 | Dtype::I32 | Dtype::I64 => Kind::Signed,
        Dtype::F8_E5M2 | Dtype::F16 | Dtype::F32 | Dtype::F64 => Kind::Float,
        Dtype::BF16 => Kind::BrainFloat,
        Dtype::F8_E4M3 => Kind::FloatE4M3,
        other => return Err(format!("the type {other:?} is not read. Convert it to 32-bit floats")),
    };
    let element = Element { kind, size: view.dtype().bitsize() / 8, big_endian: false };
    Array::new(view.data().to_vec(), 0, view.shape().to_vec(), element, false)
}
