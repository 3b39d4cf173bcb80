//! The one integration-test target: the `nonvac` binary and library, as their users meet them.

mod backends;
mod baselines;
mod classes;
mod cli;
mod convolution;
mod deep;
mod degenerate;
mod fit_inputs;
#[cfg(all(target_os = "linux", not(feature = "bare-wgpu")))]
mod fit_memory;
mod fit_pilot;
mod fixtures;
#[cfg(all(feature = "wgpu", target_os = "linux"))]
mod gpu_commands;
#[cfg(feature = "wgpu")]
mod gpu_kernels;
mod groups;
mod images;
mod integrity;
mod kernels;
mod library;
mod loss_floor;
mod measured;
mod mistakes;
mod noise;
mod outside_bound;
mod outside_model;
mod own_nets;
mod released;
mod rounding;
mod sampling;
mod standalone;
mod stated;
mod summary;
mod support;
mod sweep;
#[cfg(unix)]
mod sweep_faults;
#[cfg(unix)]
mod sweep_submit;
mod twin;
mod units;
mod verify;
mod verify_support;
mod verify_twin;
mod withheld;
mod workbench;
