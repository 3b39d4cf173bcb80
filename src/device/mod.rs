//! Where to compute.

mod adapter;
mod assignment;
mod choice;
#[cfg(feature = "bare-wgpu")]
mod graphics;

use burn::tensor::Device;
pub use nonvac_pipeline::Kernels;

pub use self::adapter::{Adapter, AdapterKind};

/// One of Burn's backends. Each is compiled in by the Cargo feature of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Backend {
    /// The CPU
    Flex,
    /// The CPU, through Burn's older backend
    Ndarray,
    /// A GPU, through Vulkan, Metal or DirectX
    Wgpu,
}

/// Why a backend cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// Its Cargo feature was off.
    #[error(
        "this build has no {name} backend. Build or install nonvac again with `--features {name}`{others}",
        name = .0.name(),
        others = Backend::built().map(|other| format!(", or pass --backend {}", other.name())).collect::<String>()
    )]
    NotBuilt(Backend),
    /// There is no GPU, for this reason.
    #[error(
        "the wgpu backend found no graphics adapter ({0}). Install your GPU's Vulkan driver, or run on the CPU with \
         --backend flex. An NVIDIA container has the driver only if NVIDIA_DRIVER_CAPABILITIES includes `graphics`"
    )]
    NoAdapter(String),
    /// No adapter has this number or name.
    #[error("--device {wanted:?} names no adapter; here there is {}", present.join("; "))]
    NoSuchAdapter {
        /// What was asked for.
        wanted: String,
        /// The adapters that there are.
        present: Vec<String>,
    },
    /// The process was assigned other adapters, or none.
    #[error("{because} rules out {adapter}; change that, or run on the CPU with --backend flex")]
    NotAssigned {
        /// What may not be used.
        adapter: String,
        /// The environment variable and its value.
        because: String,
    },
    /// It cannot be told which adapter the process was assigned, for this reason.
    #[error("it is unclear which GPU to use: {0}. `nonvac devices` lists them, and --device picks one by its number")]
    Unclear(String),
    /// The driver refused.
    #[error("cannot open {adapter}: {cause}")]
    CannotOpen {
        /// The adapter.
        adapter: String,
        /// Why not.
        cause: String,
    },
    /// The adapter computes wrongly.
    #[error(
        "{adapter} differs from the CPU in {computation}, so it cannot be trusted with a certificate. `nonvac devices \
         --check` says more; update its driver, or use --backend flex"
    )]
    Disagrees {
        /// The adapter.
        adapter: String,
        /// What it got wrong.
        computation: String,
    },
    /// An adapter was named for a backend that runs on the CPU.
    #[error("--device picks a GPU, and the {} backend runs on the CPU; it needs --backend wgpu", .0.name())]
    NotForCpu(Backend),
}

impl Backend {
    const ALL: [(Self, bool); 3] = [
        (Self::Wgpu, cfg!(feature = "bare-wgpu")),
        (Self::Ndarray, cfg!(feature = "bare-ndarray")),
        (Self::Flex, cfg!(feature = "bare-flex")),
    ];

    /// Those in this build. One that was asked for at build time comes before the default.
    pub fn built() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|&(_, is_built)| is_built).map(|(backend, _)| backend)
    }

    /// A CPU backend of this build, or else the one to ask for.
    pub(crate) fn of_cpu() -> Self {
        Self::built().find(|backend| *backend != Self::Wgpu).unwrap_or(Self::Flex)
    }

    /// The backend that was asked for, or else this build's own.
    pub(crate) fn choose(asked: Option<Self>) -> Result<Self, DeviceError> {
        let chosen = Self::built().find(|&backend| asked.is_none_or(|asked| asked == backend));
        chosen.ok_or(DeviceError::NotBuilt(asked.unwrap_or(Self::Flex)))
    }

    /// Its name in records and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Flex => "flex",
            Self::Ndarray => "ndarray",
            Self::Wgpu => "wgpu",
        }
    }

    /// The backend of this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().map(|(backend, _)| backend).find(|backend| backend.name() == name)
    }

    /// Opens its usual device. For wgpu, that is the one that [`Adapter::choose`] picks.
    pub fn device(self) -> Result<Device, DeviceError> {
        match self {
            #[cfg(feature = "bare-flex")]
            Self::Flex => Ok(Device::flex()),
            #[cfg(feature = "bare-ndarray")]
            #[expect(deprecated, reason = "supported for as long as Burn ships it")]
            Self::Ndarray => Ok(Device::ndarray()),
            #[cfg(feature = "bare-wgpu")]
            Self::Wgpu => Adapter::choose(None)?.open(),
            #[cfg(not(all(feature = "bare-flex", feature = "bare-ndarray", feature = "bare-wgpu")))]
            _ => Err(DeviceError::NotBuilt(self)),
        }
    }
}
