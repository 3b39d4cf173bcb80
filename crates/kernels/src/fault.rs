//! The failure of a device in the middle of a computation.

use std::fmt;

/// Why a device gave no result. Burn reports such failures by panicking, so this one unwinds too, and is caught where
/// the computation began.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceFault {
    /// It said that work was done which was not.
    SkippedWork,
    /// It had no room for a buffer.
    OutOfMemory,
    /// It was lost or refused the work, for this reason.
    Failed(String),
}

impl DeviceFault {
    /// Unwinds with this as the payload, and prints nothing.
    pub fn raise(self) -> ! {
        std::panic::resume_unwind(Box::new(self))
    }

    /// The fault that a message of wgpu or CubeCL tells of, if any. Burn passes on only their text.
    pub fn in_message(message: &str) -> Option<Self> {
        let has = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        if has(&["Out of Memory", "OutOfMemory", "out-of-memory", "out of device memory"]) {
            Some(Self::OutOfMemory)
        } else {
            has(&["DevicePoison", "device is poisoned", "device was poisoned", "device is lost"])
                .then(|| Self::Failed("the driver lost it".to_owned()))
        }
    }

    /// The fault behind an error that the device returned.
    pub fn reported(error: &str) -> Self {
        Self::in_message(error).unwrap_or_else(|| Self::Failed(error.to_owned()))
    }
}

impl fmt::Display for DeviceFault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::SkippedWork => out.write_str(
                "the GPU reported work as done that it had not done, as when the system ends a long computation. Its \
                 results were discarded. Run again, with fewer --jobs or with --backend flex if it happens again",
            ),
            Self::OutOfMemory => out.write_str(
                "the GPU ran out of memory; lower --jobs, model.width or data.train_rows, or use --backend flex",
            ),
            Self::Failed(cause) => write!(out, "the GPU failed ({cause}); run again, or use --backend flex"),
        }
    }
}

impl std::error::Error for DeviceFault {}
