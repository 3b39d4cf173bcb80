//! Where values and their labels go along an axis.

use crate::scene::Font;

const MOST_STEPS: f64 = 7.0;
const LABEL_GAP: f64 = 7.0;

/// Multiples of a power of ten that count as round.
const ROUND: [f64; 3] = [1.0, 2.0, 5.0];
/// Keeps 1.0 / 0.2 at five steps, whatever the rounding.
const SLACK: f64 = 1e-9;

/// An axis between two numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ruler {
    low: f64,
    high: f64,
    /// From one tick to the next, where they are evenly spaced.
    step: f64,
    pub is_log: bool,
}

impl Ruler {
    /// Needs `low` < `high`, and on a log scale 0 < `low`.
    pub fn between(low: f64, high: f64, is_log: bool) -> Self {
        let decade = power_of_ten(libm::log10((high - low) / MOST_STEPS).floor() as i32);
        let steps_of = |step: f64| (high / step - SLACK).ceil() - (low / step + SLACK).floor();
        let step = ROUND.map(|factor| factor * decade).into_iter().find(|&step| steps_of(step) <= MOST_STEPS);
        Self { low, high, step: step.unwrap_or(10.0 * decade), is_log }
    }

    /// The shortest ruler with round ends that holds both numbers. On a log scale they must be positive.
    pub fn covering(least: f64, most: f64, is_log: bool) -> Self {
        if most - least <= 1e-9 * most.abs() {
            let room = if most == 0.0 { 1.0 } else { 0.1 * most.abs() };
            return Self::covering(least - room, most + room, is_log);
        }
        if is_log {
            let low = round_numbers(least, most).filter(|&round| round <= least).last().unwrap_or(least);
            let high = round_numbers(least, most).find(|&round| round >= most).unwrap_or(most);
            return Self::between(low, high, true);
        }
        let step = Self::between(least, most, false).step;
        Self { low: (least / step + SLACK).floor() * step, high: (most / step - SLACK).ceil() * step, step, is_log }
    }

    /// A linear ruler from 0 that reaches the positive number `reach`.
    pub fn reaching(reach: f64) -> Self {
        Self::covering(0.0, reach, false)
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self { low: self.low * factor, high: self.high * factor, step: self.step * factor, ..self }
    }

    /// Where a value lies, from 0 at one end to 1 at the other. On a log scale, 0 and less lie infinitely low.
    pub fn share(self, value: f64) -> f64 {
        // libm's logarithm is the same on every platform, and so then is the figure.
        let place = |value: f64| if self.is_log { libm::log(value.max(0.0)) } else { value };
        (place(value) - place(self.low)) / (place(self.high) - place(self.low))
    }

    pub fn holds(self, value: f64) -> bool {
        (-SLACK..=1.0 + SLACK).contains(&self.share(value))
    }

    /// Each tick's share of the length, and its label.
    pub fn ticks(self) -> Vec<(f64, String)> {
        let ticks = if self.is_log && self.high >= 4.5 * self.low { self.log_ticks() } else { self.even_ticks() };
        ticks.into_iter().map(|(value, label)| (self.share(value), label.replace('-', "−"))).collect()
    }

    fn even_ticks(self) -> Vec<(f64, String)> {
        let first = (self.low / self.step - SLACK).ceil() as i64;
        let last = (self.high / self.step + SLACK).floor() as i64;
        (first..=last).map(|steps| steps as f64 * self.step).map(|value| (value, label(value, self.step))).collect()
    }

    /// Every round number if there is room, and otherwise powers of ten.
    fn log_ticks(self) -> Vec<(f64, String)> {
        let mut values: Vec<f64> = round_numbers(self.low, self.high).collect();
        let held = |values: &[f64]| values.iter().filter(|&&value| self.holds(value)).count();
        if held(&values) > MOST_STEPS as usize + 1 {
            values = values.into_iter().step_by(ROUND.len()).collect();
        }
        let stride = held(&values).div_ceil(MOST_STEPS as usize + 1).max(1);
        values.retain(|&value| self.holds(value));
        let label =
            |value: f64| if (1e-4..1e5).contains(&value) { label(value, value) } else { format!("{value:.0e}") };
        values.into_iter().step_by(stride).map(|value| (value, label(value))).collect()
    }
}

fn power_of_ten(exponent: i32) -> f64 {
    libm::exp10(exponent.into())
}

/// The round numbers of every decade from that of `low` to the one after that of `high`.
fn round_numbers(low: f64, high: f64) -> impl Iterator<Item = f64> {
    let exponent = |value: f64| libm::log10(value).floor() as i32;
    (exponent(low)..=exponent(high) + 1).flat_map(|exponent| ROUND.map(|factor| factor * power_of_ten(exponent)))
}

/// `value` with the digits that tell it from one a `step` away.
fn label(value: f64, step: f64) -> String {
    let is_whole = |number: f64| (number - number.round()).abs() < 1e-6 * number;
    match (0..8).find(|&decimals| is_whole(step * power_of_ten(decimals))).filter(|_| step < 1e5) {
        Some(decimals) => format!("{value:.*}", decimals as usize),
        None => {
            let exponent = |number: f64| (libm::log10(number) + SLACK).floor();
            let decimals = (exponent(value.abs()) - exponent(step)).max(1.0);
            format!("{value:.*e}", decimals as usize)
        }
    }
}

/// Maps increasing coordinates to shares of an axis, with half a column's room at each end.
pub(crate) fn spread(coordinates: &[f64]) -> Vec<f64> {
    let [first, .., last] = coordinates else { return vec![0.5; coordinates.len()] };
    let pad = (0.5 / coordinates.len() as f64).max(0.05);
    let span = (last - first).max(f64::MIN_POSITIVE);
    coordinates.iter().map(|value| pad + (1.0 - 2.0 * pad) * (value - first) / span).collect()
}

/// The labels, each centred on its position, that stay `within` two limits and clear of those kept before them.
pub(crate) fn uncrowded<'a>(
    labels: impl IntoIterator<Item = (f64, &'a str)>,
    within: (f64, f64),
    font: Font,
) -> Vec<(f64, &'a str)> {
    let mut taken: Vec<(f64, f64)> = Vec::new();
    let mut claim = |centre: f64, half: f64| {
        let (start, end) = (centre - half, centre + half);
        let is_free =
            start >= within.0 && end <= within.1 && taken.iter().all(|&(from, to)| end <= from || start >= to);
        taken.extend(is_free.then_some((start - LABEL_GAP, end + LABEL_GAP)));
        is_free
    };
    labels.into_iter().filter(|&(centre, text)| claim(centre, font.width(text) / 2.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(ruler: Ruler) -> String {
        ruler.ticks().into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn rulers_end_on_round_numbers() {
        assert_eq!(labels(Ruler::reaching(1.0)), "0.0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(labels(Ruler::reaching(1.0).scaled(0.5)), "0.0 0.1 0.2 0.3 0.4 0.5");
        assert_eq!(labels(Ruler::reaching(1.001)), "0.0 0.2 0.4 0.6 0.8 1.0 1.2");
        assert_eq!(labels(Ruler::reaching(1.7).scaled(0.5)), "0.00 0.25 0.50 0.75 1.00");
        assert_eq!(labels(Ruler::reaching(4000.0)), "0 1000 2000 3000 4000");
        assert_eq!(labels(Ruler::covering(-0.013, 0.031, false)), "−0.02 −0.01 0.00 0.01 0.02 0.03 0.04");
        assert_eq!(labels(Ruler::covering(20.0, 20.0, false)), "18 19 20 21 22");
        assert_eq!(labels(Ruler::between(0.015, 0.125, false)), "0.02 0.04 0.06 0.08 0.10 0.12");
    }

    #[test]
    fn ticks_with_an_exponent_have_the_digits_to_differ() {
        assert_eq!(labels(Ruler::between(1e7, 1.04e7, false)), "1.00e7 1.01e7 1.02e7 1.03e7 1.04e7");
        assert_eq!(labels(Ruler::reaching(4e5)), "0.0e0 1.0e5 2.0e5 3.0e5 4.0e5");
    }

    #[test]
    fn a_log_ruler_has_a_few_round_ticks_whatever_it_spans() {
        assert_eq!(labels(Ruler::covering(0.03, 0.7, true)), "0.02 0.05 0.1 0.2 0.5 1");
        assert_eq!(labels(Ruler::covering(0.03, 700.0, true)), "0.1 1 10 100 1000");
        assert_eq!(labels(Ruler::covering(1.0, 1e20, true)), "1 1000 1e6 1e9 1e12 1e15 1e18");
        assert_eq!(labels(Ruler::between(0.3, 0.6, true)), "0.30 0.35 0.40 0.45 0.50 0.55 0.60");
        let ruler = Ruler::between(0.01, 1.0, true);
        assert!((ruler.share(0.1) - 0.5).abs() < 1e-12 && !ruler.holds(0.0) && !ruler.holds(-1.0));
    }
}
