//! A value by epoch, in bounded memory.

use serde::{Deserialize, Serialize};

const MOST_POINTS: usize = 128;

/// Evenly spaced epochs, and the latest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    halvings: u32,
    points: Vec<(u32, f32)>,
}

impl Curve {
    /// Adds the latest epoch, and thins the earlier ones.
    pub fn push(&mut self, epoch: u32, value: f32) {
        if self.points.len() >= MOST_POINTS {
            self.halvings += 1;
        }
        let spacing = 1 << self.halvings;
        self.points.retain(|point| point.0 <= 1 || point.0.is_multiple_of(spacing));
        self.points.push((epoch, value));
    }

    /// Epochs and values, in order.
    pub fn points(&self) -> &[(u32, f32)] {
        &self.points
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_its_ends_and_few_points() {
        let mut curve = Curve::default();
        (1..=4001).for_each(|epoch| curve.push(epoch, epoch as f32));
        let points = curve.points();
        assert!((MOST_POINTS / 2..=MOST_POINTS).contains(&points.len()));
        assert_eq!((points[0], points[points.len() - 1]), ((1, 1.0), (4001, 4001.0)));
    }
}
