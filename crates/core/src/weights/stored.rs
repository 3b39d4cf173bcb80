//! The two forms in which a run stores a net.

use super::parameters::{Layer, Parameters};
use super::tensors::{TensorFile, serialise};
use crate::error::{DataError, Parsed, printable, quote_list};

impl Parameters {
    /// A safetensors file. A net of the paper's shape has the tensors `u` and `v`. Any other is the state dict of a
    /// `torch.nn.Sequential` with an activation between each two layers: `0.weight`, `0.bias`, `2.weight`, …
    ///
    /// # Panics
    ///
    /// If a layer's lengths do not match its sizes.
    pub fn to_safetensors(&self) -> Vec<u8> {
        let tensors = self.layers.iter().enumerate().flat_map(|(position, layer)| {
            let name = if self.has_paper_shape() { ["u", "v"][position].into() } else { key(position, "weight") };
            let bias = layer.bias.as_deref().map(|bias| (key(position, "bias"), vec![layer.outputs], bias));
            [(name, vec![layer.outputs, layer.inputs], &layer.weight[..])].into_iter().chain(bias)
        });
        serialise(tensors)
    }

    /// Reads a file that [`Parameters::to_safetensors`] wrote. Every value must be finite.
    #[cfg(feature = "archives")]
    pub fn read(path: impl AsRef<std::path::Path>) -> Result<Self, DataError> {
        crate::arrays::unpack::parse_file(path.as_ref(), parse)
    }

    /// Like `read`, from a file's content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DataError> {
        parse(bytes).map_err(|cause| DataError::Unusable(format!("weights: {}", printable(&cause))))
    }
}

fn key(position: usize, part: &str) -> String {
    format!("{}.{part}", 2 * position)
}

fn parse(bytes: &[u8]) -> Parsed<Parameters> {
    let mut file = TensorFile::open(bytes)?;
    let names = file.names();
    let present = |name: String| names.binary_search(&name).is_ok().then_some(name);
    let keys: Vec<(String, Option<String>)> = if names == ["u", "v"] {
        names.iter().map(|name| (name.clone(), None)).collect()
    } else {
        (0..).map_while(|position| Some((present(key(position, "weight"))?, present(key(position, "bias"))))).collect()
    };
    if keys.len() + keys.iter().filter(|(_, bias)| bias.is_some()).count() != names.len() {
        return Err(format!(
            "a stored net has the tensors u and v, or 0.weight, 2.weight, ... and their biases, but this file has [{}]",
            quote_list(&names)
        ));
    }
    let layers = keys.into_iter().map(|(weight, bias)| {
        let (weight, bias) = (file.read(&weight)?, bias.map(|name| file.read(&name)).transpose()?);
        let [outputs, inputs] = weight.matrix_shape()?;
        match bias {
            Some(bias) if bias.shape != [outputs] => Err(format!("{bias} does not fit {weight}")),
            _ => Ok(Layer { weight: weight.values, bias: bias.map(|bias| bias.values), inputs, outputs }),
        }
    });
    let parameters = Parameters { layers: layers.collect::<Parsed<_>>()? };
    parameters.check_shapes().map(|()| parameters)
}
