//! One pass over the held-out rows, which keeps enough of each to try any cell.

use nonvac_bounds::tangent::TangentCell;
use nonvac_core::Rows;

use crate::distance::Distance;
use crate::lifted::Lifted;
use crate::line::{Ladder, Pair, Pairs, Posterior};
use crate::net::Stop;
use crate::search::{Lines, TINY, Typical, nearest_scale};

/// Some rows, each measured against its nearest rivals.
pub struct Survey {
    /// The twin's lead on each row.
    leads: Vec<f64>,
    /// The number of rows on which `f32` rounding could hide that lead.
    pub blurred: usize,
    /// How many of each row's nearest rivals were measured.
    rivals: usize,
    /// Each q, with its pairs. They go row by row, the nearest rival first.
    pairs_by_bend: Vec<(f64, Pairs)>,
}

impl Survey {
    /// Measures each row against so many `rivals`, once for each q in `bends`. `None` if stopped.
    pub fn new(lifted: &Lifted, rows: &Rows, rivals: usize, bends: &[f64], stop: Stop) -> Option<Self> {
        let of_block = |block: &[usize]| Self::of_block(lifted, rows, block, rivals, bends);
        let blocks = lifted.twin.map_blocks(rows.len(), stop, of_block)?;

        let pairs_by_bend = bends.iter().map(|&q| (q, Pairs::default())).collect();
        let mut whole = Self { leads: Vec::new(), blurred: 0, rivals, pairs_by_bend };
        for block in blocks {
            whole.leads.extend(block.leads);
            whole.blurred += block.blurred;
            for ((_, all), (_, pairs)) in whole.pairs_by_bend.iter_mut().zip(block.pairs_by_bend) {
                all.append(pairs);
            }
        }
        Some(whole)
    }

    fn of_block(lifted: &Lifted, rows: &Rows, block: &[usize], rivals: usize, bends: &[f64]) -> Self {
        let view = lifted.view(rows, block);
        let mut leads = Vec::with_capacity(block.len());
        let mut blurred = 0;
        let mut wanted = Vec::with_capacity(block.len() * rivals);
        for row in 0..block.len() {
            let nearest = view.nearest_rivals(row, rivals);
            let lead = view.lead(row, nearest[0]);
            leads.push(lead);
            // NaN fails this test, and so counts as blurred.
            let is_clear = lead.abs() >= view.allowances[row];
            blurred += usize::from(!is_clear);
            for rival in nearest {
                wanted.push((row, rival));
            }
        }
        let pairs_by_bend = bends.iter().map(|&q| (q, view.pairs(&wanted, q))).collect();
        Self { leads, blurred, rivals, pairs_by_bend }
    }

    /// The rows' lines, for each q that the survey was made with.
    pub fn lines<'a>(&'a self, distance: &'a Distance) -> Vec<DenseLines<'a>> {
        self.pairs_by_bend.iter().map(|(q, pairs)| DenseLines { survey: self, pairs, distance, q: *q }).collect()
    }
}

/// The lines of a dense net's [`Survey`] at one q.
pub struct DenseLines<'a> {
    survey: &'a Survey,
    pairs: &'a Pairs,
    distance: &'a Distance,
    q: f64,
}

impl DenseLines<'_> {
    /// `rival` counts from the row's nearest.
    fn pair(&self, row: usize, rival: usize) -> Pair<'_> {
        self.pairs.get(row * self.survey.rivals + rival)
    }
}

impl Lines for DenseLines<'_> {
    fn distance(&self) -> &Distance {
        self.distance
    }

    fn q(&self) -> f64 {
        self.q
    }

    fn leads(&self) -> Vec<f64> {
        self.survey.leads.clone()
    }

    fn rows(&self) -> usize {
        self.survey.leads.len()
    }

    fn rivals(&self) -> usize {
        self.survey.rivals
    }

    fn typical(&self, rows: &[usize]) -> Typical {
        let count = rows.len() as f64;
        let depth = self.distance.gains.len();

        // The bound on a layer's shift is tight where ζ = ‖z‖_D.
        let mut zeta = Vec::new();
        for layer in 0..depth {
            let sum: f64 = rows.iter().map(|&row| self.pair(row, 0).hidden[layer].squared_shift).sum();
            zeta.push(nearest_scale((sum / count).sqrt()));
        }

        let ladder = Ladder::new(&zeta, &self.distance.gains);
        let mut squared_coefficients = vec![TINY; self.distance.squared_norms.len()];
        for &row in rows {
            ladder.line(self.pair(row, 0), |part, squared_norm| squared_coefficients[part] += squared_norm / count);
        }
        Typical { zeta, squared_coefficients }
    }

    fn clearances(&self, cell: &TangentCell) -> impl Fn(usize, usize) -> f64 {
        let posterior = Posterior::new(cell, &self.distance.gains);
        move |row, rival| posterior.clearance(self.pair(row, rival))
    }
}
