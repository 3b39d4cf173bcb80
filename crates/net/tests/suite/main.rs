//! Training and scoring on each backend of the build, against plain `f64`.

mod convolution;
mod deep;
mod kernels;
mod rounding;
