//! Finds a good cell. The bound pays for every cell, so nothing here can make a certificate wrong.

use std::sync::LazyLock;

use nonvac_bounds::tangent::{OFFSETS, TangentCell, scales};
use nonvac_bounds::{Strata, kl_inverse_upper, normal_cdf};
use rayon::prelude::*;

use crate::distance::Distance;
use crate::line::row_loss;
use crate::net::Stop;

/// Is added to sizes that could be 0, so that their ratios have a value.
pub const TINY: f64 = 1e-300;

/// The search ends after so many rounds, or after one that lowers the risk by less than [`LEAST_GAIN`].
const MOST_ROUNDS: usize = 24;
const LEAST_GAIN: f64 = 1e-6;

/// The lines of some rows at one q, each row against the same number of rivals.
///
/// Dense nets and convolutions have different lines, and share the search through this.
pub trait Lines: Sync {
    fn distance(&self) -> &Distance;

    fn q(&self) -> f64;

    /// The twin's lead on each row.
    fn leads(&self) -> Vec<f64>;

    fn rows(&self) -> usize;

    /// How many rivals each row has a line for.
    fn rivals(&self) -> usize;

    /// Mean sizes over some of the rows, each against its nearest rival.
    fn typical(&self, rows: &[usize]) -> Typical;

    /// A function that gives the clearance μ/s at `cell`, from the index of a row and that of one of its rivals.
    fn clearances(&self, cell: &TangentCell) -> impl Fn(usize, usize) -> f64;

    /// The sum of the rows' losses at `cell`. It is the theorem's only if every rival has a line.
    fn summed_loss(&self, cell: &TangentCell) -> f64 {
        let clearance = self.clearances(cell);
        let mut sum = 0.0;
        for row in 0..self.rows() {
            sum += row_loss((0..self.rivals()).map(|rival| clearance(row, rival)), cell.t);
        }
        sum
    }
}

/// The mean sizes in some rows' lines, from which a good cell can be guessed.
pub struct Typical {
    /// For each hidden layer, the scale on the grid that is nearest to its shift.
    pub zeta: Vec<f64>,
    /// For each part of θ, the squared norm of a line's coefficients on it.
    pub squared_coefficients: Vec<f64>,
}

impl Typical {
    /// The **reach** of each part of θ: how far a part of that size could move a typical line.
    pub fn reach(&self, distance: &Distance) -> Vec<f64> {
        // reach = ‖part‖ · ‖coefficients‖
        let parts = distance.squared_norms.iter().zip(&self.squared_coefficients);
        parts.map(|(part, coefficients)| (part * coefficients).sqrt() + TINY).collect()
    }
}

/// The tenth of the rows where the lead is least. They make most of the loss.
pub fn closest_tenth(leads: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..leads.len()).collect();
    order.sort_by(|&a, &b| leads[a].total_cmp(&leads[b]));
    order.truncate(leads.len().div_ceil(10));
    order
}

/// The scale on the grid that is nearest to `value` in ratio.
pub fn nearest_scale(value: f64) -> f64 {
    let value = if value.is_nan() { 1.0 } else { value.clamp(1e-30, 1e30) };
    let ratio = |scale: f64| (scale / value).max(value / scale);
    scales().min_by(|&a, &b| ratio(a).total_cmp(&ratio(b))).expect("the grid has scales")
}

/// A cell, with an estimate of the bound r that it gives on the risk over sure rows.
struct Trial {
    cell: TangentCell,
    risk: f64,
}

pub struct Search<'a> {
    /// What the theorem adds to κ, for the confidence and for all choices.
    price: f64,
    stop: Stop<'a>,
}

impl<'a> Search<'a> {
    pub fn new(log_cells: f64, strata: Strata, rows: usize, stop: Stop<'a>) -> Self {
        // ln(cells) + ln(choices · 2√N/δ). The usual δ is close enough to steer a search at any confidence.
        let price = log_cells + libm::log(strata.choices.max(1) as f64 * 2.0 * (rows as f64).sqrt() / 0.015);
        Self { price, stop }
    }

    /// The best cell found for any q, with that q's lines. `None` if stopped.
    pub fn run<'l, L: Lines>(&self, lines_by_bend: &'l [L]) -> Option<(TangentCell, &'l L)> {
        let mut found = Vec::new();
        for lines in lines_by_bend {
            let guess = self.first_guess(lines)?;
            found.push((self.improve(guess, lines)?, lines));
        }
        let (best, lines) = found.into_iter().min_by(|(a, _), (b, _)| a.risk.total_cmp(&b.risk))?;
        Some((best.cell, lines))
    }

    /// Tries many deviations s for a typical line, each with the σ and σ′ that reach it at the least κ.
    fn first_guess(&self, lines: &impl Lines) -> Option<Trial> {
        let typical = lines.typical(&closest_tenth(&lines.leads()));
        let reaches = typical.reach(lines.distance());
        let total_reach: f64 = reaches.iter().sum();

        let mut cells = Vec::new();
        for step in -24..=12 {
            let s = libm::exp2(f64::from(step) / 4.0);
            let mut sigma = Vec::new();
            for (reach, squared_coefficients) in reaches.iter().zip(&typical.squared_coefficients) {
                // κ is least when each part's share of s² is its share of the reach:
                // σ² ‖coefficients‖² = s² · reach / total reach
                sigma.push(nearest_scale(s * (reach / total_reach / squared_coefficients).sqrt()));
            }
            let layers = typical.zeta.len() + 1;
            let sigma_square = sigma.split_off(layers);
            let (zeta, m) = (typical.zeta.clone(), lines.distance().m.clone());
            cells.push(TangentCell { sigma, sigma_square, zeta, m, t: 0.0, q: lines.q() });
        }
        self.best_of(cells, lines)
    }

    /// Moves one scale at a time to a neighbour on the grid, while that helps.
    fn improve(&self, mut best: Trial, lines: &impl Lines) -> Option<Trial> {
        let free_scales = best.cell.sigma.len() + best.cell.sigma_square.len() + best.cell.zeta.len();
        for _ in 0..MOST_ROUNDS {
            let risk_before = best.risk;
            for place in 0..free_scales {
                let trial = self.best_of(neighbours(&best.cell, place), lines)?;
                if trial.risk < best.risk {
                    best = trial;
                }
            }
            let is_vacuous = best.risk > 1.0;
            if is_vacuous || best.risk > risk_before - LEAST_GAIN {
                break;
            }
        }
        Some(best)
    }

    /// The first of the best among `cells`, each at its best offset. `None` if stopped.
    fn best_of(&self, cells: Vec<TangentCell>, lines: &impl Lines) -> Option<Trial> {
        let try_cell = |cell| if (self.stop)() { None } else { Some(self.with_best_offset(cell, lines)) };
        let trials: Option<Vec<Trial>> = cells.into_par_iter().map(try_cell).collect();
        trials?.into_iter().min_by(|a, b| a.risk.total_cmp(&b.risk))
    }

    fn with_best_offset(&self, cell: TangentCell, lines: &impl Lines) -> Trial {
        let summed_losses = rough_summed_losses(&cell, lines);
        let rows = lines.rows() as f64;
        let budget = (lines.distance().kl(&cell) + self.price) / rows;

        let mut best = Trial { cell, risk: f64::INFINITY };
        for (summed_loss, t) in summed_losses.into_iter().zip(OFFSETS) {
            // r = kl⁻¹(loss, (κ + price)/N) / Φ(t)
            let risk = kl_inverse_upper(summed_loss / rows, budget) / normal_cdf(t);
            if risk < best.risk {
                best.risk = risk;
                best.cell.t = t;
            }
        }
        best
    }
}

/// The cell with one of its σ, σ′ and ζ a step lower on the grid, and a step higher. At an end of the grid it stays.
fn neighbours(cell: &TangentCell, place: usize) -> Vec<TangentCell> {
    let (mut lower, mut higher) = (cell.clone(), cell.clone());
    let scale = *free_scale(&mut lower, place);
    *free_scale(&mut lower, place) = scales().filter(|&other| other < scale).last().unwrap_or(scale);
    *free_scale(&mut higher, place) = scales().find(|&other| other > scale).unwrap_or(scale);
    vec![lower, higher]
}

/// `place` counts through the σ, then the σ′, and then the ζ.
fn free_scale(cell: &mut TangentCell, place: usize) -> &mut f64 {
    let mut scales = cell.sigma.iter_mut().chain(&mut cell.sigma_square).chain(&mut cell.zeta);
    scales.nth(place).expect("the cell has this place")
}

/// [`Lines::summed_loss`] at every offset t in one pass, with Φ read from a table.
fn rough_summed_losses(cell: &TangentCell, lines: &impl Lines) -> [f64; OFFSETS.len()] {
    let clearance_of = lines.clearances(cell);
    let table = CDF_TABLE.as_slice();
    let negligible_from = TABLE_END + OFFSETS[OFFSETS.len() - 1];

    let mut summed_losses = [0.0; OFFSETS.len()];
    for row in 0..lines.rows() {
        let mut row_sums = [0.0; OFFSETS.len()];
        for rival in 0..lines.rivals() {
            let clearance = clearance_of(row, rival);
            if clearance < negligible_from {
                for (sum, t) in row_sums.iter_mut().zip(OFFSETS) {
                    *sum += rough_cdf(table, t - clearance);
                }
            }
        }
        for (summed_loss, row_sum) in summed_losses.iter_mut().zip(row_sums) {
            *summed_loss += f64::min(row_sum, 1.0);
        }
    }
    summed_losses
}

/// The table holds Φ at evenly spaced points, from minus this to plus this.
const TABLE_END: f64 = 6.0;
const POINTS_PER_UNIT: f64 = 64.0;

static CDF_TABLE: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let last_point = (2.0 * TABLE_END * POINTS_PER_UNIT) as usize + 1;
    (0..=last_point).map(|point| normal_cdf(point as f64 / POINTS_PER_UNIT - TABLE_END)).collect()
});

/// Roughly Φ(x), by a straight line between the two nearest points of the table.
#[inline]
fn rough_cdf(table: &[f64], x: f64) -> f64 {
    let place = (x.clamp(-TABLE_END, TABLE_END) + TABLE_END) * POINTS_PER_UNIT;
    let point = place as usize;
    table[point] + (table[point + 1] - table[point]) * (place - point as f64)
}
