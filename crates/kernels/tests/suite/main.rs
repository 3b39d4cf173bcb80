//! The kernels on each backend of the build.

#[cfg(feature = "wgpu")]
mod gpu_kernels;
mod noise;
