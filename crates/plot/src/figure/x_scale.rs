//! Whether the x axis is logarithmic, and where 0 goes if it is.

use nonvac_experiment::{Figure, SEED, Scale};

/// Positive values that span this factor get a logarithmic axis by default.
const LOG_SPAN: f64 = 8.0;
/// 0 stands at least this share of the positive values' span before them, to leave room for the break.
const ZERO_GAP: f64 = 0.2;

/// The scale that the figure asks for, or else the one that suits these values. With a 0 among them, the axis is
/// logarithmic only if they `pile_up` on a linear one, so that 0, 0.1, …, 1 stay evenly spaced.
pub(super) fn is_log(figure: &Figure, rising: &[f64], pile_up: fn(&[f64]) -> bool) -> Result<bool, String> {
    let (Some(&least), Some(&most)) = (rising.first(), rising.last()) else { return Ok(false) };
    match figure.x_scale {
        Some(Scale::Log) if least < 0.0 => {
            Err(format!("{} = {least} has no place on a log axis; use x_scale = \"linear\"", figure.x))
        }
        Some(scale) => Ok(scale == Scale::Log),
        None if least < 0.0 || figure.x == SEED => Ok(false),
        None => {
            let is_wide = positive(rising).first().is_some_and(|&lowest| most >= LOG_SPAN * lowest);
            Ok(is_wide && (least > 0.0 || pile_up(rising)))
        }
    }
}

/// Whether the two nearest of a setting's values would be further apart on a log axis.
pub(super) fn settings_pile_up(rising: &[f64]) -> bool {
    let narrowest_gap = |places: &[f64]| {
        let narrowest = places.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
        narrowest / (places[places.len() - 1] - places[0])
    };
    narrowest_gap(rising) < narrowest_gap(&log_places(rising))
}

/// Whether half of the positive measurements lie near 0. Their gaps say nothing, as some are close by chance.
pub(super) fn measurements_pile_up(rising: &[f64]) -> bool {
    let positive = positive(rising);
    positive.last().is_some_and(|&most| LOG_SPAN * positive[(positive.len() - 1) / 2] <= most)
}

/// The logarithm of each positive value. 0 stands one mean step before the first of them.
pub(super) fn log_places(rising: &[f64]) -> Vec<f64> {
    let logs: Vec<f64> = positive(rising).iter().copied().map(libm::log).collect();
    let zero = match logs[..] {
        [] => 0.0,
        [only] => only - 1.0,
        [first, .., last] => first - (last - first) * ZERO_GAP.max(1.0 / (logs.len() - 1) as f64),
    };
    let mut places = vec![zero; rising.len() - logs.len()];
    places.extend(logs);
    places
}

pub(super) fn positive(rising: &[f64]) -> &[f64] {
    &rising[rising.partition_point(|&value| value <= 0.0)..]
}
