//! The net computes its formula, and its units are what the theorems ask for.

use nonvac_net::Stochastic;
use nonvac_shel::{Shel, ShelNet};
use nonvac_testing::*;

#[test]
fn the_forward_pass_is_the_formula() {
    check_forward::<ShelNet>();
}

#[test]
fn autodiff_and_the_fused_kernels_train_it_alike() {
    check_training::<ShelNet>();
}

#[test]
fn the_random_units_mean_is_the_activation() {
    check_mean_of_random_unit(&Shel, 1.0);
}

#[test]
fn the_divergence_is_that_of_the_units_gaussian_weights() {
    let expected = gaussian_kl(0.3, 1.0 / (BETA * 2_f64.sqrt()));
    assert!((Shel.kl(0.09, BETA, None) - expected).abs() < 1e-6);
}

#[test]
fn noise_blurs_the_sharpened_unit_into_the_activation() {
    check_sharpened_unit(&Shel);
}
