//! Why there is nowhere to compute.

use super::backend::Backend;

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
