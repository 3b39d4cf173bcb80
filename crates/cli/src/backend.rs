//! The choice of Burn's device.

use burn::tensor::Device;
use clap::ValueEnum;
use nonvac_pipeline::{Engine, Kernels};

use crate::failure::{Failure, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Backend {
    /// The CPU
    Flex,
    /// The CPU, through Burn's older backend
    Ndarray,
    /// A GPU, through Vulkan, Metal or DirectX
    Wgpu,
}

impl Backend {
    /// Those in this build. One that was asked for at build time comes before the default.
    fn built() -> impl Iterator<Item = Self> {
        let all = [
            (Self::Wgpu, cfg!(feature = "wgpu")),
            (Self::Ndarray, cfg!(feature = "ndarray")),
            (Self::Flex, cfg!(feature = "flex")),
        ];
        all.into_iter().filter(|&(_, is_built)| is_built).map(|(backend, _)| backend)
    }

    /// The backend that was asked for, or else this build's own.
    pub fn choose(asked: Option<Self>) -> Outcome<Self> {
        let chosen = Self::built().find(|&backend| asked.is_none_or(|asked| asked == backend));
        chosen.ok_or_else(|| asked.unwrap_or(Self::Flex).not_built())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Flex => "flex",
            Self::Ndarray => "ndarray",
            Self::Wgpu => "wgpu",
        }
    }

    pub fn device(self) -> Outcome<Device> {
        match self {
            #[cfg(feature = "flex")]
            Self::Flex => Ok(Device::flex()),
            #[cfg(feature = "ndarray")]
            #[expect(deprecated, reason = "supported for as long as Burn ships it")]
            Self::Ndarray => Ok(Device::ndarray()),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => Device::wgpu_options().init().map_err(|error| {
                Failure::BadInput(format!(
                    "the wgpu backend found no graphics adapter ({error}). Install your GPU's Vulkan driver, or run \
                     on the CPU with --backend flex"
                ))
            }),
            #[cfg(not(all(feature = "flex", feature = "ndarray", feature = "wgpu")))]
            _ => Err(self.not_built()),
        }
    }

    /// An engine with the tuned kernels.
    pub fn engine(self) -> Outcome<Engine> {
        Ok(Engine::new(self.device()?, self.name(), Kernels::Tuned))
    }

    fn not_built(self) -> Failure {
        let others: String = Self::built().map(|other| format!(", or pass --backend {}", other.name())).collect();
        let name = self.name();
        Failure::BadInput(format!(
            "this build has no {name} backend. Build or install nonvac again with `--features {name}`{others}"
        ))
    }
}
