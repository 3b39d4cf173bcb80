//! φ and φ′ from a table of Φ's Taylor series. A row takes thousands of them, and `libm` would take half of the time.
//!
//! They are within 10⁻¹³ of the true values, and `Rounding` takes far more than that from every line.

use std::f64::consts::SQRT_2;
use std::sync::LazyLock;

use nonvac_bounds::{Minorant, normal_cdf, normal_density};

use crate::activation::slope;

/// Beyond ±`REACH`, Φ is within 10⁻¹⁸ of 0 or 1.
const REACH: f64 = 9.0;
const POINTS_PER_UNIT: f64 = 32.0;

/// For each power of the step, the term of Φ and that of Φ′.
type Series = [[f64; 2]; 8];

static SERIES: LazyLock<Vec<Series>> =
    LazyLock::new(|| (0..=(2.0 * REACH * POINTS_PER_UNIT) as i32).map(|point| series_at(position(point))).collect());

fn position(point: i32) -> f64 {
    f64::from(point) / POINTS_PER_UNIT - REACH
}

/// The terms follow from Φ″ = −xΦ′.
fn series_at(x: f64) -> Series {
    let mut terms = [0.0; 9];
    terms[0] = normal_cdf(x);
    terms[1] = normal_density(x);
    for index in 2..terms.len() {
        let n = index as f64;
        terms[index] = -(x * (n - 1.0) * terms[index - 1] + (n - 2.0) * terms[index - 2]) / (n * (n - 1.0));
    }
    std::array::from_fn(|power| [terms[power], (power + 1) as f64 * terms[power + 1]])
}

#[derive(Clone, Copy)]
pub struct Activation {
    pub minorant: Minorant,
    series: &'static [Series],
}

impl Activation {
    pub fn new(minorant: Minorant) -> Self {
        Self { minorant, series: &SERIES }
    }

    /// The normal distribution function Φ at `x`, and its density Φ′.
    #[inline(always)]
    fn normal(self, x: f64) -> [f64; 2] {
        if x.abs() > REACH {
            return [f64::from(x > 0.0), 0.0];
        }
        let point = ((x + REACH) * POINTS_PER_UNIT + 0.5) as i32;
        let (terms, step) = (&self.series[point as usize], x - position(point));
        // Estrin's scheme, whose products need not wait for each other.
        let join = |low: [f64; 2], high: [f64; 2], by: f64| [low[0] + by * high[0], low[1] + by * high[1]];
        let square = step * step;
        let four =
            |at: usize| join(join(terms[at], terms[at + 1], step), join(terms[at + 2], terms[at + 3], step), square);
        join(four(0), four(4), square * square)
    }

    #[inline(always)]
    pub fn value(self, a: f64) -> f64 {
        match self.minorant {
            Minorant::Gelu => a * self.normal(a)[0],
            Minorant::Erf => 2.0 * self.normal(SQRT_2 * a)[0] - 1.0,
            other => other.value(a),
        }
    }

    #[inline(always)]
    pub fn slope(self, a: f64) -> f64 {
        match self.minorant {
            Minorant::Gelu => {
                let [cdf, density] = self.normal(a);
                cdf + a * density
            }
            Minorant::Erf => 2.0 * SQRT_2 * self.normal(SQRT_2 * a)[1],
            other => slope(other, a),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_agrees_with_libm_between_its_points_and_beyond_them() {
        let between = (-12_000..=12_000).map(|step| f64::from(step) / 997.0);
        let points: Vec<f64> = between.chain([-1e30, -REACH, REACH, 1e30]).collect();
        for activation in [Minorant::Gelu, Minorant::Erf].map(Activation::new) {
            for &a in &points {
                assert!((activation.value(a) - activation.minorant.value(a)).abs() < 1e-13, "value at {a}");
                assert!((activation.slope(a) - slope(activation.minorant, a)).abs() < 1e-13, "slope at {a}");
            }
            assert!(activation.value(f64::NAN).is_nan() && activation.slope(f64::NAN).is_nan());
        }
    }
}
