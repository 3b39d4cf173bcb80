//! `split.safetensors`: which training rows were held out, and which the scout was sure of.

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

/// One flag for each training row, in training order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SplitFile {
    /// Whether the row is held out.
    pub held_out: Vec<bool>,
    /// Whether the scout's lead on it is above the threshold. A run without a twin has none.
    pub sure: Option<Vec<bool>>,
}

impl SplitFile {
    /// Its name in a run's folder.
    pub const FILE: &str = "split.safetensors";

    /// Tensors of bytes, each 0 or 1.
    pub fn to_safetensors(&self) -> Vec<u8> {
        let tensors = [("held_out", Some(&self.held_out)), ("sure", self.sure.as_ref())].into_iter();
        let bytes = |flags: &[bool]| flags.iter().copied().map(u8::from).collect::<Vec<_>>();
        let tensors: Vec<_> = tensors.filter_map(|(name, flags)| Some((name, bytes(flags?)))).collect();
        let views = tensors.iter().map(|(name, bytes)| {
            (*name, TensorView::new(Dtype::U8, vec![bytes.len()], bytes).expect("a byte for each row"))
        });
        safetensors::serialize(views, None).expect("byte tensors can be serialised")
    }

    /// Reads what [`SplitFile::to_safetensors`] wrote, or says what is wrong with it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let file = SafeTensors::deserialize(bytes).map_err(|error| format!("it is not safetensors ({error})"))?;
        let flags = |name: &str| match file.tensor(name) {
            Ok(tensor) if tensor.dtype() == Dtype::U8 && tensor.data().iter().all(|flag| *flag <= 1) => {
                Ok(Some(tensor.data().iter().map(|flag| *flag == 1).collect()))
            }
            Ok(_) => Err(format!("its tensor {name} must hold bytes that are 0 or 1")),
            Err(_) => Ok(None),
        };
        Ok(Self { held_out: flags("held_out")?.ok_or("it has no tensor held_out")?, sure: flags("sure")? })
    }
}
