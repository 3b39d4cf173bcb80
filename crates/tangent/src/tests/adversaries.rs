//! Nets built to make a certificate fail. An honestly overfitted net cannot, since its bound is vacuous.
//!
//! Without κ, the net that is right only on the held-out rows beats its bound in 10 samples of 10. Without `choices`, a
//! memorising twin that is picked from 40 epochs and 8 thresholds does in 34% of 300.

use nonvac_bounds::{Evidence, Minorant, Strata, THRESHOLDS, Twin, epoch_choices};
use nonvac_core::{Layer, Parameters, Rows};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::support::{all_sure, bound, rows, scores};
use crate::Model;
use crate::evidence::measure_lifted;
use crate::geometry::Effort;
use crate::lifted::Lifted;

const NAMES: usize = 400;

/// A row has one of many names, as a one-hot vector. Its class is the name's parity.
fn named_rows(names: &[usize]) -> Rows {
    let values = names.iter().flat_map(|&name| (0..NAMES).map(move |place| f32::from(place == name))).collect();
    rows(values, NAMES, &names.iter().map(|name| (name % 2) as u32).collect::<Vec<_>>())
}

/// A net that is right on the names that it knows, and wrong on the others.
fn knowing(knows: impl Fn(usize) -> bool) -> Parameters {
    let weight = (0..NAMES).map(|name| if (name % 2 == 1) == knows(name) { 2.0 } else { -2.0 }).collect();
    let first = Layer { weight, bias: None, inputs: NAMES, outputs: 1 };
    Parameters { layers: vec![first, Layer { weight: vec![5.0], bias: None, inputs: 1, outputs: 1 }] }
}

#[test]
fn only_kappa_exposes_a_net_that_is_wrong_off_the_sample() {
    let everyone = named_rows(&(0..NAMES).collect::<Vec<_>>());
    for seed in 0..10 {
        let mut random = StdRng::seed_from_u64(seed);
        let sample: Vec<usize> = (0..200).map(|_| random.random_range(0..NAMES)).collect();
        let (net, twin, held) = (knowing(|name| sample.contains(&name)), knowing(|_| true), named_rows(&sample));
        let [net, twin] = [&net, &twin].map(|parameters| Model { parameters, beta: 1.0, minorant: Minorant::Tanh });
        let errs = |&name: &usize| scores(net, &everyone.inputs().row_f64(name))[name % 2] <= 0.0;
        let risk = (0..NAMES).filter(errs).count() as f64 / NAMES as f64;

        let mut lifted = Lifted::new(net, twin, everyone.inputs(), Effort::Certificate, &|| false).unwrap();
        let paid = bound(measure_lifted(&lifted, &held, all_sure(&held), &|| false).unwrap());
        lifted.distance.squared_norms.fill(0.0);
        let unpaid = bound(measure_lifted(&lifted, &held, all_sure(&held), &|| false).unwrap());
        assert!(unpaid < risk && risk <= paid, "seed {seed}: {unpaid} without κ, risk {risk}, {paid} with κ");
    }
}

/// Each epoch's scout is unsure of a fresh region, of mass 0.3 + γ/1000. The twin memorises the unsure rows that it
/// meets and errs on all others there, so that mass is its risk. Gives the share of samples on which the best-looking
/// epoch and threshold have a bound below it.
fn failures(choices: fn(u32) -> u64) -> f64 {
    const ROWS: u64 = 1000;
    let mut random = StdRng::seed_from_u64(1);
    let fails = |_: &usize| {
        let mut best = (f64::INFINITY, 0.0);
        for epochs in 0..40 {
            let places: Vec<f64> = (0..ROWS).map(|_| random.random()).collect();
            let unsure = |mass: f64| places.iter().filter(|&&place| place < mass).count() as u64;
            let masses = THRESHOLDS.map(|threshold| (threshold, 0.3 + threshold / 1000.0));
            let (threshold, mass) = masses.into_iter().min_by_key(|&(_, mass)| unsure(mass)).unwrap();
            let strata = Strata { held_out: ROWS, unsure: unsure(mass), threshold, choices: choices(epochs) };
            let bound = Evidence::Twin(Twin { strata, rows: strata.rows(), errors: 0 }).bound_among(1);
            best = if bound < best.0 { (bound, mass) } else { best };
        }
        best.0 < best.1
    };
    (0..300).filter(fails).count() as f64 / 300.0
}

#[test]
fn only_the_price_of_choices_covers_a_twin_that_memorises() {
    let (paid, unpaid) = (failures(|epochs| epoch_choices(epochs) * THRESHOLDS.len() as u64), failures(|_| 1));
    println!("{paid} with the price, {unpaid} without");
    assert!(paid <= 0.035 && unpaid > 0.1, "{paid} with the price, {unpaid} without");
}
