//! The sampler and the losses, against the stochastic nets as the theorems define them.

mod kernels;
mod loss_floor;
mod sampling;
