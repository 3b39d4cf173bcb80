//! The net computes its formula, and its units are what the theorems ask for.

use nonvac_gelu::{Gelu, GeluNet};
use nonvac_net::Stochastic;
use nonvac_testing::*;

#[test]
fn the_forward_pass_is_the_formula() {
    check_forward::<GeluNet>();
}

#[test]
fn autodiff_and_the_fused_kernels_train_it_alike() {
    check_training::<GeluNet>();
}

#[test]
fn the_random_units_mean_is_the_activation() {
    check_mean_of_random_unit(&Gelu, BETA);
}

#[test]
fn the_divergence_is_that_of_the_units_gaussian_weights() {
    let (gate, slope) = (gaussian_kl(0.3, 1.0 / BETA), gaussian_kl(0.3, 0.1));
    assert!((Gelu.kl(0.09, BETA, Some(0.1)) - gate - slope).abs() < 1e-6);
}

#[test]
fn noise_blurs_the_sharpened_unit_into_the_activation() {
    check_sharpened_unit(&Gelu);
}
