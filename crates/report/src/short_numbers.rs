//! Numbers, cut down to what tells them apart.

use serde_json::Value;

/// A number with no more significant digits than this was chosen as it is, like 0.03125, and keeps them all.
const MOST_CHOSEN_DIGITS: usize = 6;
/// A longer one keeps at least these, so that 0.0316… does not pass for 0.03.
const FEWEST_DIGITS: usize = 3;
/// These tell any two floats apart.
const ALL_DIGITS: usize = 17;
/// Arithmetic on floats leaves relative errors far smaller than this.
const NOISE: f64 = 1e-12;

/// The values of a setting, with each long number rounded to the fewest digits that tell it from the others.
pub(crate) fn short_numbers(values: &[Value]) -> Vec<Value> {
    let mut rising: Vec<f64> = values.iter().flat_map(floats).collect();
    rising.sort_by(f64::total_cmp);
    values.iter().map(|value| shorten(value, &rising)).collect()
}

fn floats(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(floats).collect(),
        other => Vec::from_iter(other.as_f64()),
    }
}

fn shorten(value: &Value, rising: &[f64]) -> Value {
    match (value, value.as_f64()) {
        (Value::Array(items), _) => items.iter().map(|item| shorten(item, rising)).collect(),
        (_, Some(number)) if value.is_f64() => shortest(number, rising).into(),
        _ => value.clone(),
    }
}

fn shortest(number: f64, rising: &[f64]) -> f64 {
    let is_meant = |short: f64| (short - number).abs() <= NOISE * number.abs();
    let below = rising[..rising.partition_point(|&other| other < number)].last();
    let above = rising.get(rising.partition_point(|&other| other <= number));
    let mut rivals: Vec<f64> = below.into_iter().chain(above).copied().collect();
    if !is_meant(1.0) {
        // A momentum or a confidence of 0.9997 must not read as 1.
        rivals.push(1.0);
    }
    let fewest = if is_meant(round(number, MOST_CHOSEN_DIGITS)) { MOST_CHOSEN_DIGITS } else { FEWEST_DIGITS };
    for digits in fewest..ALL_DIGITS {
        let short = round(number, digits);
        if short.is_finite() && rivals.iter().all(|&rival| round(rival, digits) != short) {
            return short;
        }
    }
    number
}

/// `number` to so many significant digits.
fn round(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn short(values: Value) -> Value {
        short_numbers(values.as_array().unwrap()).into()
    }

    #[test]
    fn long_numbers_keep_only_the_digits_that_they_need() {
        for (long, expected) in [
            (json!([0.0, 0.1, 0.1 + 0.2]), json!([0.0, 0.1, 0.3])),
            (json!([0.001, 0.0031622776601683794, 1.0 / 3.0]), json!([0.001, 0.00316, 0.333])),
            (json!([f64::from(0.1_f32), -0.1 - 0.2, 0.9999999999999999]), json!([0.1, -0.3, 1.0])),
            (json!([0.12341111, 0.12349999, 0.7777777]), json!([0.1234, 0.1235, 0.778])),
            (json!([0.3, 0.1 + 0.2, 0.1 * 7.0]), json!([0.3, 0.30000000000000004, 0.7])),
            (json!([0.99968377223]), json!([0.9997])),
            (json!([[0.1, 0.1 + 0.2], [0.1 + 0.2]]), json!([[0.1, 0.3], [0.3]])),
        ] {
            assert_eq!(short(long), expected);
        }
    }

    #[test]
    fn chosen_numbers_and_other_values_stay_as_they_are() {
        let values = json!([0.25, 0.75, 0.03125, 0.99999, 1e-7, 123_456_789, "0.30000000000000004", null, true]);
        assert_eq!(short(values.clone()), values);
    }
}
