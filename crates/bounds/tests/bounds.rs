use nonvac_bounds::margin::{Margin, MarginCell, NoiseShape, loss_floor_lower};
use nonvac_bounds::paper::{Sampled, Vote, vote_error, vote_kl};
use nonvac_bounds::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn table(text: &str) -> Vec<Vec<f64>> {
    let rows: Vec<Vec<f64>> = text.lines().map(|line| line.split(' ').map(|v| v.parse().unwrap()).collect()).collect();
    assert!(rows.len() > 20);
    rows
}

fn kl(q: f64, p: f64) -> f64 {
    q * (q / p).ln() + (1.0 - q) * ((1.0 - q) / (1.0 - p)).ln()
}

fn sampled() -> Sampled {
    Sampled {
        rows: 24_000,
        choices: 256 * 4001,
        kl: 700.0,
        stochastic_error: 0.08,
        passes: 20,
        sampling: Sampling::Hoeffding,
        sampler_allowance: 1e-6,
        sigma_u: Some(0.1),
        sigma_v: 0.1,
        stochastic_test_error: None,
    }
}

fn margin() -> Margin {
    Margin {
        rows: 24_000,
        candidates: 4001,
        kl: 900.0,
        stochastic_error: 0.03,
        passes: 20,
        sampler_allowance: 0.0,
        cell: MarginCell { s0: 0.2, sigma_v: 0.04, eta: 1.2, t: 0.5, w: 1.5, g: Some(0.1) },
        noise: NoiseShape::Shaped,
        unsure_rows: 1500,
        r: 1.02,
    }
}

fn one_of_each() -> [Evidence; 5] {
    let prior = Holdout { rows: 24_000, candidates: 4001, errors: 900 };
    let unlabelled = Unlabelled::TestInputs;
    [
        Evidence::Vote(Vote { rows: 24_000, choices: 4001, kl: 500.0, stochastic_error: 0.1 }),
        Evidence::Sampled(sampled()),
        Evidence::Margin(margin()),
        Evidence::Holdout(prior.clone()),
        Evidence::Disagreement(Disagreement { prior, unlabelled, unlabelled_rows: 10_000, disagreements: 100 }),
    ]
}

#[test]
fn kl_inverse_is_never_below_mpmath_and_within_1e_9() {
    for row in table(include_str!("data/kl_inverse.txt")) {
        let excess = kl_inverse_upper(row[0], row[1]) - row[2];
        assert!((0.0..1e-9).contains(&excess), "{row:?}: {excess:e}");
    }
}

#[test]
fn clopper_pearson_is_never_below_mpmath_and_within_1e_9() {
    for row in table(include_str!("data/clopper_pearson.txt")) {
        let excess = clopper_pearson_upper(row[0] as u64, row[1] as u64, row[2]) - row[3];
        assert!((0.0..1e-9).contains(&excess), "{row:?}: {excess:e}");
    }
    assert_eq!(clopper_pearson_upper(8, 8, 0.05), 1.0);
    assert_eq!(clopper_pearson_upper(0, 0, 0.05), 1.0);
    assert_eq!(clopper_pearson_upper(1, 100, f64::NAN), 1.0);
}

#[test]
fn the_paper_bound_solves_its_equation_with_every_term() {
    let loss = 0.08 + (100.0_f64.ln() / (2.0 * 24_000.0 * 20.0)).sqrt() + 1e-6 + ROUNDING_ALLOWANCE;
    let budget = (700.0 + (256.0_f64 * 4001.0).ln() + (2.0 * 24_000.0_f64.sqrt() / 0.025).ln()) / 24_000.0;
    let certificate = Evidence::Sampled(sampled()).certify();
    assert!((kl(loss, certificate.bound / 2.0) - budget).abs() < 1e-12);
    assert_eq!(certificate.assumes, [STAR]);

    let vote = one_of_each()[0].clone().certify();
    let budget = (500.0 + (4001.0 * 2.0 * 24_000.0_f64.sqrt() / 0.025).ln()) / 24_000.0;
    assert!((kl(0.1 + ROUNDING_ALLOWANCE, vote.bound / 2.0) - budget).abs() < 1e-12);
    assert!(vote.assumes.is_empty());
}

#[test]
fn the_margin_bound_solves_its_equation_with_every_term() {
    let unsure = clopper_pearson_upper(1500, 24_000, 0.005 / (4001.0 * 9.0));
    let loss = kl_inverse_upper(0.03, 100.0_f64.ln() / 480_000.0) + ROUNDING_ALLOWANCE;
    let gibbs = (Evidence::Margin(margin()).certify().bound - unsure) * loss_floor_lower(1.02, 0.5, 1.5);
    let budget = (900.0 + (4001.0_f64 * 13_608.0).ln() + (2.0 * 24_000.0_f64.sqrt() / 0.02).ln()) / 24_000.0;
    assert!((kl(loss, gibbs) - budget).abs() < 1e-12);
}

#[test]
fn the_counting_bounds_split_delta_as_stated() {
    let [.., holdout, disagreement] = one_of_each().map(Evidence::certify);
    assert!((holdout.bound - clopper_pearson_upper(900, 24_000, 0.035 / 4001.0)).abs() < 1e-12);
    let expected = clopper_pearson_upper(900, 24_000, 0.0175 / 4001.0) + clopper_pearson_upper(100, 10_000, 0.0175);
    assert!((disagreement.bound - expected).abs() < 1e-12);
    assert_eq!((holdout.certifies, disagreement.certifies), (Subject::Prior, Subject::Net));
}

#[test]
fn the_loss_floor_matches_quadrature() {
    for (r, t, w) in [(1.0, 0.0, 1.0), (1.3, -0.5, 2.5), (2.0, 1.0, 1.5)] {
        let hinge = |z: f64| (r * z - t).max(0.0) * (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
        let mean: f64 = (-100_000..100_000).map(|i| hinge(f64::from(i) * 1e-4) * 1e-4).sum();
        assert!((loss_floor_lower(r, t, w) - (1.0 - mean / w)).abs() < 1e-8);
    }
}

#[test]
fn confidences_and_breakdowns_add_up() {
    for (evidence, confidence) in one_of_each().into_iter().zip([0.975, 0.965, 0.965, 0.965, 0.965]) {
        let certificate = evidence.certify();
        assert!((certificate.confidence - confidence).abs() < 1e-12);
        assert!((certificate.breakdown.iter().map(|part| part.cost).sum::<f64>() - certificate.bound).abs() < 1e-12);
        assert!(certificate.breakdown.iter().all(|part| part.cost >= 0.0));
        assert_eq!(certificate.advice(), None);
        assert_eq!(certificate.among(1), certificate.bound);
        assert!(certificate.among(300) > certificate.bound);
        let json = serde_json::to_string(&certificate).unwrap();
        assert_eq!(serde_json::from_str::<Certificate>(&json).unwrap(), certificate);
    }
}

#[test]
fn the_best_of_many_divides_both_deltas() {
    let loss = 0.08 + ((300.0_f64 / 0.01).ln() / 960_000.0).sqrt() + 1e-6 + ROUNDING_ALLOWANCE;
    let budget = (700.0 + (256.0 * 4001.0 * 300.0 * 2.0 * 24_000.0_f64.sqrt() / 0.025).ln()) / 24_000.0;
    assert!((kl(loss, Evidence::Sampled(sampled()).bound_among(300) / 2.0) - budget).abs() < 1e-12);
}

#[test]
fn nonsense_is_never_read_as_a_number() {
    for bad in [f64::NAN, f64::INFINITY, -1.0] {
        for evidence in [
            Evidence::Sampled(Sampled { kl: bad, ..sampled() }),
            Evidence::Sampled(Sampled { stochastic_error: bad, ..sampled() }),
            Evidence::Sampled(Sampled { sampler_allowance: bad, ..sampled() }),
            Evidence::Sampled(Sampled { passes: 0, ..sampled() }),
            Evidence::Sampled(Sampled { rows: 7, kl: 0.0, ..sampled() }),
            Evidence::Vote(Vote { rows: 100, choices: 1, kl: 1.0, stochastic_error: bad }),
            Evidence::Margin(Margin { kl: bad, ..margin() }),
            Evidence::Margin(Margin { stochastic_error: bad, ..margin() }),
            Evidence::Margin(Margin { r: bad, ..margin() }),
            Evidence::Margin(Margin { r: 50.0, ..margin() }),
            Evidence::Margin(Margin { cell: MarginCell { w: 7.0, ..margin().cell }, ..margin() }),
        ] {
            let certificate = evidence.certify();
            assert!(certificate.bound >= 1.0 && certificate.advice().is_some(), "{certificate:?}");
        }
    }
    let stored = serde_json::to_string(&Evidence::Margin(Margin { kl: f64::NAN, ..margin() }).certify()).unwrap();
    assert!(serde_json::from_str::<Certificate>(&stored).unwrap().among(1) >= 1.0);
    assert_eq!(vote_error(f64::NAN), 1.0);
    assert_eq!(vote_error(f64::INFINITY), 1.0);
}

fn twin(errors: u64) -> Evidence {
    let strata = Strata { held_out: 1000, unsure: 50, threshold: 0.5, choices: 8 * epoch_choices(3) };
    Evidence::Twin(Twin { strata, rows: 950, errors })
}

#[test]
fn the_scout_the_twin_and_the_test_split_delta_as_stated() {
    let unsure = clopper_pearson_upper(50, 1000, 0.02 / 160.0);
    for (evidence, expected, subject) in [
        (twin(4), unsure + (1.0 - unsure) * clopper_pearson_upper(4, 950, 0.015 / 160.0), Subject::Twin),
        (twin(950), 1.0, Subject::Twin),
        // With no errors, the limit solves (1 − p)ⁿ = δ.
        (Evidence::Scout(Scout { rows: 100, choices: 20, errors: 0 }), 1.0 - 0.00175_f64.powf(0.01), Subject::Scout),
        (Evidence::Test(Test { rows: 100, errors: 0 }), 1.0 - 0.035_f64.powf(0.01), Subject::Net),
    ] {
        let certificate = evidence.certify();
        assert!((certificate.bound - expected).abs() < 1e-11, "{certificate:?}");
        assert!((certificate.confidence - 0.965).abs() < 1e-12 && certificate.certifies == subject);
    }
}

#[test]
fn another_confidence_scales_every_delta_and_survives_a_choice() {
    let certificate = twin(4).certify_at(Some(0.993));
    let bound = |compared: f64| {
        let unsure = clopper_pearson_upper(50, 1000, 0.004 / 160.0 / compared);
        unsure + (1.0 - unsure) * clopper_pearson_upper(4, 950, 0.003 / 160.0 / compared)
    };
    assert!((certificate.confidence - 0.993).abs() < 1e-12);
    assert!((certificate.bound - bound(1.0)).abs() < 1e-11 && (certificate.among(7) - bound(7.0)).abs() < 1e-11);
    assert_eq!(certificate.mismatch(Kind::Twin, Some(0.993), &[]), None);
    assert_eq!(certificate.mismatch(Kind::Twin, None, &[]), Some("bound"));
    assert_eq!(certificate.mismatch(Kind::Tangent, Some(0.993), &[]), Some("theorem"));
    assert_eq!(certificate.mismatch(Kind::Twin, Some(0.993), &["a word"]), Some("assumes"));
}

#[test]
fn the_default_kinds_are_the_released_five_and_each_name_is_its_json() {
    let defaults = Kind::ALL.iter().filter(|kind| kind.facts().by_default).map(|kind| kind.name());
    assert!(defaults.eq(["full", "coupled", "margin", "holdout", "disagreement"]));
    assert!(Kind::ALL.iter().all(|kind| serde_json::json!(kind) == kind.name()));
}

#[test]
fn vote_kl_handles_zero_weights() {
    let kl = vote_kl(&[0.0, -3.0], &[1.0, 1.0], &[9.0, 0.04], 5.0);
    assert!((kl - 500.0 * (25.0 * 0.04 + 4.0_f64.ln())).abs() < 1e-9);
    assert_eq!(vote_kl(&[1.0, 1.0], &[0.0, 1.0], &[0.0, 0.0], 5.0), f64::INFINITY);
    assert_eq!(vote_kl(&[0.0], &[1.0], &[0.0], 5.0), f64::INFINITY);
    assert_eq!(vote_kl(&[1.0], &[0.0], &[0.0], 5.0), f64::INFINITY);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn shown_bounds_are_rounded_up(value in 0.0..3.0_f64, decimals in 0_usize..7) {
        let shown: f64 = round_up(value, decimals).parse().unwrap();
        prop_assert!(shown >= value && shown - value < 0.1_f64.powi(decimals as i32));
    }

    #[test]
    fn the_kl_sampling_term_is_the_tighter(mean in 0.0..1.0_f64, draws in 1_u64..1_000_000) {
        let tight = Sampling::Kl.upper(mean, draws, 0.01);
        prop_assert!(mean < tight && tight <= Sampling::Hoeffding.upper(mean, draws, 0.01) + 1e-12);
    }
}
