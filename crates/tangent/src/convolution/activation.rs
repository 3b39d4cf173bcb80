//! φ and φ′ from tables of their Taylor series. A row takes thousands of them, and `libm` would take most of the time.
//!
//! They are within 10⁻¹³ of the true values, and `Rounding` takes far more than that from every line.

use std::f64::consts::SQRT_2;
use std::sync::LazyLock;

use nonvac_bounds::{Minorant, normal_cdf, normal_density};

use crate::activation::slope;

/// The tables cover ±`REACH`. Beyond it, `libm` is quick.
const REACH: f64 = 9.0;
const POINTS_PER_UNIT: f64 = 256.0;

/// The terms for the powers 0 to 4 of the step from a point.
type Series = [f64; 5];
/// A slope's series takes one more term of the value's.
type LongSeries = [f64; 6];

/// The series of φ and of φ′ at each point.
struct Tables {
    values: Vec<Series>,
    slopes: Vec<Series>,
}

static GELU: LazyLock<Tables> = LazyLock::new(|| Tables::of(gelu_series));
static ERF: LazyLock<Tables> = LazyLock::new(|| Tables::of(erf_series));

impl Tables {
    fn of(series_at: fn(f64) -> LongSeries) -> Self {
        let mut tables = Self { values: Vec::new(), slopes: Vec::new() };
        for point in 0..=(2.0 * REACH * POINTS_PER_UNIT) as u32 {
            let terms = series_at(position(point));
            tables.values.push(std::array::from_fn(|power| terms[power]));
            tables.slopes.push(std::array::from_fn(|power| (power + 1) as f64 * terms[power + 1]));
        }
        tables
    }
}

fn position(point: u32) -> f64 {
    f64::from(point) / POINTS_PER_UNIT - REACH
}

/// The series of Φ at `x`. Its terms follow from Φ″ = −xΦ′.
fn normal_series(x: f64) -> LongSeries {
    let mut terms = [normal_cdf(x), normal_density(x), 0.0, 0.0, 0.0, 0.0];
    for index in 2..terms.len() {
        let n = index as f64;
        terms[index] = -(x * (n - 1.0) * terms[index - 1] + (n - 2.0) * terms[index - 2]) / (n * (n - 1.0));
    }
    terms
}

/// GELU(a + z) = (a + z) Φ(a + z)
fn gelu_series(a: f64) -> LongSeries {
    let terms = normal_series(a);
    std::array::from_fn(|power| a * terms[power] + if power > 0 { terms[power - 1] } else { 0.0 })
}

/// erf(a + z) = 2 Φ(√2 a + √2 z) − 1
fn erf_series(a: f64) -> LongSeries {
    let terms = normal_series(SQRT_2 * a);
    std::array::from_fn(|power| 2.0 * SQRT_2.powi(power as i32) * terms[power] - f64::from(power == 0))
}

/// `None` beyond the table, and for NaN.
#[inline(always)]
fn look_up(table: &[Series], a: f64) -> Option<f64> {
    if a.abs() < REACH {
        let point = ((a + REACH) * POINTS_PER_UNIT + 0.5) as u32;
        let (terms, step) = (&table[point as usize], a - position(point));
        Some(terms[0] + step * (terms[1] + step * (terms[2] + step * (terms[3] + step * terms[4]))))
    } else {
        None
    }
}

#[derive(Clone, Copy)]
pub struct Activation {
    pub minorant: Minorant,
    tables: Option<&'static Tables>,
}

impl Activation {
    pub fn new(minorant: Minorant) -> Self {
        let tables = match minorant {
            Minorant::Gelu => Some(&*GELU),
            Minorant::Erf => Some(&*ERF),
            _ => None,
        };
        Self { minorant, tables }
    }

    #[inline(always)]
    pub fn value(self, a: f64) -> f64 {
        self.tables.and_then(|tables| look_up(&tables.values, a)).unwrap_or_else(|| self.minorant.value(a))
    }

    #[inline(always)]
    pub fn slope(self, a: f64) -> f64 {
        self.tables.and_then(|tables| look_up(&tables.slopes, a)).unwrap_or_else(|| slope(self.minorant, a))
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
