//! The one integration-test target: the `nonvac` binary and library, as their users meet them.

mod backends;
mod baselines;
mod classes;
mod cli;
mod convolution;
mod degenerate;
mod fit_inputs;
#[cfg(all(target_os = "linux", not(feature = "bare-wgpu")))]
mod fit_memory;
mod fixtures;
#[cfg(all(feature = "wgpu", target_os = "linux"))]
mod gpu_commands;
mod groups;
mod images;
mod instruction_sets;
mod integrity;
mod library;
mod measured;
mod measures;
mod mistakes;
mod outside_bound;
mod outside_model;
mod own_nets;
mod released;
mod rivals;
mod stages;
mod standalone;
mod stated;
mod summary;
mod support;
mod sweep;
#[cfg(unix)]
mod sweep_faults;
#[cfg(unix)]
mod sweep_submit;
mod verify;
mod verify_support;
mod verify_twin;
mod withheld;
mod workbench;
