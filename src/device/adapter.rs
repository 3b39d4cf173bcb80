//! The graphics adapters that the wgpu backend can see.

use std::fmt;

/// What an adapter is. The best for training come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AdapterKind {
    /// A card with memory of its own.
    Discrete,
    /// A GPU that shares the processor's memory.
    Integrated,
    /// A GPU that a hypervisor provides.
    Virtual,
    /// A GPU whose driver does not say.
    Other,
    /// A program that imitates a GPU on the processor.
    Software,
}

impl AdapterKind {
    /// One word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Discrete => "discrete",
            Self::Integrated => "integrated",
            Self::Virtual => "virtual",
            Self::Other => "other",
            Self::Software => "software",
        }
    }
}

/// A graphics adapter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// Its place in [`Adapter::all`].
    pub number: usize,
    /// As its driver names it.
    pub name: String,
    /// What it is.
    pub kind: AdapterKind,
    /// The graphics interface that reaches it, such as `vulkan`.
    pub interface: String,
    /// Such as `0000:41:00.0`, where the driver gives one.
    pub pci_address: Option<String>,
    /// In bytes, where the driver tells.
    pub(crate) memory: Option<u64>,
    pub(super) vendor: u32,
    /// How many of its kind come before it.
    pub(super) rank: usize,
}

impl fmt::Display for Adapter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "adapter {}, {}", self.number, self.name)?;
        self.pci_address.iter().try_for_each(|address| write!(formatter, " at {address}"))
    }
}
