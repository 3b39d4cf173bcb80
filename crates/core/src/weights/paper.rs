//! A one-hidden-layer net's two matrices, and their files.

use super::tensors::{Tensor, TensorFile, serialise};
use crate::error::{DataError, Parsed, printable, quote, quote_list};

/// The weights of F(x) = V φ(β U x̂), row-major.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// `[width, features]`
    pub u: Vec<f32>,
    /// `[outputs, width]`
    pub v: Vec<f32>,
    /// The number of hidden units.
    pub width: usize,
    /// The length of a row.
    pub features: usize,
    /// The number of scores.
    pub outputs: usize,
}

impl Weights {
    /// Reads safetensors or `.npz` with two float matrices: `u` and `v`, or a PyTorch state dict's two weights, which
    /// are told apart by their shapes. Values are rounded to `f32`.
    #[cfg(feature = "archives")]
    pub fn read(path: impl AsRef<std::path::Path>) -> Result<Self, DataError> {
        crate::arrays::unpack::parse_file(path.as_ref(), Self::parse)
    }

    /// Like `read`, from a file's content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DataError> {
        Self::parse(bytes).map_err(|cause| DataError::Unusable(format!("weights: {}", printable(&cause))))
    }

    fn parse(bytes: &[u8]) -> Parsed<Self> {
        let [a, b] = two_tensors(TensorFile::open(bytes)?)?;
        let ([a_rows, a_columns], [b_rows, b_columns]) = (a.matrix_shape()?, b.matrix_shape()?);
        let is_named = |tensor: &Tensor, name| tensor.name.trim_end_matches(".weight").eq_ignore_ascii_case(name);
        let a_first = match (is_named(&a, "u") && is_named(&b, "v"), is_named(&b, "u") && is_named(&a, "v")) {
            (false, false) if b_columns == a_rows && a_columns == b_rows => {
                return Err(format!(
                    "{a} and {b} are ambiguous, as either could be the first layer. Name them u and v"
                ));
            }
            (false, false) => b_columns == a_rows,
            (a_first, _) => a_first,
        };
        let (u, v) = if a_first { (a, b) } else { (b, a) };
        let ([width, features], [outputs, hidden]) = (u.matrix_shape()?, v.matrix_shape()?);
        if hidden != width {
            return Err(format!("{u} and {v} do not fit: the shapes must be [width, features] and [outputs, width]"));
        }
        Ok(Self { width, features, outputs, u: u.values, v: v.values })
    }

    /// A safetensors file with the f32 tensors `u` and `v`.
    ///
    /// # Panics
    ///
    /// If the lengths of `u` and `v` do not match the sizes.
    pub fn to_safetensors(&self) -> Vec<u8> {
        let tensors = [("u", &self.u, [self.width, self.features]), ("v", &self.v, [self.outputs, self.width])];
        serialise(tensors.map(|(name, values, shape)| (name.into(), shape.into(), &values[..])))
    }
}

/// Any third tensor would be part of the user's net, but not of the one that is certified.
fn two_tensors(mut file: TensorFile) -> Parsed<[Tensor; 2]> {
    let names = file.names();
    if let Some(bias) = names.iter().find(|name| name.to_lowercase().contains("bias")) {
        return Err(format!(
            "{} is a bias, and the theorems cover only nets without biases. Train with bias=False; \
             data.constant_feature can stand in for the first layer's",
            quote(bias)
        ));
    }
    match &names[..] {
        [a, b] => Ok([file.read(a)?, file.read(b)?]),
        _ => Err(format!(
            "expected the two matrices of a one-hidden-layer net with no bias, but found [{}]",
            quote_list(names)
        )),
    }
}
