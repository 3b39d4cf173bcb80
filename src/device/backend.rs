//! Burn's backends, and which of them this build has.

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
}
