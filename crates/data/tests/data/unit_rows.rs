//! Preprocessing and normalisation.

use nonvac_data::{Dataset, Example, Inputs, Preparation, Task};
use proptest::prelude::*;

use crate::files::*;
use crate::fuzz::seeded;

/// `row`, then rows filled with `filler`.
fn first_of(row: &[f32], filler: f32, constant_feature: bool) -> Inputs {
    let values = [row, &vec![filler; 19 * row.len()]].concat();
    let data = Dataset::from_arrays(values, row.len(), &[0, 1].repeat(10)).unwrap();
    let preparation = Preparation { shuffle: false, constant_feature, ..Preparation::default() };
    Task::new(data.into(), &preparation).unwrap().train().inputs().slice(0..1)
}

#[test]
fn rows_of_any_scale_have_unit_length_and_zero_stays_zero() {
    for exponent in [-149, -130, -70, 0, 70, 125] {
        let scale = 2f64.powi(exponent) as f32;
        let inputs = first_of(&[3.0 * scale, -4.0 * scale], 1.0, false);
        assert_eq!((unit_rows(&inputs), inputs.row_f64(0)), (vec![vec![0.6, -0.8]], vec![0.6, -0.8]), "{scale}");
    }
    for filler in [1.0, 0.5] {
        let inputs = first_of(&[0.0, 0.0], filler, false);
        assert_eq!((unit_rows(&inputs), inputs.row_f64(0)), (vec![vec![0.0; 2]], vec![0.0; 2]));
        assert_eq!(unit_rows(&first_of(&[2.0, 2.0], filler, true)), [[2.0 / 3.0, 2.0 / 3.0, 1.0 / 3.0]]);
    }
    assert_eq!(unit_rows(&first_of(&vec![255.0; 65_536], 0.0, false)), [vec![1.0 / 256.0; 65_536]]);
}

#[test]
fn standardising_is_fitted_on_the_prefix_and_applied_to_every_set() {
    let values = [&[1.0, 0.1, 5.0, 0.1][..], &[7.0, 0.1].repeat(8)].concat();
    let data = Dataset::from_arrays(values, 2, &[0, 1].repeat(5)).unwrap().with_test(vec![3.0, 0.1], &[1]).unwrap();
    let preparation = Preparation {
        shuffle: false,
        standardise: true,
        constant_feature: true,
        prefix: 0.2,
        ..Preparation::default()
    };
    let task = Task::new(data.into(), &preparation).unwrap();
    let fitted = task.preprocessing().standardisation.clone().unwrap();
    assert_eq!((fitted.mean, fitted.deviation), (vec![3.0, 0.1f32.into()], vec![2.0, 1.0]));
    assert_eq!(task.bound_set().rows().inputs().row_f64(0), [2.0 / 5f64.sqrt(), 0.0, 1.0 / 5f64.sqrt()]);
    let example = burn_dataset::Dataset::get(&task.test().unwrap(), 0).unwrap();
    assert_eq!(example, Example { input: vec![0.0, 0.0, 1.0], label: 1 });
}

/// The net trains on the one, and certificates are computed from the other.
#[test]
fn rows_that_keep_their_length_are_the_same_in_single_and_double_precision() {
    let values: Vec<f32> = (0..60_u8).map(|step| 0.37 * f32::from(step).powi(2) - 41.3).collect();
    let plain = Preparation { unit_length: false, independent: true, ..Preparation::default() };
    let preparations = [
        Preparation { scale: 0.3, shift: -0.7, ..plain.clone() },
        Preparation { scale: 0.3, standardise: true, constant_feature: true, ..plain.clone() },
        Preparation { constant_feature: true, ..plain.clone() },
        plain,
    ];
    for preparation in preparations {
        let data = Dataset::from_arrays(values.clone(), 3, &[0, 1].repeat(10)).unwrap();
        let task = Task::new(data.into(), &preparation).unwrap();
        let inputs = task.train().inputs().clone();
        for row in 0..inputs.len() {
            let mut single = vec![f32::NAN; inputs.features()];
            inputs.write_row(row, &mut single);
            assert_eq!(Vec::from_iter(single.into_iter().map(f64::from)), inputs.row_f64(row), "{preparation:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn bytes_and_floats_give_the_same_bits(bytes in prop::collection::vec(any::<u8>(), 1..900), constant: bool) {
        let row: Vec<f32> = bytes.into_iter().map(f32::from).collect();
        let [as_bytes, as_floats] = [1.0, 0.5].map(|filler| first_of(&row, filler, constant));
        prop_assert_eq!(unit_rows(&as_bytes), unit_rows(&as_floats));
        prop_assert_eq!(as_bytes.row_f64(0), as_floats.row_f64(0));
    }

    #[test]
    fn single_precision_keeps_its_stated_error(row in prop::collection::vec(prop::num::f32::NORMAL | prop::num::f32::NEGATIVE | prop::num::f32::POSITIVE, 1..30)) {
        let norm = row.iter().fold(0.0, |norm: f64, &value| norm.hypot(value.into()));
        for (&found, value) in unit_rows(&first_of(&row, 1.0, false))[0].iter().zip(row) {
            let expected = f64::from(value) / norm;
            prop_assert!((f64::from(found) - expected).abs() <= expected.abs() * f64::from(f32::EPSILON) + 1e-44);
        }
    }
}
