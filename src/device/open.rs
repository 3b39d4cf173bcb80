//! From a backend or an adapter to a device.

use burn::tensor::Device;

use super::adapter::Adapter;
use super::backend::Backend;
use super::error::DeviceError;

impl Adapter {
    /// Those of the first graphics interface that has a GPU. There are none in a build without the feature `wgpu`.
    pub fn all() -> Vec<Self> {
        #[cfg(feature = "bare-wgpu")]
        return super::graphics::adapters();
        #[cfg(not(feature = "bare-wgpu"))]
        Vec::new()
    }

    /// The adapter that `wanted` names by its number or by a part of its name, or else the best.
    ///
    /// It is always one that `CUDA_VISIBLE_DEVICES` and Slurm allow. Where it is unclear which those are, `wanted` must
    /// be given.
    pub fn choose(wanted: Option<&str>) -> Result<Self, DeviceError> {
        super::choice::choose(&Self::all(), wanted, &super::assignment::Here).cloned()
    }

    pub(crate) fn open(&self) -> Result<Device, DeviceError> {
        #[cfg(feature = "bare-wgpu")]
        return super::graphics::open(self);
        #[cfg(not(feature = "bare-wgpu"))]
        Err(DeviceError::NotBuilt(Backend::Wgpu))
    }
}

impl Backend {
    /// The backend that was asked for, or else this build's own.
    pub(crate) fn choose(asked: Option<Self>) -> Result<Self, DeviceError> {
        let chosen = Self::built().find(|&backend| asked.is_none_or(|asked| asked == backend));
        chosen.ok_or(DeviceError::NotBuilt(asked.unwrap_or(Self::Flex)))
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
