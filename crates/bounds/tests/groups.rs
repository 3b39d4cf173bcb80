//! The bound by betting, and bounds by class.

use std::collections::BTreeMap;

use nonvac_bounds::*;

fn bound(choices: u64, counts: &[(u64, u64)], times: usize) -> f64 {
    Evidence::Grouped(Grouped::new(Subject::Scout, choices, counts.repeat(times))).certify().bound
}

#[test]
fn it_matches_mpmath_also_where_the_wealth_would_overflow() {
    let shares = [(7, 0), (1, 0), (10, 1), (5, 1)];
    assert!((bound(1, &shares, 50) - 0.102541213).abs() < 1e-9);
    assert!((bound(30, &shares, 50) - 0.119031558927).abs() < 1e-9);
    assert!((bound(1, &shares, 50_000) - 0.0756394365244).abs() < 1e-9);
}

#[test]
fn it_is_1_without_a_group_that_is_partly_right_and_ignores_sizes() {
    assert_eq!([bound(1, &[], 1), bound(1, &[(3, 3)], 100), bound(1, &[(0, 0)], 100)], [1.0; 3]);
    assert_eq!(bound(1, &[(2, 1), (1, 0)], 20), bound(1, &[(2000, 1000), (9, 0)], 20));
}

#[test]
fn for_groups_of_one_row_it_misses_no_more_often_than_delta() {
    // The exact chance of a miss, summed over the binomial distribution.
    let bounds: Vec<f64> =
        (0..=40).map(|errors| bound(1, &[vec![(1, 1); errors], vec![(1, 0); 40 - errors]].concat(), 1)).collect();
    for risk in (1..100).map(|percent| f64::from(percent) / 100.0) {
        let (mut chance, mut missed) = ((1.0 - risk).powi(40), 0.0);
        for (errors, &bound) in bounds.iter().enumerate() {
            missed += if bound < risk { chance } else { 0.0 };
            chance *= (40 - errors) as f64 / (errors + 1) as f64 * risk / (1.0 - risk);
        }
        assert!(missed <= 0.035, "{risk}");
    }
}

#[test]
fn the_classes_share_delta_and_one_without_rows_gets_1() {
    let scout = |rows| Evidence::Scout(Scout { rows, choices: 5, errors: 0 });
    let classes = BTreeMap::from([("a".to_owned(), scout(50)), ("b".to_owned(), scout(0))]);
    let certificate = scout(50).certify_at(Some(0.9)).with_classes(classes);
    // With no error, the limit is 1 − δ^(1/n).
    assert!((certificate.by_class["a"] - (1.0 - (0.1_f64 / 10.0).powf(1.0 / 50.0))).abs() < 1e-9);
    assert_eq!(certificate.by_class["b"], 1.0);
    // There the slack falls nearly as 1/n.
    assert_eq!(certificate.slack(Some("a")).unwrap().halved_by, 100);

    let mut edited = serde_json::json!(certificate);
    edited["by_class"]["a"] = 0.01.into();
    let edited: Certificate = serde_json::from_value(edited).unwrap();
    assert_eq!([&certificate, &edited].map(|it| it.mismatch(Kind::Scout, Some(0.9), &[])), [None, Some("by_class")]);
}
