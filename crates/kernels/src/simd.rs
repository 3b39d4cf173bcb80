//! Run-time choice of the instruction set.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use pulp::{Arch, Simd, WithSimd};

/// The width of the widest vector. Layouts use it on every processor.
pub const LANES: usize = 16;

/// One value for each of [`LANES`] rows.
pub type Lanes = [f32; LANES];

/// The best instruction set, unless `NONVAC_SIMD` is `scalar` or `avx2`. It changes no result.
pub(crate) fn arch() -> Arch {
    static CHOSEN: OnceLock<Arch> = OnceLock::new();
    *CHOSEN.get_or_init(|| match std::env::var("NONVAC_SIMD").as_deref() {
        Ok("scalar") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    })
}

/// Compiles `work` for each instruction set and runs the best. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    arch().dispatch(work)
}

/// The width in bits of the vectors that the kernels use on this processor.
pub(crate) fn instruction_set() -> String {
    struct Width;
    impl WithSimd for Width {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            32 * S::F32_LANES
        }
    }
    format!("{} with {}-bit vectors", std::env::consts::ARCH, arch().dispatch(Width))
}

/// Hints that `address` will be read soon.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    #[expect(unsafe_code, reason = "the instruction has no safe form")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch neither faults nor reads, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Zeroed floats that start on a cache line, so that no vector load straddles two.
pub(crate) struct Aligned {
    storage: Vec<f32>,
    start: usize,
    len: usize,
}

impl Aligned {
    pub fn zeros(len: usize) -> Self {
        let storage = vec![0.0; len + LANES];
        let start = storage.as_ptr().align_offset(size_of::<Lanes>());
        Self { storage, start, len }
    }

    pub fn lanes(&self) -> &[Lanes] {
        self.as_chunks().0
    }

    pub fn lanes_mut(&mut self) -> &mut [Lanes] {
        self.as_chunks_mut().0
    }
}

impl Deref for Aligned {
    type Target = [f32];
    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..self.start + self.len]
    }
}
