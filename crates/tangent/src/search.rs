//! Finds a good cell. Every cell is paid for, so nothing here can make a certificate wrong.

use std::sync::LazyLock;

use nonvac_bounds::kl_inverse_upper;
use nonvac_bounds::tangent::{Cell, OFFSETS, scales};
use rayon::prelude::*;

use crate::activation::normal_cdf;
use crate::distance::Distance;
use crate::line::kl_by_block;
use crate::net::Stop;
use crate::survey::{Typical, nearest_scale};

const MOST_ROUNDS: usize = 24;

/// Φ is read from a table with this many points to the unit, out to ±`REACH`.
const DENSITY: f64 = 64.0;
const REACH: f64 = 6.0;
static TABLE: LazyLock<Vec<f64>> = LazyLock::new(|| {
    (0..=(2.0 * REACH * DENSITY) as usize + 1).map(|point| normal_cdf(point as f64 / DENSITY - REACH)).collect()
});

#[inline]
fn rough_cdf(table: &[f64], x: f64) -> f64 {
    let place = (x.clamp(-REACH, REACH) + REACH) * DENSITY;
    let point = place as usize;
    table[point] + (table[point + 1] - table[point]) * (place - point as f64)
}

/// The lines of some rows at one q, each row against the same number of rivals.
pub trait Lines: Sync {
    fn distance(&self) -> &Distance;

    fn q(&self) -> f64;

    /// The rows, and the rivals of each.
    fn size(&self) -> (usize, usize);

    /// Mean sizes over the rows where the lead is least.
    fn closest(&self) -> Typical;

    /// μ/s for a row and one of its rivals.
    fn clearances(&self, cell: &Cell) -> impl Fn(usize, usize) -> f64;

    fn kl(&self, cell: &Cell) -> f64 {
        kl_by_block(&self.distance().norms, cell).sum()
    }

    fn summed_loss(&self, cell: &Cell) -> f64 {
        let ((rows, rivals), clearance) = (self.size(), self.clearances(cell));
        let of_row = |row| (0..rivals).map(|rival| normal_cdf(cell.t - clearance(row, rival))).sum::<f64>().min(1.0);
        (0..rows).map(of_row).sum()
    }
}

pub struct Search<'a> {
    /// What the theorem adds to κ.
    pub price: f64,
    pub stop: Stop<'a>,
}

/// A cell, with an estimate of its r.
type Tried = (f64, Cell);

fn best(tried: impl IntoIterator<Item = Tried>) -> Tried {
    tried.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("a cell was tried")
}

impl Search<'_> {
    /// The best cell found for any q, with that q's lines. `None` if stopped.
    pub fn run<'a, L: Lines>(&self, each_bend: &'a [L]) -> Option<(Cell, &'a L)> {
        let of_bend = |lines| self.improve(self.start(lines)?, lines).map(|tried| (tried, lines));
        let found: Vec<(Tried, &L)> = each_bend.iter().map(of_bend).collect::<Option<_>>()?;
        found.into_iter().min_by(|a, b| a.0.0.total_cmp(&b.0.0)).map(|((_, cell), lines)| (cell, lines))
    }

    /// For a given deviation s, κ is least when each block's share of s² follows its reach. This tries many s.
    fn start(&self, lines: &impl Lines) -> Option<Tried> {
        let typical = lines.closest();
        let reach = typical.reach(&lines.distance().norms);
        let total: f64 = reach.iter().sum();
        let cell = |step: i32| {
            let deviation = libm::exp2(f64::from(step) / 4.0);
            let scale = |(reach, feature): (&f64, &f64)| nearest_scale(deviation * (reach / total / feature).sqrt());
            let mut sigma: Vec<f64> = reach.iter().zip(&typical.features).map(scale).collect();
            let sigma_square = sigma.split_off(typical.zeta.len() + 1);
            Cell {
                sigma,
                sigma_square,
                zeta: typical.zeta.clone(),
                m: lines.distance().m.clone(),
                t: 0.0,
                q: lines.q(),
            }
        };
        self.best_of((-24..=12).map(cell).collect(), lines)
    }

    /// Moves one scale at a time to a neighbour on the grid, while that helps.
    fn improve(&self, mut found: Tried, lines: &impl Lines) -> Option<Tried> {
        for _ in 0..MOST_ROUNDS {
            let before = found.0;
            for place in 0..3 * found.1.zeta.len() + 1 {
                let moved = self.best_of(vec![shifted(&found.1, place, -1), shifted(&found.1, place, 1)], lines)?;
                found = best([found, moved]);
            }
            if found.0 > before - 1e-6 || found.0 > 1.0 {
                break;
            }
        }
        Some(found)
    }

    fn best_of(&self, cells: Vec<Cell>, lines: &impl Lines) -> Option<Tried> {
        let tried = cells.into_par_iter().map(|cell| (!(self.stop)()).then(|| self.with_best_offset(cell, lines)));
        Some(best(tried.collect::<Option<Vec<_>>>()?))
    }

    fn with_best_offset(&self, cell: Cell, lines: &impl Lines) -> Tried {
        let (rows, rivals) = lines.size();
        let clearance_of = lines.clearances(&cell);
        let table = TABLE.as_slice();
        let mut losses = [0.0; OFFSETS.len()];
        for row in 0..rows {
            let mut terms = [0.0; OFFSETS.len()];
            for rival in 0..rivals {
                let clearance = clearance_of(row, rival);
                if clearance < REACH + OFFSETS[OFFSETS.len() - 1] {
                    terms.iter_mut().zip(OFFSETS).for_each(|(term, t)| *term += rough_cdf(table, t - clearance));
                }
            }
            losses.iter_mut().zip(terms).for_each(|(loss, term)| *loss += f64::min(term, 1.0));
        }
        drop(clearance_of);
        let rows = rows as f64;
        let budget = (lines.kl(&cell) + self.price) / rows;
        let risks =
            losses.iter().zip(OFFSETS).map(|(loss, t)| (kl_inverse_upper(loss / rows, budget) / normal_cdf(t), t));
        let (risk, t) = risks.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are offsets");
        (risk, Cell { t, ..cell })
    }
}

/// The cell with one of its σ, σ′ and ζ moved along the grid, unless it is at the end.
fn shifted(cell: &Cell, place: usize, direction: i32) -> Cell {
    let mut cell = cell.clone();
    let mut free = cell.sigma.iter_mut().chain(&mut cell.sigma_square).chain(&mut cell.zeta);
    let scale = free.nth(place).expect("the cell has this place");
    let next = match direction > 0 {
        true => scales().find(|other| other > scale),
        false => scales().take_while(|other| other < scale).last(),
    };
    *scale = next.unwrap_or(*scale);
    cell
}
