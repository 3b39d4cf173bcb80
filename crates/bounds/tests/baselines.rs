//! The baselines' theorems, against values from mpmath at 40 digits.

use nonvac_bounds::baselines::{Draw, Spectral};
use nonvac_bounds::*;

const STRATA: Strata = Strata { held_out: 2000, unsure: 100, threshold: 0.25, choices: 8 };
const DRAW: Draw = Draw { strata: STRATA, rows: 1900, errors: 19, sigma: 0.125, log_ratio: 50.0, weights: 1000 };

/// The bound, after a way through JSON on which nothing may change.
fn bound(kind: Kind, evidence: Evidence) -> f64 {
    let stored: Certificate = serde_json::from_str(&serde_json::to_string(&evidence.certify()).unwrap()).unwrap();
    assert_eq!(stored.mismatch(kind, None, &[]), None);
    stored.bound
}

fn draw(evidence: Draw) -> f64 {
    bound(Kind::Draw, Evidence::Draw(evidence))
}

#[test]
fn draw_pays_for_the_scales_the_choices_and_the_samplers_tail() {
    for (evidence, expected) in [
        (DRAW, 0.12174698874135),
        (Draw { weights: 30_000_000, ..DRAW }, 0.12209381074467),
        (Draw { log_ratio: -1000.0, ..DRAW }, 0.074579865741602),
    ] {
        assert!((draw(evidence) - expected).abs() < 1e-8, "{expected}");
    }
}

#[test]
fn draw_is_1_where_its_theorem_says_nothing() {
    for log_ratio in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert_eq!(draw(Draw { log_ratio, ..DRAW }), 1.0);
    }
    let seven_sure = Strata { held_out: 7, unsure: 0, ..STRATA };
    assert_eq!(draw(Draw { strata: seven_sure, rows: 7, errors: 0, log_ratio: -1000.0, ..DRAW }), 1.0);
    assert_eq!(draw(Draw { sigma: 0.1, ..DRAW }), 1.0);
    assert_eq!(draw(Draw { weights: 70_000_000, ..DRAW }), 1.0);
}

#[test]
fn spectral_follows_its_formula_and_says_that_it_is_no_guarantee() {
    let evidence = Spectral {
        rows: 60_000,
        threshold: 4.0,
        close_rows: 30_000,
        spectral_norms: vec![12.0, 7.0],
        moves: vec![90.0, 30.0],
        data_norm: 60_000_f64.sqrt(),
        widest: 784,
        lipschitz: 1.129,
    };
    assert!((bound(Kind::Spectral, Evidence::Spectral(evidence.clone())) - 19947.280744567).abs() < 1e-7);
    assert_eq!(Evidence::Spectral(evidence.clone()).certify().assumes, ["comparison-only"]);
    assert_eq!(bound(Kind::Spectral, Evidence::Spectral(Spectral { data_norm: f64::NAN, ..evidence })), 1.0);
}
