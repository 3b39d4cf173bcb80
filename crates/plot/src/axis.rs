//! Where values and their labels go along an axis.

use crate::scene::Font;

const MOST_STEPS: f64 = 7.0;
const LABEL_GAP: f64 = 7.0;

/// An axis from 0 to a round number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ruler {
    step: f64,
    steps: u32,
}

impl Ruler {
    /// The shortest ruler that reaches the positive number `reach`, in steps of 1, 2 or 5 times a power of ten.
    pub fn reaching(reach: f64) -> Self {
        let decade = 10f64.powi((reach / MOST_STEPS).log10().floor() as i32);
        // The slack keeps 1.0 / 0.2 at five steps, whatever the rounding.
        let steps_of = |step: f64| (reach / step - 1e-9).ceil();
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * decade);
        let step = steps.find(|&step| steps_of(step) <= MOST_STEPS).unwrap_or(10.0 * decade);
        Self { step, steps: steps_of(step) as u32 }
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self { step: self.step * factor, ..self }
    }

    pub fn top(self) -> f64 {
        self.step * f64::from(self.steps)
    }

    /// Each tick's share of the length, and its label.
    pub fn ticks(self) -> Vec<(f64, String)> {
        let is_whole = |value: f64| (value - value.round()).abs() < 1e-6 * value;
        let decimals = (0..5).find(|&decimals| is_whole(self.step * 10f64.powi(decimals))).filter(|_| self.step < 1e5);
        let label = |value: f64| match decimals {
            Some(decimals) => format!("{value:.*}", decimals as usize),
            None => format!("{value:.1e}"),
        };
        (0..=self.steps).map(f64::from).map(|i| (i / f64::from(self.steps), label(i * self.step))).collect()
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
    }
}
